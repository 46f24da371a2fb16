"""NumPy's Fourier transforms along the last axis, called so that float32 stays quick.

`scipy.fft` runs the same code, but takes longer to import than a minute of signal to diagnose.
"""

from bisect import bisect_left, bisect_right
from functools import cache
from typing import Literal, cast

import numpy as np
from numpy.fft import rfftfreq as rfftfreq

from faultshot.arrays import FloatArray

Norm = Literal["backward", "ortho", "forward"]


def rfft(rows: FloatArray, length: int | None = None) -> FloatArray:
    """The spectra of real (..., samples)."""
    rows = with_length(rows, length)
    spectra = scaled_rfft(rows)
    numbers = spectra.view(spectra.real.dtype)
    numbers *= rows.shape[-1]
    return spectra


def scaled_rfft(rows: FloatArray) -> FloatArray:
    """The same over the length. Unless it scales float32, NumPy takes five times as long."""
    spectra = np.empty((*rows.shape[:-1], rows.shape[-1] // 2 + 1), np.result_type(rows, 1j))
    np.fft.rfft(rows, norm="forward", out=spectra)
    return spectra


def irfft(spectra: FloatArray, length: int, *, norm: Norm = "backward") -> FloatArray:
    """The real (..., length) that have these spectra."""
    spectra = with_length(spectra.astype(np.result_type(spectra, 1j), copy=False), length // 2 + 1)
    if norm == "forward":  # That would not scale the result: see `scaled_rfft`.
        return np.fft.irfft(spectra * length, length)
    return np.fft.irfft(spectra, length, norm=norm)


def ifft(spectra: FloatArray, length: int | None = None) -> FloatArray:
    """The complex (..., length) that have these spectra."""
    return cast(FloatArray, np.fft.ifft(with_length(spectra, length)))


def next_fast_len(length: int, *, real: bool = False) -> int:
    """The shortest length from `length` on that is transformed quickly."""
    lengths = _fast_lengths(int(length).bit_length(), real)
    return lengths[bisect_left(lengths, length)]


def prev_fast_len(length: int, *, real: bool = False) -> int:
    """The longest such length up to `length`."""
    lengths = _fast_lengths(int(length).bit_length(), real)
    return lengths[bisect_right(lengths, length) - 1]


@cache
def _fast_lengths(bits: int, real: bool) -> list[int]:
    """0, and the products of small primes up to 2 ** `bits`, rising."""
    lengths = [1]
    for prime in (2, 3, 5) if real else (2, 3, 5, 7, 11):
        for length in lengths:  # This also meets the lengths that it adds.
            if length * prime <= 1 << bits:
                lengths.append(length * prime)
    return [0, *sorted(lengths)]


def with_length(rows: FloatArray, length: int | None) -> FloatArray:
    """Cut, or filled with zeros. NumPy would fill them too, but then takes one row at a time."""
    if length is None or length <= rows.shape[-1]:
        return rows[..., :length]
    padded = np.zeros((*rows.shape[:-1], length), rows.dtype)
    padded[..., : rows.shape[-1]] = rows
    return padded
