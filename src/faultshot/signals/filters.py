"""Medians and sliding windows along the last axis, which need no slow import."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from faultshot.arrays import FloatArray, IntArray

_Mode = Literal["edge", "reflect", "symmetric"]


def sliding_max(rows: NDArray[Any], reach: int) -> NDArray[Any]:
    """The highest value within `reach` places to either side. Booleans stay booleans."""
    highest, covered, size = _extended(rows, reach, "edge"), 1, 2 * reach + 1
    while covered < size:
        shift = min(covered, size - covered)
        highest = np.maximum(highest[..., :-shift], highest[..., shift:])
        covered += shift
    return highest


def sliding_mean(rows: FloatArray, reach: int) -> FloatArray:
    """The mean within `reach` places to either side. Each row is mirrored about its end values."""
    return box_mean(rows, 2 * reach + 1, mode="reflect")


def box_mean(rows: FloatArray, size: int, *, mode: _Mode = "symmetric") -> FloatArray:
    """The mean of `size` places around each, mirrored beyond the ends. An even box lies early."""
    totals = _extended(rows, size // 2 + 1, mode).cumsum(axis=-1, dtype=np.float64)
    places = rows.shape[-1]
    means: FloatArray = (totals[..., size : size + places] - totals[..., :places]) / size
    return means.astype(rows.dtype)


def smoothed(rows: FloatArray, weights: FloatArray) -> FloatArray:
    """(..., places) convolved with an odd number of `weights`, mirrored beyond the ends."""
    reach = len(weights) // 2
    extended = _extended(rows, reach, "symmetric")
    # Laid end to end, the rows run into one another only in what was added to them.
    joined = np.convolve(extended.ravel(), weights.astype(rows.dtype), "same")
    return joined.reshape(extended.shape)[..., reach : reach + rows.shape[-1]]


@lru_cache(maxsize=8)
def gaussian(width: float) -> FloatArray:
    """The weights of a blur with this standard deviation, out to four times that."""
    reach = int(4 * width + 0.5)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.asarray(weights / weights.sum())


def median(rows: NDArray[Any]) -> FloatArray:
    """Of each row of finite numbers. On short rows, `np.median` takes five times as long."""
    ordered, count = np.sort(rows), rows.shape[-1]
    middle: FloatArray = (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2
    return middle


def _extended(rows: FloatArray, reach: int, mode: _Mode) -> FloatArray:
    before, after = _beyond(rows.shape[-1], reach, mode)
    return np.concatenate([rows.take(before, axis=-1), rows, rows.take(after, axis=-1)], axis=-1)


@lru_cache(maxsize=64)
def _beyond(places: int, reach: int, mode: _Mode) -> tuple[IntArray, IntArray]:
    """The places whose values continue a row at its two ends."""
    extended = np.pad(np.arange(places), reach, mode)
    return extended[:reach].copy(), extended[reach + places :].copy()
