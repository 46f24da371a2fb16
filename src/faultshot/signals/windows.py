"""Cutting signals into windows, and making them independent of gain and offset."""

from functools import lru_cache

import numpy as np

from faultshot.arrays import FloatArray, IntArray


def standardise(signal: FloatArray) -> FloatArray:
    """Scale (..., samples) to zero mean and unit variance, in float32. Flat rows become zeros."""
    centred = signal - signal.mean(axis=-1, keepdims=True)
    # Dividing by the peak first keeps the squares within float32's range at any gain.
    peak = np.maximum(centred.max(axis=-1, keepdims=True), -centred.min(axis=-1, keepdims=True))
    centred /= np.where(peak > 0, peak, 1)
    scaled: FloatArray = centred.astype(np.float32, copy=False)
    deviation = np.sqrt(np.vecdot(scaled, scaled)[..., None] / scaled.shape[-1])
    scaled /= np.where(deviation > 0, deviation, 1)
    return scaled


def window_starts(samples: int, window: int) -> IntArray:
    """First samples of windows spread over the whole signal, as near to abutting as they can be."""
    return np.linspace(0, samples - window, max(1, round(samples / window))).astype(np.int64)


def spread(count: int, most: int) -> IntArray:
    """At most `most` of the numbers below `count`, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


@lru_cache(maxsize=8)
def tukey(samples: int, *, share: float) -> FloatArray:
    """A Tukey window, of which `share` is curved."""
    place = (np.arange(samples, dtype=np.float32) + 0.5) / samples
    rise = np.minimum(np.minimum(place, 1 - place) / (share / 2), 1)
    taper: FloatArray = np.sin(np.float32(np.pi / 2) * rise) ** 2
    return taper
