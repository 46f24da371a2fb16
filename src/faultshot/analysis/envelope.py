"""The rhythm of impacts: envelopes of several bands, against the shaft's angle."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from faultshot.analysis.lines import CLEAR, Lines, find_lines
from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.signals.angular import even_out_speed
from faultshot.signals.harmonics import is_mains
from faultshot.signals.rotation import Rotation
from faultshot.signals.spectra import Spectrum, amplitude_spectrum, noise_floor, rebin
from faultshot.signals.windows import standardise

# The spectrum is cut into this many equal bands, twice as it is and twice whitened. The counts
# share no border, so a resonance that one of them splits is whole in another.
_PLAIN_SPLITS, _WHITE_SPLITS = (3, 8), (1, 4)
# Unbalance, misalignment and the like lie below this order, and would drown the impacts.
_LOWEST_ORDER = 20
# Whitening cuts every tone down to this many times the median of the noise around it.
_TONE_LIMIT = 2.5
# Noise passes this many times its median in no bin of even a very long recording.
_TONE = 6
# Whitening lifts a quiet part of the spectrum by 60 dB at most: the rest is rounding.
_MOST_GAIN = 1000
# A longer segment than this splits a line as the slip wanders, and tells no more.
_SEGMENT_TURNS = 160
# A speed that varies by less than this share leaves tones narrow enough to be cut out.
_STEADY = 0.02
# Samples faded at each end, so that the step between the ends does not ring like an impact.
_FADE = 32

SHAFT_DRIFT = {"tachometer": 0.0005, "refined": 0.0015, "nominal": 0.0015}
"""How far from a whole order, as a share, a shaft harmonic may appear."""


@dataclass(frozen=True, eq=False)
class Envelopes:
    """One row for each band of each channel."""

    values: FloatArray
    """(rows, samples) at equal steps of angle, as shares of each row's mean, less 1."""
    samples_per_turn: int
    step_rate: float
    """The mean number of those samples in a second."""
    max_order: float
    bands: FloatArray
    """(rows, 2), in Hz."""
    channels: IntArray
    whitened: BoolArray
    """Rows in which tones were removed first, so that their beats make no lines."""
    tonal: bool
    """Whether the signal holds any steady tone other than hum."""
    flat: bool
    """Whether its noise is as loud at all frequencies, with no resonance."""

    @property
    def resolution(self) -> float:
        """The distance in orders at which two lines begin to part."""
        return 1 / min(self.values.shape[-1] / self.samples_per_turn, _SEGMENT_TURNS)

    @cached_property
    def spectra(self) -> Spectrum:
        """(rows, bins) in orders. The height of a line is its depth of modulation."""
        return amplitude_spectrum(
            self.values,
            sample_rate=self.samples_per_turn,
            segment=_SEGMENT_TURNS * self.samples_per_turn,
            padding=2,
        ).up_to(self.max_order)

    @cached_property
    def lines(self) -> Lines:
        return find_lines(self.spectra, resolution=self.resolution)

    def spectrum(self, row: int) -> Spectrum:
        return Spectrum(self.spectra.axis, self.spectra.values[row].copy())

    def most_telling(self, drift: float) -> int:
        """The row with the deepest clear lines. Those off the shaft's harmonics count most."""
        clear = self.lines[self.lines.prominence > CLEAR]
        rows = len(self.values)
        energy = clear.energy(rows) + 9 * clear[~clear.on_multiples(1, drift=drift)].energy(rows)
        return int(np.argmax(energy))


def envelope_order_spectrum(
    signal: FloatArray, *, sample_rate: float, rotation: Rotation, max_order: float = 32
) -> Spectrum:
    """Envelope spectrum in shaft orders of (samples,), in the band that shows most.

    Amplitudes are relative to the mean envelope, so they do not depend on the sensor's gain.
    """
    envelopes = demodulate(
        signal[None], sample_rate=sample_rate, rotation=rotation, max_order=max_order
    )
    return envelopes.spectrum(envelopes.most_telling(SHAFT_DRIFT[rotation.source]))


def demodulate(
    signal: FloatArray, *, sample_rate: float, rotation: Rotation, max_order: float
) -> Envelopes:
    """The envelopes of (channels, samples) in bands wide enough for half of `max_order`."""
    shaft_hz = rotation.rpm / 60
    max_order = min(max_order, max(2, sample_rate / 2 / shaft_hz))
    samples_per_turn = math.ceil(2.6 * max_order)
    steps = max(4, int(rotation.total_turns * samples_per_turn))
    angles = np.linspace(0, min(steps / samples_per_turn, rotation.total_turns), steps + 1)
    times = np.interp(angles, rotation.turns, rotation.times)

    signal = _fade(standardise(signal))
    length = fft.next_fast_len(max(signal.shape[-1], 8), real=True)
    bin_hz = sample_rate / length
    plain = steady = fft.rfft(signal, length)[:, 1:]
    steady_times = times
    slowest, fastest = rotation.rpm_range
    if fastest > (1 + _STEADY) * slowest:
        # Tones follow the shaft, and can be cut out only as if it had turned at its mean speed.
        tracked = even_out_speed(signal, sample_rate=sample_rate, rotation=rotation)
        steady, steady_times = fft.rfft(tracked, length)[:, 1:], angles / shaft_hz
    white, tonal, flat = _whiten(steady, bins_per_order=shaft_hz / bin_hz, bin_hz=bin_hz)

    first = int(min(_LOWEST_ORDER * shaft_hz / bin_hz, plain.shape[-1] / 4))
    span = plain.shape[-1] - first
    most_bands = max(1, min(span, int(span * bin_hz / (max_order / 2 * shaft_hz))))
    values, bands, channels, whitened = [], [], [], []
    for source, at, splits in ((plain, times, _PLAIN_SPLITS), (white, steady_times, _WHITE_SPLITS)):
        for count in sorted({min(split, most_bands) for split in splits}):
            width = span // count
            pieces = source[:, first : first + count * width].reshape(-1, width)
            values.append(_envelopes(pieces, at * bin_hz))
            lows = (first + width * np.tile(np.arange(count), len(signal))) * bin_hz
            bands.append(np.column_stack([lows, lows + width * bin_hz]))
            channels.append(np.repeat(np.arange(len(signal)), count))
            whitened.append(np.full(len(pieces), source is white))
    return Envelopes(
        values=np.concatenate(values),
        samples_per_turn=samples_per_turn,
        step_rate=samples_per_turn * shaft_hz,
        max_order=max_order,
        bands=np.concatenate(bands),
        channels=np.concatenate(channels),
        whitened=np.concatenate(whitened),
        tonal=tonal,
        flat=flat,
    )


def _whiten(
    spectrum: FloatArray, *, bins_per_order: float, bin_hz: float
) -> tuple[FloatArray, bool, bool]:
    """(channels, bins) with level noise and no tones; whether it had tones; if it was level."""
    size = np.abs(spectrum)
    stride = 1 + int(min(size.shape[-1] / 8192, bins_per_order / 10))
    floor = noise_floor(size[:, ::stride], width=round(max(6 * bins_per_order, 64) / stride))
    floor = np.maximum(floor, floor.max(axis=-1, keepdims=True) / _MOST_GAIN)
    # An anti-alias filter may take the top quarter.
    passed = floor[:, : max(1, floor.shape[-1] * 3 // 4) : 8]
    quiet, loud = np.quantile(passed, [0.05, 0.95], axis=-1)
    floor = np.repeat(floor, stride, axis=-1)[:, : size.shape[-1]]
    tonal = any(
        _has_tone(own, level, bins_per_order, bin_hz)
        for own, level in zip(size, floor, strict=True)
    )
    white = spectrum * (1 / np.maximum(floor, size / _TONE_LIMIT))
    return white, tonal, bool((loud < 2 * quiet).all())


def _has_tone(size: FloatArray, floor: FloatArray, bins_per_order: float, bin_hz: float) -> bool:
    """Whether (bins,) hold a tone other than the hum and drift that a loose lead gives too."""
    above = np.flatnonzero(size / _TONE > floor)
    for skirt in np.split(above, np.flatnonzero(np.diff(above) > bins_per_order / 2) + 1):
        top = 1 + skirt[size[skirt].argmax()] if len(skirt) else 0
        if top > bins_per_order / 2 and not is_mains(np.array([top * bin_hz]), error=bin_hz)[0]:
            return True
    return False


def _fade(signal: FloatArray) -> FloatArray:
    reach = min(_FADE, signal.shape[-1] // 2)
    rise = np.sin(np.linspace(0, np.pi / 2, reach, dtype=np.float32)) ** 2
    signal[:, :reach] *= rise
    signal[:, signal.shape[-1] - reach :] *= rise[::-1]
    return signal


def _envelopes(pieces: FloatArray, borders: FloatArray) -> FloatArray:
    """Mean envelopes of (rows, bins) spectra between `borders`, which are shares of the length."""
    length = fft.next_fast_len(pieces.shape[-1])
    place = np.clip(borders * length, 0, length)
    means = rebin(np.abs(fft.ifft(pieces, length)), place)
    level = means.mean(axis=-1, keepdims=True)
    relative: FloatArray = (means - level) / np.where(level > 0, level, 1)
    return relative
