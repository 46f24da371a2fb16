"""A signal's spectrum and its envelope spectra, all from one Fourier transform.

A damaged bearing strikes, and each strike rings some resonance. The envelope of a band around that
resonance rises at every strike, so its spectrum has lines at the rate of the strikes (Randall and
Antoni 2011). Nobody knows which resonance will ring, so every band is demodulated.
"""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.signals import fft
from faultshot.signals.fourier import long_rfft, transform_rows
from faultshot.signals.lines import Lines, find_lines
from faultshot.signals.matched import matched_envelopes
from faultshot.signals.phases import Phases, phases_of
from faultshot.signals.spectra import Spectrum, amplitude_spectrum, noise_floor
from faultshot.signals.windows import tukey
from faultshot.steps import Steps, alone

USUAL_SHAFT_HZ = 25
"""The settings in orders below take this speed, 1,500 rpm, where none is known."""
SLOW_SHAFT_HZ = 16
"""At half this speed and below, an envelope keeps its peaks: see `_envelopes`."""
PLAIN_BANDS, WHITE_BANDS = 3, 4
"""The spectrum is cut into this many equal bands: as it is, and after whitening. The counts share
no border, so a resonance that one of them splits is whole in another."""
LOWEST_ORDER = 20
"""Unbalance, misalignment and the like lie below this order, and would drown the impacts."""
TOP_ORDER = 42
"""Envelope spectra end at this order: three harmonics of all but the largest bearings."""
SEGMENT_TURNS = 200
"""Envelope spectra are averaged over segments of this many turns. Longer ones split a line."""
TONE_LIMIT = 2.5
"""Whitening cuts every tone down to this many times the median of the noise around it."""
MOST_GAIN = 1000
"""Whitening lifts a quiet part of the spectrum by 60 dB at most. The rest is rounding."""
MOST_TONES, MOST_ENVELOPE_LINES = 240, 60
"""The lines that are kept of each channel's spectrum, and of each band's envelope spectrum."""
ECHO_TURNS = 1.5
"""The longest lag of an envelope's autocorrelation: three intervals of the slowest ball."""
LINE_LIMIT = 6
"""For that autocorrelation, lines are cut down to this many times the median power beside them."""
ECHO_TAPER = 0.1
"""The share of an envelope that is faded for it. A burst may come at any moment, and a Hann window
would hide those near the ends."""
KNOCK_HEIGHT, KNOCK_SLOTS = 4, 64
"""A knock lifts an envelope to this many times its mean, which noise does in one sample of 300,000.
Knocks are told apart if one of this many equal parts of the block lies between them."""
_FADE = 32  # Samples faded at each end, so that the step between the ends is no impact.
_RISE = np.sin(np.linspace(0, np.pi / 2, _FADE, dtype=np.float32)) ** 2


@dataclass(frozen=True, eq=False)
class Bands:
    """The demodulated bands of all channels, as arrays of (bands,)."""

    channel: IntArray
    low: FloatArray
    """In Hz, as is `high`."""
    high: FloatArray
    whitened: BoolArray
    """Whether the noise was levelled and the tones were cut out, so that they cannot beat."""
    level: FloatArray
    """The mean envelope, in the signal's unit. It is 0 for a whitened band."""


@dataclass(frozen=True, eq=False)
class Spectra:
    """A block's spectra at full resolution, and their lines."""

    amplitudes: Spectrum
    """(channels, bins) in the signal's unit, with a Hann window over the whole block."""
    floor: FloatArray
    """(channels, bins): the median of the noise under those amplitudes."""
    tones: Lines
    """The lines of `amplitudes`. A row is a channel."""
    bands: Bands
    envelopes: Spectrum
    """(bands, bins), as shares of each band's mean envelope: the depth of modulation."""
    envelope_lines: Lines
    """The lines of `envelopes`. A row is a band."""
    echoes: Spectrum
    """(whitened bands, lags) against seconds, up to `ECHO_TURNS`: the autocorrelation of each
    envelope without its lines. Strikes that come in bursts show here, though they make no line."""
    knocks: IntArray
    """(whitened bands,): how many separate knocks each envelope shows."""
    matched_lines: Lines
    """The lines of `matched_envelopes`, in its rows."""
    phases: Phases | None = field(default=None, kw_only=True)
    """Of `tones`, where there are several channels."""


def analyse(signal: FloatArray, *, sample_rate: float, shaft_hz: float | None = None) -> Spectra:
    """The spectra of (channels, samples) from a shaft that turns steadily at about `shaft_hz`."""
    return alone(analysing(signal, sample_rate=sample_rate, shaft_hz=shaft_hz))


def analysing(signal: FloatArray, *, sample_rate: float, shaft_hz: float | None) -> Steps[Spectra]:
    """The same, a step at a time."""
    shaft_hz = shaft_hz or USUAL_SHAFT_HZ
    if signal.shape[-1] < 4 * _FADE:
        signal = np.pad(signal, [(0, 0), (0, 4 * _FADE - signal.shape[-1])], "mean")
    length = 8 * fft.prev_fast_len(signal.shape[-1] // 8, real=True)
    step = sample_rate / length
    centred = signal[:, :length] - signal[:, :length].mean(axis=1, keepdims=True)
    # At a peak of 1, all that follows stays within the range of float32 at any gain.
    gain = np.maximum(centred.max(axis=1), -centred.min(axis=1)).clip(1e-30)[:, None]
    scaled = np.divide(centred, gain, out=centred).astype(np.float32, copy=False)
    scaled[:, :_FADE] *= _RISE
    scaled[:, -_FADE:] *= _RISE[::-1]
    plain = long_rfft(scaled)

    # A Hann window in time is a sum of three neighbouring bins.
    hann = plain + plain
    hann[:, 1:] -= plain[:, :-1]
    hann[:, :-1] -= plain[:, 1:]
    hann[:, 0] -= plain[:, 1].conj()
    sizes = np.abs(hann)
    width = round(max(4 * shaft_hz / step, 48))
    floor = noise_floor(sizes, width=width)
    # A Hann window that is 4 at its top multiplies the amplitude of noise by the root of 6.
    white_floor = floor.clip(floor.max(axis=1, keepdims=True) / MOST_GAIN, np.inf)
    white_floor *= np.float32(TONE_LIMIT / 6**0.5)
    white = plain * np.reciprocal(
        np.maximum(white_floor, np.abs(plain), out=white_floor), out=white_floor
    )

    factor = (gain / length).astype(np.float32)
    sizes *= factor
    floor *= factor
    amplitudes = Spectrum(_axis(sizes.shape[1], step), sizes)
    floor.clip(np.finfo(np.float32).tiny, np.inf, out=floor)
    grid = _Grid.of(plain.shape[1], step, shaft_hz)
    bands, envelopes = _demodulate(plain, white, gain[:, 0] / length, grid)
    matched = matched_envelopes(
        plain, first=grid.first, width=width, samples=grid.samples, turns=shaft_hz / step
    )
    tones = find_lines(amplitudes, floor, most=MOST_TONES)
    phases = phases_of(tones, hann, step)
    del centred, scaled, plain, hann, white, white_floor
    yield

    both = grid.spectra(np.concatenate([envelopes, matched]))
    count, white_envelopes = len(envelopes), envelopes[bands.whitened]
    echoes = _echoes(white_envelopes, int(grid.top) + 1, step, shaft_hz)
    knocks = _count_knocks(white_envelopes)
    yield

    # Crowded lines lift a median, so the floor is read lower, and scaled as for Rayleigh noise.
    width = round(max(2 * shaft_hz / both.step, 40))
    envelope_floor = noise_floor(both.values, width=width, quantile=0.35) * np.float32(1.27)
    # A line under 0.2% deep is rounding in a signal without noise.
    lines = find_lines(both, envelope_floor.clip(0.0007, np.inf), most=MOST_ENVELOPE_LINES)
    matched_lines = lines[lines.row >= count]
    return Spectra(
        amplitudes,
        floor,
        tones,
        bands,
        Spectrum(both.axis, both.values[:count]),
        lines[lines.row < count],
        echoes,
        knocks,
        replace(matched_lines, row=matched_lines.row - count),
        phases=phases,
    )


@dataclass(frozen=True)
class _Grid:
    """Which bins of a transform are demodulated, and how finely their envelopes are sampled."""

    step: float
    """Hz from bin to bin."""
    shaft_hz: float
    first: int
    span: int
    """The number of bins from `first` on."""
    top: float
    """The last bin of an envelope spectrum."""
    samples: int
    """Of an envelope."""

    @classmethod
    def of(cls, bins: int, step: float, shaft_hz: float) -> "_Grid":
        first = 1 + int(min(LOWEST_ORDER * shaft_hz / step, bins / 4))
        top = min(max(TOP_ORDER * shaft_hz / step, 16), bins - first)
        samples = fft.next_fast_len(round(2.3 * top), real=True)
        return cls(step, shaft_hz, first, bins - first, top, samples)

    def spectra(self, envelopes: FloatArray) -> Spectrum:
        segments = max(1, round(self.shaft_hz / self.step / SEGMENT_TURNS))
        segment = fft.prev_fast_len(self.samples // segments, real=True)
        rate, top = self.samples * self.step, self.top * self.step
        return amplitude_spectrum(envelopes, sample_rate=rate, segment=segment, top=top)


@lru_cache(maxsize=2)
def _axis(bins: int, step: float) -> FloatArray:
    """The frequency of each bin. Blocks of one length share it, so it cannot be written."""
    axis = np.arange(bins) * step
    axis.flags.writeable = False
    return axis


def _echoes(envelopes: FloatArray, bins: int, step: float, shaft_hz: float) -> Spectrum:
    """The autocorrelation of (bands, samples), from their first `bins` bins of `step` Hz."""
    samples = envelopes.shape[1]
    taper = tukey(samples, share=ECHO_TAPER)
    spectrum = transform_rows(fft.scaled_rfft, envelopes - np.float32(1), samples, taper)
    power = np.square(np.abs(spectrum[:, :bins])) * (samples / (taper @ taper))
    width = max(16, round(0.15 * shaft_hz / step))
    power = np.minimum(power, LINE_LIMIT * noise_floor(power, width=width))
    length = fft.next_fast_len(2 * bins, real=True)
    echoes = fft.irfft(power, length, norm="forward")
    lags = np.arange(min(length // 2, int(ECHO_TURNS / shaft_hz * length * step) + 2))
    return Spectrum(lags / (length * step), echoes[:, lags]).up_to(ECHO_TURNS / shaft_hz)


def _count_knocks(envelopes: FloatArray) -> IntArray:
    """(bands,): the separate stretches in which (bands, samples) rise to `KNOCK_HEIGHT`."""
    starts = np.arange(KNOCK_SLOTS) * envelopes.shape[1] // KNOCK_SLOTS
    loud = np.maximum.reduceat(envelopes, starts, axis=1) > KNOCK_HEIGHT
    # Knocks in most of the parts run together, so each four of those count as one.
    separate = np.count_nonzero(loud[:, 1:] & ~loud[:, :-1], axis=1) + loud[:, 0]
    counts: IntArray = np.maximum(separate, loud.sum(axis=1) // 4)
    return counts


def _demodulate(
    plain: FloatArray, white: FloatArray, gain: FloatArray, grid: _Grid
) -> tuple[Bands, FloatArray]:
    """The bands of two (channels, bins) transforms, and their envelopes (bands, samples)."""
    channels, first, span, step = len(plain), grid.first, grid.span, grid.step
    peaks = max(1, int(SLOW_SHAFT_HZ / grid.shaft_hz))
    # A band must be wide enough for the first harmonics of what modulates it.
    most_bands = max(1, int(span / (grid.top / 2)))
    envelopes, rows = [], []
    for source, wanted in ((plain, PLAIN_BANDS), (white, WHITE_BANDS)):
        count = min(wanted, most_bands)
        width = span // count
        pieces = source[:, first : first + count * width].reshape(channels * count, width)
        shares, mean = _envelopes(pieces, grid.samples, peaks=peaks)
        envelopes.append(shares)
        channel, number = np.divmod(np.arange(channels * count), count)
        low = (first + width * number) * step
        level = 2 * mean * gain[channel] * (source is plain)
        rows.append((channel, low, low + width * step, np.full(len(low), source is white), level))
    return Bands(*map(np.concatenate, zip(*rows, strict=True))), np.concatenate(envelopes)


def _envelopes(pieces: FloatArray, samples: int, *, peaks: int) -> tuple[FloatArray, FloatArray]:
    """The envelopes (rows, `samples`) of (rows, bins) transforms over their means, and those means.

    An impact rings for about a millisecond at any speed, so on a slow shaft a mean over each step
    would thin it out. There each step is cut into `peaks` parts, and the highest one is kept.
    """
    pooled = -(-pieces.shape[1] // samples)
    peaks = fft.prev_fast_len(min(peaks, pooled))
    pooled = fft.next_fast_len(-(-pooled // peaks))
    length = samples * peaks * pooled
    fine = np.abs(transform_rows(fft.ifft, pieces, length))
    parts = fine.reshape(len(fine), -1, pooled) @ np.full(pooled, length / pooled, np.float32)
    level = mean = np.einsum("rs->r", parts) / parts.shape[1]
    if peaks > 1:
        parts = parts.reshape(len(fine), samples, peaks).max(axis=2)
        mean = parts.mean(axis=1)
    parts /= np.where(mean > 0, mean, 1)[:, None]
    return parts, level
