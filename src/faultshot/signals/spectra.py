"""Spectra in Hz and in shaft orders, and the level of noise under their lines."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from faultshot.arrays import FloatArray, IntArray
from faultshot.signals import fft
from faultshot.signals.angular import resample_by_angle
from faultshot.signals.fourier import transform_rows
from faultshot.signals.rotation import Rotation

SAMPLES_A_PERIOD = 2.56
"""An analyser's anti-alias filter passes frequencies up to its sample rate over this."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Amplitudes against frequency."""

    axis: FloatArray
    """(bins,), rising, in Hz or in shaft orders."""
    values: FloatArray
    """(..., bins). A sine of amplitude A makes a line of height A."""

    @property
    def step(self) -> float:
        """The distance between bins."""
        return float(self.axis[1] - self.axis[0])

    def up_to(self, top: float) -> "Spectrum":
        """The bins at or below `top`."""
        bins = int(self.axis.searchsorted(top, side="right"))
        return Spectrum(self.axis[:bins], self.values[..., :bins])


def amplitude_spectrum(
    signal: FloatArray,
    *,
    sample_rate: float,
    segment: int | None = None,
    padding: int = 1,
    top: float = math.inf,
) -> Spectrum:
    """Spectrum in Hz of (..., samples) up to `top`, with the mean removed and a Hann window.

    Power is averaged over segments of `segment` samples that overlap by at least half; by default
    the whole signal is one segment. `padding` makes the bins that many times closer.
    """
    samples, pieces = signal.shape[-1], signal[None]
    segment = min(segment or samples, samples)
    if segment < samples:
        starts = np.linspace(0, samples - segment, math.ceil(2 * (samples - segment) / segment) + 1)
        pieces = np.stack([signal[..., start : start + segment] for start in starts.astype(int)])
    pieces = (pieces - pieces.mean(axis=-1, keepdims=True)).astype(np.float32, copy=False)
    length = fft.next_fast_len(max(2, segment * padding), real=True)
    axis = np.arange(length // 2 + 1.0) * (1 / (length * (1 / sample_rate)))
    axis = axis[: axis.searchsorted(top, side="right")]
    spectra = transform_rows(fft.scaled_rfft, pieces, length, _hann(segment))
    heights = np.abs(spectra[..., : len(axis)])
    heights *= length
    if len(heights) == 1:
        return Spectrum(axis, heights[0])
    power = np.square(heights, dtype=np.float64).mean(axis=0)
    return Spectrum(axis, np.sqrt(power).astype(np.float32))


@lru_cache(maxsize=4)
def _hann(samples: int) -> FloatArray:
    """A Hann window that makes a sine's line as high as its amplitude."""
    phase = (np.arange(samples, dtype=np.float32) + 0.5) * np.float32(np.pi / samples)
    window: FloatArray = np.sin(phase) ** 2 * np.float32(4 / samples)
    return window


def order_spectrum(
    signal: FloatArray,
    *,
    sample_rate: float,
    rotation: Rotation,
    max_order: float,
    turns: float | None = None,
    padding: int = 1,
) -> Spectrum:
    """Spectrum in shaft orders of (..., samples), averaged over segments of `turns` turns.

    It ends at `max_order`, or earlier if half the sample rate is a lower order at the mean speed.
    """
    max_order = min(max_order, 30 * sample_rate / rotation.rpm)
    samples_per_turn, tracked = 60 * sample_rate / rotation.rpm, signal
    if not rotation.is_steady:
        samples_per_turn = max(math.ceil(max_order / 0.45), math.ceil(4 / rotation.total_turns))
        tracked = resample_by_angle(
            signal, sample_rate=sample_rate, rotation=rotation, samples_per_turn=samples_per_turn
        )
    segment = round(turns * samples_per_turn) if turns else None
    return amplitude_spectrum(
        tracked, sample_rate=samples_per_turn, segment=segment, padding=padding, top=max_order
    )


def rebin(values: FloatArray, edges: FloatArray) -> FloatArray:
    """Means of (..., bins) between rising `edges`, which count bins and may be fractional."""
    return _Cells.of(values.shape[-1], edges).means(values)


def rebin_evenly(values: FloatArray, count: int) -> FloatArray:
    """Means of (..., bins) in `count` equal stretches."""
    return _even_cells(values.shape[-1], count).means(values)


class _Cells(NamedTuple):
    """Stretches of bins, whose edges lie the shares `into` the bins `first`."""

    first: IntArray
    into: FloatArray
    widths: FloatArray

    @classmethod
    def of(cls, bins: int, edges: FloatArray) -> "_Cells":
        first = np.minimum(edges.astype(np.int64), bins - 1)
        widths = np.maximum(edges[1:] - edges[:-1], 1e-6)
        return cls(first, (edges - first).astype(np.float32), widths.astype(np.float32))

    def means(self, values: FloatArray) -> FloatArray:
        first = self.first
        # Summing each stretch apart keeps quiet bins exact beside loud ones. A running sum cannot.
        whole = np.add.reduceat(values, first, axis=-1)[..., :-1] * (first[1:] > first[:-1])
        part = values.take(first, axis=-1) * self.into
        means: FloatArray = (whole + (part[..., 1:] - part[..., :-1])) / self.widths
        return means


@lru_cache(maxsize=16)
def _even_cells(bins: int, count: int) -> _Cells:
    return _Cells.of(bins, np.linspace(0, bins, count + 1))


def noise_floor(values: FloatArray, *, width: int, quantile: float = 0.5) -> FloatArray:
    """The `quantile` of (..., bins) in windows of `width` bins, joined by straight lines. Never 0.

    A sliding `scipy.ndimage.median_filter` gives much the same, at ten times the cost.
    """
    bins = values.shape[-1]
    half = max(1, min(width, bins) // 2)
    count = max(1, bins // (2 * half))
    # Neighbouring bins of a windowed spectrum are alike, so a wide window needs only some of them.
    stride = min(1 + half // 96, 3)
    windows = values[..., : count * 2 * half].reshape(*values.shape[:-1], count, -1)[..., ::stride]
    rank = int(quantile * (windows.shape[-1] - 1))
    levels = np.partition(windows, rank, axis=-1)[..., rank]
    levels = np.maximum(levels, np.finfo(values.dtype).tiny)
    floor = np.empty_like(values)
    end = half + (count - 1) * 2 * half
    between = floor[..., half:end].reshape(*values.shape[:-1], count - 1, 2 * half)
    share = np.arange(2 * half, dtype=values.dtype) / (2 * half)
    np.multiply((levels[..., 1:] - levels[..., :-1])[..., None], share, out=between)
    between += levels[..., :-1, None]
    floor[..., :half] = levels[..., :1]
    floor[..., end:] = levels[..., -1:]
    return floor
