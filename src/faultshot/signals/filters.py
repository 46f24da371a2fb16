"""Medians and sliding windows along the last axis, which need no slow import."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from faultshot.arrays import FloatArray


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
    totals = np.cumsum(_extended(rows, reach + 1, "reflect"), axis=-1, dtype=np.float64)
    size = 2 * reach + 1
    means: FloatArray = (totals[..., size:-1] - totals[..., : -size - 1]) / size
    return means.astype(rows.dtype)


def smoothed(rows: FloatArray, weights: FloatArray) -> FloatArray:
    """(rows, places) convolved with an odd number of `weights`, mirrored beyond the ends."""
    extended = _extended(rows, len(weights) // 2, "symmetric")
    return np.array([np.convolve(row, weights, "valid") for row in extended], rows.dtype)


def median(rows: NDArray[Any]) -> FloatArray:
    """Of each row of finite numbers. On short rows, `np.median` takes five times as long."""
    ordered, count = np.sort(rows), rows.shape[-1]
    middle: FloatArray = (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2
    return middle


def _extended(
    rows: FloatArray, reach: int, mode: Literal["edge", "reflect", "symmetric"]
) -> FloatArray:
    return np.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(reach, reach)], mode)
