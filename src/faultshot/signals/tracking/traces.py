"""The slow signals whose lines move with the speed, and how sharp those lines are."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from faultshot.arrays import BoolArray, FloatArray
from faultshot.signals import fft
from faultshot.signals.angular import interpolate
from faultshot.signals.filters import sliding_max
from faultshot.signals.fourier import long_rfft
from faultshot.signals.spectra import amplitude_spectrum, noise_floor
from faultshot.signals.tracking.paths import angles_of
from faultshot.signals.tracking.settings import TrackingSettings

HALVES = (0, 1)
"""The orders are dealt into two halves, octave by octave. So a line and its second harmonic are
always in different halves, and a path that is fitted on one half can be tested on the other."""

_FLOOR_ORDERS = 6  # Wide enough that a blurred line is not taken for the noise under it.
_MOST_GAIN = 1000  # What lies 60 dB under the loudest noise is rounding.
_LOWEST_BAND_ORDER = 20  # The shaft's own tones would drown the impacts below this.
_KNOCK_QUANTILE = 0.99  # An envelope is clipped here, so that no knock rules it.
_SEGMENT_TURNS = 200  # A bearing's slip splits its lines in longer spectra.
_SHARP = 3.5  # Noise passes this many times its median in one bin of 5,000.
_LINES_APART = 0.25  # Orders. Peaks that lie closer are the pieces of one blurred line.
_STANDING, _STANDING_BINS = 4, 32  # A line this far over the median of so few bins stands still.


@dataclass(frozen=True, eq=False)
class Traces:
    """The low end of each channel, and the envelopes of its bands, all with level noise."""

    values: FloatArray
    """(traces, samples) over the whole recording."""
    turns: float
    """The turns in the recording, at the rough mean speed."""
    top_order: float

    def along(self, path: FloatArray) -> "Traces":
        """The traces at equal steps of the angle that `path` gives."""
        samples = self.values.shape[1]
        positions = np.interp(
            np.arange(samples) / samples, angles_of(path), np.linspace(0, samples, len(path))
        )
        return replace(self, values=interpolate(self.values, positions))

    @cached_property
    def sharpness(self) -> FloatArray:
        """(halves,): the summed log prominence of the lines, over the noise close beside them.

        A blurred line lifts what lies beside it, and so counts for little however loud it is.
        """
        samples = self.values.shape[1]
        spectrum = amplitude_spectrum(
            self.values,
            sample_rate=samples / self.turns,
            segment=round(samples * min(1, _SEGMENT_TURNS / self.turns)),
            padding=2,
            top=self.top_order,
        )
        floor = noise_floor(spectrum.values, width=max(48, round(0.6 / spectrum.step)))
        prominence = spectrum.values / floor.clip(1e-9)
        apart = max(8, round(_LINES_APART / spectrum.step))
        peaks = prominence == sliding_max(prominence, apart)
        gains = np.log(np.maximum(prominence / _SHARP, 1), where=peaks, out=np.zeros_like(floor))
        return np.array([gains[:, in_half(spectrum.axis, half)].sum() for half in HALVES])


def in_half(orders: FloatArray, half: int | None) -> BoolArray:
    """Which orders lie in one of `HALVES`. With None, all do. No whole order is on a border."""
    if half is None:
        return np.ones(len(orders), bool)
    inside: BoolArray = np.rint(np.log2(orders.clip(0.5))) % 2 == half
    return inside


def transform_of(signal: FloatArray, settings: TrackingSettings) -> FloatArray:
    """Of the channels of (channels, samples) that are followed, each with a peak of 1."""
    signal = signal[: settings.channels]
    centred = signal - signal.mean(axis=1, keepdims=True)
    peak = np.abs(centred).max(axis=1, keepdims=True).clip(1e-30)
    scaled = np.divide(centred, peak, dtype=np.float32)
    length = fft.next_fast_len(signal.shape[1], real=True)
    return long_rfft(fft.with_length(scaled, length))


def traces_of(
    transform: FloatArray,
    samples: int,
    turns: float,
    settings: TrackingSettings,
    *,
    standing_lines: bool,
) -> Traces:
    """The traces of a signal of `samples` that hold about `turns` turns, from its `transform`.

    Without `standing_lines`, whatever keeps one frequency throughout is cut out, such as hum.
    """
    length = fft.next_fast_len(samples, real=True)
    per_order = turns * length / samples
    white = _whitened(transform, per_order, standing_lines)

    top = min(round(settings.top_order * per_order), white.shape[1])
    rows = [white[:, :top]]
    for low, high in _bands(white.shape[1], top, per_order, settings.bands):
        points = fft.next_fast_len(top + max(high - low, top))
        envelope = np.abs(fft.ifft(white[:, low:high], points))
        limit = np.quantile(envelope[:, ::7], _KNOCK_QUANTILE, axis=1, keepdims=True)
        envelope.clip(0, limit, out=envelope)
        lines = fft.rfft(envelope - envelope.mean(axis=1, keepdims=True))[:, :top]
        rows.append(_whitened(lines, per_order, standing_lines))
    spectra = np.concatenate(rows)
    drift = spectra[:, : round(settings.lowest_order * per_order)]
    drift /= np.maximum(np.abs(drift), 1)
    size = fft.next_fast_len(round(settings.samples_per_turn / settings.top_order * top), real=True)
    values = fft.irfft(spectra, size, norm="ortho")[:, : round(size * samples / length)]
    return Traces(values, turns, top / per_order)


def _bands(bins: int, narrowest: int, per_order: float, most: int) -> list[tuple[int, int]]:
    """The first and last bins of bands that widen towards the top."""
    first = min(round(_LOWEST_BAND_ORDER * per_order), bins // 4)
    count = int(np.clip((bins - first) / narrowest, 1, most))
    spare = max(0, bins - first - count * narrowest)
    shares = np.arange(count + 1) / count
    edges = first + (bins - first - spare) * shares + spare * shares**2
    return list(pairwise(map(round, edges)))


def _whitened(spectrum: FloatArray, per_order: float, standing_lines: bool) -> FloatArray:
    sizes = np.abs(spectrum)
    floor = noise_floor(sizes, width=round(_FLOOR_ORDERS * per_order))
    floor = floor.clip(floor.max(axis=1, keepdims=True).clip(1e-12) / _MOST_GAIN, np.inf, out=floor)
    if not standing_lines:
        # With no window a line has skirts, which reach further the taller it is.
        standing = sizes > _STANDING * noise_floor(sizes, width=_STANDING_BINS)
        near = sliding_max(standing, _STANDING_BINS // 2)
        floor = np.where(near, np.maximum(floor, sizes), floor)
    white: FloatArray = spectrum * np.reciprocal(floor, out=floor)
    return white
