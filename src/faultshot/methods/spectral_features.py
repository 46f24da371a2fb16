"""What the `spectral` method measures in a window: four parts in Hz, and two in shaft orders."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from faultshot.arrays import FloatArray, IntArray
from faultshot.signals import fft
from faultshot.signals.filters import box_mean, gaussian, smoothed
from faultshot.signals.fourier import in_fours, long_rfft
from faultshot.signals.rotation import Rotation
from faultshot.signals.spectra import Spectrum, order_spectrum, rebin, rebin_evenly
from faultshot.signals.windows import tukey

VERSIONS = {"floor": 1, "lines": 1, "quiet": 1, "coupling": 1, "orders": 1, "envelope": 1}
"""Raise a part's version when its meaning changes: models then compute it again from their
excerpts. Models of format 1 have no excerpts, so version 1 of each part must stay computable."""
USABLE_BAND = 0.8
"""Above this share of the band, a spectrum shows the instrument's anti-alias filter."""
SHORTEST_WINDOW = 128
"""Samples. It holds three frames with one bin for each of the `BANDS`."""
BINS = 1024
"""Of the floor. The lines have twice as many."""
FRAME = 256
"""Samples in a frame of the short-time spectrum: short enough to fall between two impacts."""
BANDS = 32
"""Bands whose loudness is followed from frame to frame."""
ORDER_EDGES = np.arange(3, 48 * 12 + 4) / 12
"""Twelfths of an order, up to 48: the first gear mesh of most gearboxes, with its sidebands."""
ENVELOPES = 4
ENVELOPE_EDGES = np.arange(3, 20 * 16 + 4) / 16
"""Sixteenths of an order, up to 20: three harmonics of most bearings' fault orders."""
FEWEST_TURNS = 1
"""In a window with fewer, no order can be told from the next."""
PAIRS = np.triu_indices(BANDS, 1)

_TINY = np.float32(1e-12)


def part_sizes(window: int) -> dict[str, int]:
    """The columns that each part takes in `measure`'s result, in order."""
    bins = min(BINS, window // 4)
    return {
        "floor": bins,
        "lines": 2 * bins,
        "quiet": _frame(window) // 2,
        "coupling": len(PAIRS[0]),
        "orders": len(ORDER_EDGES) - 1,
        "envelope": ENVELOPES * (len(ENVELOPE_EDGES) - 1),
    }


def split(features: FloatArray, window: int) -> dict[str, FloatArray]:
    """(..., columns) of `measure` as its named parts."""
    sizes = part_sizes(window)
    spans = pairwise(accumulate(sizes.values(), initial=0))
    return {name: features[..., slice(*span)] for name, span in zip(sizes, spans, strict=True)}


def blurs(curves: FloatArray, widths: Sequence[float]) -> FloatArray:
    """(widths, ..., d): Gaussian blurs of (..., d) with mirrored ends.

    As products of transforms, all widths together cost less than one wide convolution.
    """
    bins = curves.shape[-1]
    gains = _blur_gains(bins, tuple(widths))
    rows = in_fours(np.concatenate([curves, curves[..., ::-1]], axis=-1), 2 * bins)
    blurred = fft.irfft(gains[:, None] * fft.scaled_rfft(rows), 2 * bins)
    return blurred[:, : curves.size // bins, :bins].reshape(len(widths), *curves.shape)


def wide_blur(curves: FloatArray, width: float) -> FloatArray:
    """One of `blurs`. A wide one leaves so few cosines that no transform is needed."""
    cosines = _cosines(curves.shape[-1], width)
    blurred: FloatArray = np.vecmat(np.matvec(cosines, curves), cosines)
    return blurred


def detail(curves: FloatArray, width: float) -> FloatArray:
    """What is left of (..., d) when its blur of `width` bins is taken away."""
    rest: FloatArray = curves - wide_blur(curves, width)
    return rest


def measure(
    windows: FloatArray, rotations: Sequence[Rotation] | None, *, sample_rate: float
) -> FloatArray:
    """Standardised (n, window) to (n, columns). Without rotations, the parts in orders are NaN."""
    count, window = windows.shape
    sizes = part_sizes(window)
    spectrum = long_rfft(windows * tukey(window, share=0.25))[:, 1:]
    power = _power(spectrum)
    logs = np.log(power)
    # The mean of the logarithm passes over lines, and so shows the resonances under them.
    floor = rebin_evenly(logs, sizes["floor"])
    lines = np.log(rebin_evenly(power, sizes["lines"]) + _TINY)
    tracked = np.full((count, sizes["orders"] + sizes["envelope"]), np.nan, np.float32)
    if rotations is not None and min(r.total_turns for r in rotations) >= FEWEST_TURNS:
        envelopes = _envelopes(spectrum, floor)
        alike = all(r.is_steady and math.isclose(r.rpm, rotations[0].rpm) for r in rotations)
        for row, rotation in enumerate(rotations[:1] if alike else rotations):
            rows = slice(None) if alike else slice(row, row + 1)
            orders = _orders(spectrum[rows], sample_rate / window, rotation)
            rhythm = _rhythm(envelopes[rows], sample_rate / window, rotation)
            tracked[rows] = np.hstack([orders, rhythm.reshape(len(orders), -1)])
    return np.hstack([floor, lines, *_short_time(windows), tracked], dtype=np.float32)


@lru_cache(maxsize=64)
def _blur_gains(bins: int, widths: tuple[float, ...]) -> FloatArray:
    angles = np.arange(bins + 1) * np.pi / bins
    gains: FloatArray = 2 * bins * np.exp(-np.minimum(np.outer(widths, angles) ** 2 / 2, 30))
    return gains.astype(np.float32)


@lru_cache(maxsize=32)
def _cosines(bins: int, width: float) -> FloatArray:
    """(cosines, bins): those that a blur leaves, each times the root of its gain."""
    (gains,) = _blur_gains(bins, (width,))[:, :bins] / bins**2
    numbers = np.flatnonzero(gains > 1e-7 * gains[0])
    cosines = np.cos(np.outer(numbers, np.arange(bins) + 0.5) * np.pi / bins)
    weights = gains[numbers] / np.where(numbers == 0, 2, 1)
    return np.asarray(cosines * np.sqrt(weights)[:, None], np.float32)


@lru_cache(maxsize=4)
def _tapers(frame: int, count: int) -> FloatArray:
    """Hann windows end to end, which also undo the scaling of `scaled_rfft`."""
    return np.tile(tukey(frame, share=1) * np.float32(frame), count)


def _frame(window: int) -> int:
    """`FRAME`, or the longest power of two of which a short window holds two."""
    return min(FRAME, 1 << (window.bit_length() - 2))


def _power(spectrum: FloatArray) -> FloatArray:
    power: FloatArray = np.abs(spectrum)
    power *= power
    power += _TINY
    return power


def _short_time(windows: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The spectrum between impacts, and the correlation in time of each two bands' loudness."""
    count, frame = len(windows), _frame(windows.shape[-1])
    total = windows.shape[-1] // (frame // 2) - 1
    # The frames overlap by half, and their order does not count. So every other one comes first.
    even, odd = (total + 1) // 2 * frame, total // 2 * frame
    tapers, frames = _tapers(frame, (total + 1) // 2), np.empty((count, even + odd), np.float32)
    np.multiply(windows[:, :even], tapers, out=frames[:, :even])
    np.multiply(windows[:, frame // 2 : frame // 2 + odd], tapers[:odd], out=frames[:, even:])
    power = _power(fft.scaled_rfft(frames.reshape(count, total, frame))[..., 1:])
    bins = power.shape[-1]
    # Summing four bands at a time is far quicker than one, or all.
    loudness = np.log(power.reshape(-1, 4 * bins // BANDS) @ _band_sums(bins // BANDS))
    loudness = loudness.reshape(count, -1, BANDS)
    mean = np.full((1, total), 1 / total, np.float32)
    loudness -= mean @ loudness
    products = loudness.swapaxes(1, 2) @ loudness
    sizes = np.sqrt(products.diagonal(axis1=1, axis2=2)) + _TINY
    coupling = products / sizes[:, None] / sizes[..., None]
    return (mean @ np.log(power, out=power))[:, 0], coupling[:, *PAIRS]


@lru_cache(maxsize=4)
def _band_sums(width: int) -> FloatArray:
    return np.repeat(np.eye(4, dtype=np.float32), width, axis=0)


def _orders(spectrum: FloatArray, step: float, rotation: Rotation) -> FloatArray:
    """How far the order spectrum stands above its own level nearby, in log units."""
    fastest = rotation.rpm_range[1] / 60
    bins = min(int(1.2 * ORDER_EDGES[-1] * fastest / step) + 8, spectrum.shape[1])
    samples = fft.next_fast_len(2 * bins + 2, real=True)
    padded = np.zeros((len(spectrum), samples // 2 + 1), spectrum.dtype)
    padded[:, 1 : bins + 1] = spectrum[:, :bins]
    low = fft.irfft(padded, samples)
    found = order_spectrum(
        low, sample_rate=samples * step, rotation=rotation, max_order=ORDER_EDGES[-1] + 1
    )
    power = found.values**2 + _TINY
    level = np.exp(box_mean(np.log(power), max(3, round(4 / found.step))))
    # Noise alone averages 1.78 times its geometric mean, so only lines pass 4.
    return np.log1p(_on_grid(Spectrum(found.axis, power / level), ORDER_EDGES, 1.78) / 4)


def _envelopes(spectrum: FloatArray, floor: FloatArray) -> FloatArray:
    """(n, ENVELOPES, samples): each band's envelope over its mean, with the resonances levelled."""
    count, bins = spectrum.shape
    width = bins // ENVELOPES
    gain = np.exp(box_mean(floor, max(3, floor.shape[1] // 64)) / -2)
    levelled = spectrum * gain.repeat(_repeats(bins, floor.shape[1]), axis=1)
    bands = levelled[:, : ENVELOPES * width].reshape(count, ENVELOPES, width)
    length = fft.next_fast_len(width, real=True)
    envelopes: FloatArray = np.abs(fft.ifft(bands, length))
    envelopes /= envelopes.mean(axis=-1, keepdims=True) + _TINY
    return envelopes


@lru_cache(maxsize=4)
def _repeats(bins: int, count: int) -> IntArray:
    """The bins in each of `count` nearly equal stretches."""
    edges = np.linspace(0, bins, count + 1).astype(np.int64)
    return edges[1:] - edges[:-1]


def _rhythm(envelopes: FloatArray, step: float, rotation: Rotation) -> FloatArray:
    """The envelopes' order spectra in log units above what hiss would give."""
    samples = envelopes.shape[-1]
    found = order_spectrum(
        envelopes, sample_rate=samples * step, rotation=rotation, max_order=ENVELOPE_EDGES[-1] + 1
    )
    # The envelope of hiss has a variance of 0.27, spread over all bins of a Hann spectrum.
    power = found.values**2 * (samples / (6 * 0.27))
    return np.log1p(_on_grid(Spectrum(found.axis, power), ENVELOPE_EDGES, 1) / 2)


def _on_grid(power: Spectrum, edges: FloatArray, beyond: float) -> FloatArray:
    """`power` between order `edges`, blurred a little for slip; `beyond` where it has ended."""
    places = edges / power.step + 0.5
    values = power.values
    if (missing := int(places[-1]) + 1 - values.shape[-1]) > 0:
        values = np.pad(
            values, [(0, 0)] * (values.ndim - 1) + [(0, missing)], constant_values=beyond
        )
    return smoothed(rebin(values, places), gaussian(0.6))
