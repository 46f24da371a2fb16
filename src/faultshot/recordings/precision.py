"""Samples of any type and size as float32, with no digits lost to an offset or an extreme gain."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faultshot.arrays import FloatArray

# An offset of this many times the signal's range would cost float32 a quarter of its digits.
_LARGE_OFFSET = 64
# Outside this range, squares and spectra leave the range of float32. No unit in use gets there.
_PLAIN_RANGE = (1e-12, 1e12)


def to_float32(values: NDArray[Any]) -> tuple[FloatArray, list[int]]:
    """(channels, samples) as float32, and the power of ten by which each row was divided."""
    with np.errstate(all="ignore"):
        signal = np.ascontiguousarray(values, dtype=np.float32)
        powers = [0] * len(values)
        for index, row in enumerate(values):
            if _is_plain(float(signal[index].min()), float(signal[index].max())):
                continue
            low, high = _range(row)
            if _is_plain(low, high):
                continue
            exact = row.astype(np.float64)
            half = high / 2 - low / 2
            if abs(low) > _LARGE_OFFSET * 2 * half:
                exact -= low + half
            if half and not _PLAIN_RANGE[0] < half < _PLAIN_RANGE[1]:
                powers[index] = max(round(math.log10(half)), -307)
                exact /= 10.0 ** powers[index]
            if np.may_share_memory(signal, values):
                signal = signal.copy()
            signal[index] = exact
    return signal, powers


def _range(row: NDArray[Any]) -> tuple[float, float]:
    """The least and greatest finite values."""
    low, high = float(row.min()), float(row.max())
    if math.isfinite(low) and math.isfinite(high):
        return low, high
    finite = row[np.isfinite(row)]
    return _range(finite) if finite.size else (0.0, 0.0)


def _is_plain(low: float, high: float) -> bool:
    half = high / 2 - low / 2
    return _PLAIN_RANGE[0] < half < _PLAIN_RANGE[1] and abs(low) <= _LARGE_OFFSET * 2 * half
