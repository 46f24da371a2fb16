"""The shaft's true speed from its harmonics in the vibration, near a stated speed."""

import numpy as np
from scipy import fft

from faultshot.arrays import BoolArray, FloatArray
from faultshot.signals.spectra import Spectrum, amplitude_spectrum, noise_floor
from faultshot.signals.windows import standardise

SPEED_SEARCH = 0.11
"""How far, as a share, the true speed may lie from the stated one."""

# A stated speed is either a reading, or a nameplate or set point. Their spreads, as shares:
_READING, _NAMEPLATE = 0.005, 0.05
_HARMONICS = 16
# With fewer turns than this, neighbouring harmonics run into one another.
_FEWEST_TURNS = 6
# A "steady" shaft wanders by about this share. Segments much longer than its inverse only split
# the lines, and a few such segments tell the speed as well as many.
_WANDER = 0.001
_SEGMENT_TURNS = 100
_MOST_TURNS = 400
_MOST_CHANNELS = 3
# Noise alone seldom peaks at more than this many times its median amplitude.
_LINE = 2.5
# The chance that a harmonic shows as a line: even for the first, and falling from there.
_FIRST_SHOWS, _FALL = 0.6, 0.5
# How probable the best speed must be, against all others and against no shaft lines at all.
_SURE = 0.9
_MAINS_HZ = (50, 60)


def refine_rpm(signal: FloatArray, *, sample_rate: float, rpm: float) -> float | None:
    """The speed near `rpm` whose harmonics show in (channels, samples), or None if none clearly do.

    Each line of the spectrum and of the envelope spectrum counts for the speeds of which it is a
    harmonic, by how unlikely it is that a line so prominent would lie there by chance.
    """
    shaft_hz = rpm / 60
    samples = min(signal.shape[-1], round(_MOST_TURNS * sample_rate / shaft_hz))
    turns = samples / sample_rate * shaft_hz
    if turns < _FEWEST_TURNS or sample_rate < 4 * shaft_hz:
        return None
    start = (signal.shape[-1] - samples) // 2
    middle = signal[:_MOST_CHANNELS, start : start + samples]
    resolution = 1 / min(turns, _SEGMENT_TURNS)
    found = [
        _lines(spectrum, resolution=resolution, shaft_hz=shaft_hz)
        for spectrum in _order_spectra(middle, samples_per_turn=sample_rate / shaft_hz)
    ]
    orders, errors, densities = (np.concatenate(part) for part in zip(*found, strict=True))
    if len(orders) == 0:
        return None

    ratios = 1 + np.arange(-SPEED_SEARCH, SPEED_SEARCH, _WANDER / 2)
    harmonic = np.maximum(np.rint(orders / ratios[:, None]), 1)
    miss = (orders - harmonic * ratios[:, None]) / errors
    chance = _FIRST_SHOWS * harmonic**-_FALL
    closeness = np.exp(-np.minimum(miss * miss / 2, 50)) / (np.sqrt(2 * np.pi) * errors)
    support = np.log1p(chance / (1 - chance) * closeness / densities)
    # A bearing fault or a gear mesh has harmonics too, which fit every m-th of some wrong speed.
    # So each speed loses the one such family that does most for it.
    numbers = harmonic.astype(np.int64)
    families = [(support * (numbers % m == 0)).sum(axis=1) for m in range(2, _HARMONICS + 1)]
    evidence = support.sum(axis=1) - np.max(families, axis=0)

    prior = sum(np.exp(-(((ratios - 1) / s) ** 2) / 2) / s for s in (_READING, _NAMEPLATE))
    posterior = prior * np.exp(evidence - evidence.max())
    best = int(np.argmax(posterior))
    near = np.abs(ratios - ratios[best]) < max(4 * _WANDER, resolution / 4)
    no_lines = np.sum(prior) * np.exp(-evidence.max())
    if posterior[near].sum() < _SURE * (posterior.sum() + no_lines):
        return None
    weights = support[best] * harmonic[best] / errors**2
    return float(rpm * (weights @ orders) / (weights @ harmonic[best]))


def is_mains(hz: FloatArray, *, error: FloatArray | float) -> BoolArray:
    """Whether each frequency, known to within `error` Hz, is a harmonic of the mains."""
    grids = np.array(_MAINS_HZ)[:, None]
    miss = np.abs(hz - grids * np.maximum(np.rint(hz / grids), 1))
    hum: BoolArray = (miss < error + 0.001 * hz).any(axis=0)
    return hum


def _order_spectra(signal: FloatArray, *, samples_per_turn: float) -> list[Spectrum]:
    """Spectra in stated orders: of the low band, and of the envelope of all above it."""
    length = fft.next_fast_len(signal.shape[-1], real=True)
    spectrum = fft.rfft(standardise(signal), length)
    turns = length / samples_per_turn
    top = (_HARMONICS + 0.5) * (1 + SPEED_SEARCH)
    split = fft.next_fast_len(round(1.5 * top * turns), real=True)
    views = [fft.irfft(spectrum[:, :split], 2 * split)]
    if spectrum.shape[-1] > 2 * split:
        block = -(-(spectrum.shape[-1] - split) // (2 * split))
        envelope = np.abs(fft.ifft(spectrum[:, split:], 2 * split * block))
        views.append(envelope.reshape(len(signal), -1, block) @ np.ones(block, np.float32))
    rate = 2 * split / turns
    kept = np.stack(views)[..., : round(2 * split * signal.shape[-1] / length)]
    both = amplitude_spectrum(
        kept, sample_rate=rate, segment=round(_SEGMENT_TURNS * rate), padding=2
    ).up_to(min(top, samples_per_turn / 2))
    return [Spectrum(both.axis, values) for values in both.values]


def _lines(
    spectrum: Spectrum, *, resolution: float, shaft_hz: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Orders of the lines that are not hum, their errors, and how densely such lines lie."""
    width = round(max(1, 24 * resolution) / spectrum.step)
    height = (spectrum.values / noise_floor(spectrum.values, width=width)).max(axis=0)
    level = np.log(np.maximum(height, 1e-3), dtype=np.float64)
    inner = level[1:-1]
    peaks = 1 + np.flatnonzero(
        (inner > level[:-2]) & (inner >= level[2:]) & (inner > np.log(_LINE))
    )
    left, top, right = level[peaks - 1], level[peaks], level[peaks + 1]
    orders = spectrum.axis[peaks] + spectrum.step * (left - right) / (2 * (left - 2 * top + right))
    errors = resolution * np.hypot(0.8 / height[peaks], 0.03)
    usable = (orders > 1 - 2 * SPEED_SEARCH) & ~is_mains(
        orders * shaft_hz, error=2 * errors * shaft_hz
    )
    orders, errors, top = orders[usable], errors[usable], top[usable]
    # A shaft line is as likely to rank among the first 3 as among the next 10 or the next 30.
    rank = np.argsort(np.argsort(-top)) + 1
    densities = (rank + 0.5) * np.log(len(rank) + 2) / spectrum.axis[-1]
    return orders, np.hypot(errors, _WANDER * orders), densities
