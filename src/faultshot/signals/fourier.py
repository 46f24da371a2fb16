"""Fourier transforms in the shape that is done fastest. They are a quarter of a diagnosis."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.signals import fft


def transform_rows(
    transform: Callable[..., Any], rows: FloatArray, length: int, window: FloatArray | None = None
) -> FloatArray:
    """A transform such as `fft.rfft` of (..., samples) times `window`, padded to `length`."""
    result: FloatArray = transform(in_fours(rows, length, window))[: math.prod(rows.shape[:-1])]
    return result.reshape(*rows.shape[:-1], -1)


def in_fours(rows: FloatArray, length: int, window: FloatArray | None = None) -> FloatArray:
    """(..., samples) times `window` as (rows, `length`), filled with zeros.

    Four rows are transformed at once in less time than two by themselves, so rows of zeros fill
    the last group of four.
    """
    *shape, samples = rows.shape
    count = math.prod(shape)
    padded = np.empty((count + -count % 4 * (count % 4 > 1), length), rows.dtype)
    filled = padded[:count].reshape(*shape, length)[..., :samples]
    if window is None:
        filled[:] = rows
    else:
        np.multiply(rows, window, out=filled)
    padded[:count, samples:] = padded[count:] = 0
    return padded


def long_rfft(signal: FloatArray) -> FloatArray:
    """`rfft` of float32 (rows, samples), in as little as half the time.

    Every fourth sample makes a row, and one radix-4 step joins the transforms of the four rows.
    """
    if signal.shape[1] % 8:
        return transform_rows(fft.rfft, signal, signal.shape[1])
    rows, quarter = len(signal), signal.shape[1] // 4
    parts = fft.scaled_rfft(signal.reshape(rows, quarter, 4).swapaxes(1, 2))
    parts *= _twiddles(quarter)
    a, b, c, d = parts.swapaxes(0, 1)
    even, odd = a + c, b + d
    a -= c
    b -= d
    b *= 1j
    half = quarter // 2
    whole = np.empty((rows, 2 * quarter + 1), parts.dtype)
    np.add(even, odd, out=whole[:, : half + 1])
    whole[:, half : quarter + 1] = np.conj(np.add(a, b, out=c), out=c)[:, ::-1]
    np.subtract(a, b, out=whole[:, quarter : quarter + half + 1])
    whole[:, quarter + half :] = np.conj(np.subtract(even, odd, out=c), out=c)[:, ::-1]
    return whole


@lru_cache(maxsize=2)
def _twiddles(quarter: int) -> FloatArray:
    angles = np.outer(range(4), np.arange(quarter // 2 + 1)) * (-np.pi / 2 / quarter)
    twiddles: FloatArray = (quarter * np.exp(1j * angles)).astype(np.complex64)
    return twiddles
