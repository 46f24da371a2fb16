"""Cutting signals into windows, and making them independent of gain and offset."""

import numpy as np

from faultshot.arrays import FloatArray, IntArray


def standardise(signal: FloatArray) -> FloatArray:
    """Scale (..., samples) to zero mean and unit variance, in float32. Flat rows become zeros."""
    centred = signal - signal.mean(axis=-1, keepdims=True, dtype=np.float64).astype(signal.dtype)
    # Dividing by the peak first keeps the squares within float32's range at any gain.
    peak = np.abs(centred).max(axis=-1, keepdims=True)
    scaled = (centred / np.where(peak > 0, peak, 1)).astype(np.float32, copy=False)
    spread = np.sqrt(np.mean(scaled * scaled, axis=-1, keepdims=True))
    scaled /= np.where(spread > 0, spread, 1)
    return scaled


def window_starts(samples: int, window: int) -> IntArray:
    """First samples of as many disjoint windows as fit, spread over the whole signal."""
    return np.linspace(0, samples - window, samples // window).astype(np.int64)


def cut_windows(signal: FloatArray, window: int) -> FloatArray:
    """Disjoint windows of (..., samples), as (windows, ..., window)."""
    starts = window_starts(signal.shape[-1], window)
    return np.stack([signal[..., start : start + window] for start in starts])
