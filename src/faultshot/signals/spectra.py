"""Spectra in Hz and in shaft orders, and the level of noise under their lines."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from faultshot.arrays import FloatArray, IntArray
from faultshot.signals.angular import resample_by_angle
from faultshot.signals.rotation import Rotation

# A Hann window's side lobes: distances in unpadded bins, and heights with half to spare.
_SIDE_LOBES = ((2.4, 0.04), (3.4, 0.013), (4.45, 0.006), (5.45, 0.003))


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
        bins = int(np.searchsorted(self.axis, top, side="right"))
        return Spectrum(self.axis[:bins], self.values[..., :bins])


def amplitude_spectrum(
    signal: FloatArray, *, sample_rate: float, segment: int | None = None, padding: int = 1
) -> Spectrum:
    """Spectrum in Hz of (..., samples), with the mean removed and a Hann window.

    Power is averaged over segments of `segment` samples that overlap by at least half; by default
    the whole signal is one segment. `padding` makes the bins that many times closer.
    """
    samples = signal.shape[-1]
    segment = min(segment or samples, samples)
    starts = np.linspace(0, samples - segment, math.ceil(2 * (samples - segment) / segment) + 1)
    pieces = np.stack([signal[..., start : start + segment] for start in starts.astype(int)])
    pieces = (pieces - pieces.mean(axis=-1, keepdims=True)).astype(np.float32, copy=False)
    phase = (np.arange(segment, dtype=np.float32) + 0.5) * np.float32(np.pi / segment)
    pieces *= np.sin(phase) ** 2 * np.float32(4 / segment)
    length = fft.next_fast_len(max(2, segment * padding), real=True)
    heights = np.abs(fft.rfft(pieces, length))
    if len(heights) == 1:
        values = heights[0]
    else:
        values = np.sqrt(np.square(heights, dtype=np.float64).mean(axis=0)).astype(np.float32)
    return Spectrum(fft.rfftfreq(length, 1 / sample_rate), values)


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
        tracked, sample_rate=samples_per_turn, segment=segment, padding=padding
    ).up_to(max_order)


def rebin(values: FloatArray, edges: FloatArray) -> FloatArray:
    """Means of (..., bins) between rising `edges`, which count bins and may be fractional."""
    bins = values.shape[-1]
    index = np.minimum(edges.astype(np.int64), bins - 1)
    # Summing each stretch apart keeps quiet bins exact beside loud ones, as a running sum cannot.
    whole = np.add.reduceat(values, index, axis=-1)[..., :-1] * (np.diff(index) > 0)
    part = values[..., index] * (edges - index).astype(np.float32)
    widths = np.maximum(np.diff(edges), 1e-6).astype(np.float32)
    means: FloatArray = (whole + np.diff(part, axis=-1)) / widths
    return means


def noise_floor(values: FloatArray, *, width: int, quantile: float = 0.5) -> FloatArray:
    """The `quantile` of (..., bins) within about `width` bins of each bin, never zero.

    It is taken in windows that overlap by half, and joined by straight lines.
    """
    bins = values.shape[-1]
    width = min(max(width, 2), bins)
    starts = np.linspace(0, bins - width, 2 * (bins - width) // width + 2).astype(np.int64)
    windows = values[..., starts[:, None] + np.arange(width)]
    rank = int(quantile * (width - 1))
    levels = np.partition(windows, rank, axis=-1)[..., rank]
    place = np.interp(np.arange(bins), starts + (width - 1) / 2, np.arange(len(starts)))
    left = np.minimum(place.astype(np.int64), len(starts) - 2)
    share = (place - left).astype(values.dtype)
    floor: FloatArray = levels[..., left] * (1 - share) + levels[..., left + 1] * share
    return np.maximum(floor, np.finfo(values.dtype).tiny)


def find_peaks(
    spectra: Spectrum, *, above: FloatArray, resolution: float
) -> tuple[IntArray, IntArray, FloatArray, FloatArray]:
    """Row, bin, frequency and height of each peak of (rows, bins) that passes `above`.

    Peaks are placed between bins. The window's side lobes, known from the `resolution` that the
    spectrum has without padding, are left out.
    """
    values, inner = spectra.values, spectra.values[:, 1:-1]
    peaks = (inner > above[:, 1:-1]) & (inner > values[:, :-2]) & (inner >= values[:, 2:])
    row, place = np.divmod(np.flatnonzero(peaks), max(1, inner.shape[1]))
    place += 1
    distances, heights = np.array(_SIDE_LOBES).T
    reach = np.rint(distances * resolution / spectra.step).astype(np.int64)
    around = np.clip(place[:, None] + np.append(reach, -reach), 0, values.shape[1] - 1)
    own = values[row, place] > (values[row[:, None], around] * np.tile(heights, 2)).max(axis=1)
    row, place = row[own], place[own]
    top = values[row, place].astype(np.float64)
    # A main lobe is close to a parabola in log amplitude, but a null beside the top is not on it.
    left, right = (
        np.log(np.clip(values[row, place + step] / top, 0.1, 1 - 1e-9)) for step in (-1, 1)
    )
    shift = (left - right) / (2 * (left + right))
    frequency = spectra.axis[place] + shift * spectra.step
    return row, place, frequency, top * np.exp((right - left) * shift / 4)
