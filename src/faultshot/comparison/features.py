"""The figures by which one channel of a reading is compared with others."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from faultshot.analysis.summary import Summary, spectrum_edges
from faultshot.arrays import FloatArray, IntArray
from faultshot.comparison.orders import OrderLevels, order_levels
from faultshot.signals.demodulation import TOP_ORDER, USUAL_SHAFT_HZ
from faultshot.signals.filters import gaussian, median, smoothed

BAND_EDGES = np.concatenate([1000 * 2.0 ** np.arange(-10, 0), 1000 * 2 ** np.arange(0, 7, 0.5)])
"""In Hz: octaves up to 1 kHz, and half octaves above, where a bearing rings one resonance."""
BANDS = len(BAND_EDGES) - 1
OVERALL, VELOCITY, DRIFT = BANDS, BANDS + 1, BANDS + 2
"""The columns that follow the bands: the whole signal, its integral, and its slowest part."""
SKIRT = 30
"""The dB in an octave by which a band fades out. With sharp edges, a tone that crossed into a
quiet band at a slightly higher speed would look like a large rise."""
FEWEST_BINS = 6
"""The level of a band with fewer bins of the transform is mostly chance, and is left out."""
SHAPE_BINS, SHAPE_BLURS = 200, (1, 16)
"""The shape is the log spectrum blurred over the first number of bins, less the same blurred over
the second. The gain and the tilt that come from mounting a sensor again drop out."""
SHAPE_TURNS = 10
"""With fewer turns a gear's sidebands merge, and the shape shows little but chance."""
EMPTY = 1e-4
"""Under this share of the spectrum's loudest tenth lies only what filters and rounding leave."""
USABLE = 0.39
"""The share of the sample rate under which an anti-alias filter changes nothing."""
ORDER_EDGES = np.geomspace(0.1, TOP_ORDER, 203)
"""The cells, each 3% wide, in which the envelope spectra are kept."""


class Layout(NamedTuple):
    """How a reading was taken. Only readings of one layout compare closely."""

    sample_rate: float
    seconds: float
    quantity: str
    """Such as `acceleration`. It is empty where no unit is known. Other kinds of reading than
    waveforms add their kind, and so have references of their own."""

    @property
    def is_acceleration(self) -> bool:
        """Whether its bands are of an acceleration, as those of any spectrum with a unit are."""
        return self.quantity.partition(" as ")[0] == "acceleration"

    def matches(self, other: "Layout", least_share: float) -> bool:
        """Whether both are alike, and the shorter lasts the `least_share` of the longer."""
        return (
            self.quantity == other.quantity
            and abs(self.sample_rate / other.sample_rate - 1) < 0.01
            and min(self.seconds, other.seconds) > least_share * max(self.seconds, other.seconds)
        )


@dataclass(frozen=True, eq=False)
class Features:
    """One channel of one reading."""

    summary: Summary
    row: int
    layout: Layout
    rpm: float | None
    """None where the speed is not known, or is only a doubtful estimate."""
    levels: FloatArray
    """(BANDS + 3,) in dB. What the reading does not cover is NaN."""
    shape: FloatArray
    """(SHAPE_BINS,) in dB. It has no bins where there are too few turns, or too narrow a band."""
    load: float | None = None
    """Any number that tells how hard the machine worked."""

    @property
    def channel(self) -> str:
        return self.summary.channels[self.row]

    @property
    def crest(self) -> float:
        """The peak over the RMS."""
        return float(self.summary.peak[self.row] / max(self.summary.rms[self.row], 1e-30))

    @cached_property
    def orders(self) -> OrderLevels | None:
        """The levels of the train's lines, where the speed is known."""
        has_lines = self.rpm and self.summary.seconds and self.summary.power.any()
        return order_levels(self.summary, self.row) if has_lines else None

    @cached_property
    def band_rows(self) -> IntArray:
        """Which of the summary's demodulated bands are this channel's."""
        return np.flatnonzero(self.summary.bands.channel == self.row)

    @cached_property
    def carriers(self) -> FloatArray:
        """(demodulated bands,): the mean envelope of each in dB, and 0 for a whitened one."""
        bands, gain = self.summary.bands, gains_of(self.summary)[self.row]
        return np.where(bands.whitened, 0, decibels((bands.level * gain) ** 2))[self.band_rows]

    @cached_property
    def depths(self) -> FloatArray:
        """(demodulated bands, cells) in dB: the deepest modulation within a cell of each cell."""
        summary = self.summary
        edges, lines = summary.envelope_edges, summary.envelope_lines
        first = np.searchsorted(edges, np.append(0, ORDER_EDGES) * shaft_hz_of(summary)) - 1
        depths = np.maximum.reduceat(summary.envelope, first.clip(0, len(edges) - 2), axis=1)
        np.maximum.at(depths, (lines.row, order_cells(summary, lines.hz)), lines.height)
        wide = np.pad(depths[self.band_rows], [(0, 0), (1, 1)], "edge")
        return decibels(np.maximum(wide[:, 1:-1], np.maximum(wide[:, 2:], wide[:, :-2])) ** 2)


def features_of(
    summary: Summary, *, sample_rate: float | None = None, shape_turns: float = SHAPE_TURNS
) -> tuple[Features, ...]:
    """The features of each channel, or those that it would have at a lower `sample_rate`."""
    sample_rate = sample_rate or summary.sample_rate
    speed = summary.speed
    rpm = None if not speed or (speed.source == "estimated" and speed.in_doubt) else speed.rpm
    shaft_hz = rpm / 60 if rpm else USUAL_SHAFT_HZ
    weights, averages = _weights(summary.edges.tobytes(), sample_rate)
    power = summary.power * gains_of(summary)[:, None] ** 2
    if summary.kind != "waveform":
        power *= _to_acceleration(summary) ** 2
    # Under 10 Hz, or a slow shaft's own line, a sensor's drift outweighs the machine.
    lowest, hz = min(10, 0.7 * shaft_hz), summary.frequencies
    drift = np.searchsorted(hz, min(5, 0.3 * shaft_hz))
    start, stop, top = np.searchsorted(hz, (lowest, 1000, sample_rate / 2), side="right")
    sums = np.empty((len(power), BANDS + 3))
    sums[:, :BANDS] = power[:, drift:] @ weights[drift:]
    sums[:, :BANDS][:, BAND_EDGES[1:] < lowest] = np.nan
    sums[:, OVERALL] = power[:, start:top].sum(axis=1)
    sums[:, VELOCITY] = power[:, start:stop] @ hz[start:stop] ** -2.0
    sums[:, DRIFT] = power[:, :drift].sum(axis=1) if drift else np.nan
    if summary.kind != "waveform":  # An export may begin at any frequency.
        sums[:, :BANDS][:, 1.3 * BAND_EDGES[:-1] < hz[power.any(axis=0).argmax()]] = np.nan
        sums[:, DRIFT] = np.nan
    shapes = [np.zeros(0, np.float16)] * len(power)
    if not power.any():  # An envelope spectrum has a level, and no bands.
        sums[:], sums[:, OVERALL] = np.nan, summary.rms**2
    elif summary.seconds * shaft_hz >= shape_turns:
        shapes = [_shape(row, summary.edges, sample_rate, averages) for row in power]
    levels = decibels(sums).astype(np.float32)
    quantities = [motion.quantity if motion else "" for motion in summary.motions]
    if summary.kind != "waveform":
        quantities = [f"{name and 'acceleration'} as {summary.kind}" for name in quantities]
    layouts = (Layout(sample_rate, summary.seconds, name) for name in quantities)
    return tuple(
        Features(summary, row, layout, rpm, levels[row], shapes[row])
        for row, layout in enumerate(layouts)
    )


def _to_acceleration(summary: Summary) -> FloatArray:
    """(channels, bins): spectra of any motion are compared as the acceleration of a waveform."""
    derivatives = {"velocity": 1, "displacement": 2}
    powers = [derivatives.get(motion.quantity, 0) if motion else 0 for motion in summary.motions]
    return np.asarray((2 * np.pi * summary.frequencies) ** np.array(powers)[:, None])


def _shape(
    power: FloatArray, edges: FloatArray, sample_rate: float, averages: FloatArray
) -> FloatArray:
    """One channel's shape. A spectrum that is mostly empty has too few bins to give one."""
    cells = np.linspace(edges[0], USABLE * sample_rate, 41)
    densities = np.diff(np.interp(cells, edges[1:], power.cumsum())) / np.diff(cells)
    floor = EMPTY * np.sort(densities)[-4]
    if median(densities) <= floor:
        return np.zeros(0, np.float16)
    return (decibels(power / np.diff(edges) + floor).astype(np.float32) @ averages).astype("f2")


def shaft_hz_of(summary: Summary) -> float:
    return summary.speed.hz if summary.speed else USUAL_SHAFT_HZ


def gains_of(summary: Summary) -> FloatArray:
    """(channels,): what turns each channel into mm/s² or mm/s. It is 1 where no unit is known."""
    return np.array([motion.millimetres if motion else 1 for motion in summary.motions])


def decibels(power: FloatArray) -> FloatArray:
    return 10 * np.log10(np.maximum(power, 1e-36))


def order_cells(summary: Summary, hz: FloatArray) -> np.ndarray:
    """The cell of `ORDER_EDGES` that each frequency lies in, counted from 1."""
    return np.searchsorted(ORDER_EDGES, hz / shaft_hz_of(summary))


@lru_cache(maxsize=64)
def shape_chance(sample_rate: float, seconds: float) -> float:
    """The mean square, in dB², that chance gives to the shape of Gaussian noise."""

    edges = spectrum_edges(sample_rate, seconds)
    # A Hann window ties neighbouring bins of the transform together: 1.94 count as one.
    bins = np.diff(edges) * seconds
    independent = (bins + 0.94) / 1.94
    variances = (10 / np.log(10)) ** 2 * _trigamma(independent) * np.maximum(1, 1.94 / bins)
    return float((variances @ np.square(_weights(edges.tobytes(), sample_rate)[1])).mean())


def _trigamma(counts: FloatArray) -> FloatArray:
    """The variance of the logarithm of a mean of so many powers of noise, to eight digits."""
    first = (1 / (counts[:, None] + np.arange(10)) ** 2).sum(axis=1)
    rest = 1 / (counts + 10)
    return np.asarray(first + rest + rest**2 / 2 + rest**3 / 6 - rest**5 / 30)


@lru_cache(maxsize=16)
def _weights(edge_bytes: bytes, sample_rate: float) -> tuple[FloatArray, FloatArray]:
    """What turns bins with these edges into bands, and their decibels into the shape."""

    edges = np.frombuffer(edge_bytes)
    top = min(edges[-1], sample_rate / 2)
    octaves, borders = np.log2((edges[:-1] + edges[1:]) / 2)[:, None], np.log2(BAND_EDGES)
    outside = np.maximum(borders[:-1] - octaves, octaves - borders[1:]).clip(0)
    weights = 10 ** (-SKIRT * outside / 10)
    too_few = np.diff(BAND_EDGES) < FEWEST_BINS * 2 * edges[0]
    weights[:, too_few | (BAND_EDGES[:-1] > 0.85 * top)] = np.nan

    cells = np.linspace(0, 2 * USABLE * top, SHAPE_BINS + 2)[1:]
    shares = np.diff(edges[:, None].clip(cells[:-1], cells[1:]), axis=0) / np.diff(cells)
    narrow, wide = (smoothed(np.eye(SHAPE_BINS), gaussian(blur)) for blur in SHAPE_BLURS)
    return weights, (shares @ (narrow - wide)).astype(np.float32)
