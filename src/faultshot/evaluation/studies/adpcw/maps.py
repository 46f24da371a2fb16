"""Time-frequency maps of a first layer's squared outputs, and the energy at the fault's order."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from faultshot.arrays import FloatArray
from faultshot.evaluation.studies.adpcw.samples import Excerpt
from faultshot.labels import fault_named, is_healthy
from faultshot.signals.spectra import amplitude_spectrum, order_spectrum

FRAME_SECONDS = 0.125
"""A map's frame length. It resolves 8 Hz, and `BINS` such bins cover most fault frequencies."""
BINS, FRAMES = 64, 24
HARMONICS = 3
SLIP = 0.02
"""How far from its order a bearing's line may lie."""
FEWEST_TURNS = 5
"""With fewer shaft turns, the lines are so wide that they cover most of the spectrum."""


def modulation(kernels: FloatArray, signal: FloatArray) -> FloatArray:
    """The squared feature maps (kernels, samples) of (samples,), each divided by its mean."""
    taps = kernels.shape[1]
    size = fft.next_fast_len(len(signal) + taps, real=True)
    maps = fft.irfft(fft.rfft(signal, size) * fft.rfft(kernels[:, ::-1], size), size)
    squares = maps[:, taps // 2 : taps // 2 + len(signal)] ** 2
    relative: FloatArray = squares / (squares.mean(axis=1, keepdims=True) + 1e-30)
    return relative


def time_frequency(
    squares: FloatArray, *, sample_rate: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Seconds, Hz, and the depth of modulation (Hz, seconds) as a root mean square over kernels."""
    frame = max(8, min(round(FRAME_SECONDS * sample_rate), squares.shape[1] // 4))
    starts = np.linspace(0, squares.shape[1] - frame, FRAMES).astype(int)
    frames = sliding_window_view(squares, frame, axis=1)[:, starts]
    spectrum = amplitude_spectrum(frames, sample_rate=sample_rate)
    depth = np.sqrt(np.mean(spectrum.values[..., 1 : BINS + 1] ** 2, axis=0))
    return (starts + frame / 2) / sample_rate, spectrum.axis[1 : BINS + 1], depth.T


def fault_share(kernels: FloatArray, excerpt: Excerpt, *, sample_rate: float) -> float | None:
    """The share of the modulation's energy that lies at the first harmonics of the fault's order.

    A label that names no part of a bearing takes the orders of both races and the balls. None
    for a healthy label, and where the speed or the orders are unknown.
    """
    rotation, named = excerpt.rotation, fault_named(excerpt.label)
    strikes = excerpt.orders.strikes if excerpt.orders else {}
    orders = [
        o for fault, o in strikes.items() if fault == named or (not named and fault != "cage")
    ]
    if is_healthy(excerpt.label) or not (orders and rotation):
        return None
    if rotation.total_turns < FEWEST_TURNS:
        return None
    spectrum = order_spectrum(
        modulation(kernels, excerpt.signal),
        sample_rate=sample_rate,
        rotation=rotation,
        max_order=(HARMONICS + 0.5) * max(strikes.values()),
    )
    lines = np.outer(orders, np.arange(1, HARMONICS + 1)).reshape(-1, 1)
    near = np.abs(spectrum.axis - lines) <= np.maximum(SLIP * lines, spectrum.step)
    energy = np.square(spectrum.values).sum(axis=0)
    return float(energy[near.any(axis=0)].sum() / energy.sum())
