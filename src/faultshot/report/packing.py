"""Signals and spectra in few bytes, for the pages' scripts to unpack."""

import base64
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from faultshot.arrays import FloatArray
from faultshot.signals.spectra import Spectrum

# A spectrogram's 256 colours span this many decibels below its highest cell.
_SPECTROGRAM_DB = 80


def pack_amplitudes(values: FloatArray) -> dict[str, Any]:
    """16 bits a value. They hold the fourth root, so a line 100 dB down keeps three digits."""
    values = np.nan_to_num(values, posinf=0, neginf=0)
    peak = float(np.abs(values).max(initial=0)) or 1.0
    roots = np.sign(values) * np.abs(values / peak) ** 0.25
    return {"peak": peak, "roots": _text(np.rint(32767 * roots), "<i2")}


def pack_spectrum(spectrum: Spectrum) -> dict[str, Any]:
    """A spectrum of (bins,), with its axis in full precision."""
    return {"axis": _text(spectrum.axis, "<f4"), **pack_amplitudes(spectrum.values)}


def pack_waveform(signal: FloatArray, *, sample_rate: float, points: int) -> dict[str, Any]:
    """(samples,) whole if `points` allow, or else each stretch's lowest and highest, in order."""
    step = 1 / sample_rate
    thinned = len(signal) > points
    if thinned:
        width = -(-2 * len(signal) // points)
        stretches = np.pad(signal, (0, -len(signal) % width), mode="edge").reshape(-1, width)
        places = np.sort([stretches.argmin(axis=1), stretches.argmax(axis=1)], axis=0).T
        signal = np.take_along_axis(stretches, places, axis=1).ravel()
        step *= width / 2
    return {"step": step, "thinned": thinned, **pack_amplitudes(signal)}


def pack_spectrogram(signal: FloatArray, *, sample_rate: float, side: int) -> dict[str, Any]:
    """Levels of (samples,) in at most `side` x `side` cells of one byte. Every sample counts."""
    rows = max(1, min(side, len(signal) // 16))
    frames = np.lib.stride_tricks.sliding_window_view(signal, 2 * rows)[::rows]
    window = np.hanning(2 * rows + 2)[1:-1].astype(np.float32)
    heights = np.abs(fft.rfft(frames * window)[:, :rows]) * (2 / window.sum())
    group = -(-len(frames) // side)
    starts = np.arange(0, len(frames), group)
    power = np.add.reduceat(np.square(heights, dtype=np.float64), starts)
    power /= np.diff(starts, append=len(frames))[:, None]
    levels = 10 * np.log10(np.maximum(power.T, np.finfo(np.float64).tiny))
    lowest = float(levels.max()) - _SPECTROGRAM_DB
    return {
        "cells": _text(np.rint((levels - lowest).clip(0) * 255 / _SPECTROGRAM_DB), "u1"),
        "columns": len(starts),
        "seconds": group * rows / sample_rate,
        "hz": sample_rate / (2 * rows),
        "lowest": lowest,
        "db": _SPECTROGRAM_DB / 255,
    }


def pack_matrix(values: ArrayLike) -> dict[str, str]:
    """(rows, columns) as the typed array that plotly.js reads."""
    matrix = np.asarray(values, np.float32)
    rows, columns = matrix.shape
    return {"dtype": "f4", "shape": f"{rows},{columns}", "bdata": _text(matrix, "<f4")}


def pack_numbers(values: ArrayLike, dtype: str = "<f4") -> str:
    """Numbers as they are, with any NaN."""
    return _text(np.asarray(values), dtype)


def pack_rows(values: FloatArray) -> dict[str, Any]:
    """(rows, columns) of amplitudes, in one byte each. It holds the square root."""
    peak = float(values.max(initial=0)) or 1.0
    cells = _text(np.rint(255 * np.sqrt(values / peak)), "u1")
    return {"peak": peak, "columns": values.shape[1], "cells": cells}


def _text(values: FloatArray, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode("ascii")
