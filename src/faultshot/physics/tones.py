"""The tones of the velocity spectrum by their sources, and the limits that they are held against.

The detectors of the shaft, gears, belt, blades and motor each take their tones from here.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from faultshot.analysis.speed import Speed
from faultshot.analysis.summary import Summary
from faultshot.analysis.zones import (
    FEWEST_PERIODS,
    SLOW_LOW_HZ,
    Overall,
    Zones,
    measure_overall,
    velocity_weights,
)
from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.indications import Basis, Detection, Doubt, Fact, Indication
from faultshot.physics.thresholds import THRESHOLDS, Thresholds
from faultshot.physics.tone_sources import HARMONICS, Kind, Source, sources_of
from faultshot.signals.lines import CLEAR, WANDER, Lines


@dataclass(frozen=True, eq=False)
class Tones:
    """Some tones of one channel, as arrays of (tones,)."""

    channel: int
    """From 0."""
    hz: FloatArray
    orders: FloatArray
    """In multiples of the measured shaft's speed, or 0 where that is not known."""
    sizes: FloatArray
    """In mm/s RMS. With no unit, the signal is taken for an acceleration, and only ratios count."""
    shares: FloatArray
    """Each tone's share of the channel's whole power, in the signal's unit."""
    source: Source | None = None

    def __getitem__(self, keep: BoolArray) -> "Tones":
        hz, orders, sizes, shares = (
            a[keep] for a in (self.hz, self.orders, self.sizes, self.shares)
        )
        return Tones(self.channel, hz, orders, sizes, shares, self.source)

    def __len__(self) -> int:
        return len(self.hz)

    @property
    def size(self) -> float:
        """Of all the tones together."""
        return float(np.linalg.norm(self.sizes))

    @property
    def tallest_hz(self) -> float:
        return float(self.hz[self.sizes.argmax()])

    @property
    def microns(self) -> FloatArray:
        """The displacement of each, in µm RMS."""
        return 1000 * self.sizes / (2 * np.pi * self.hz)

    @property
    def multiples(self) -> FloatArray:
        """Of the rate of their source."""
        return self.orders / self.source.order if self.source else self.orders

    def harmonic(self, number: int) -> "Tones":
        return self[np.rint(self.multiples) == number]

    def harmonics(self) -> FloatArray:
        """(12,): the size of the tones that are nearest to each multiple of their source's rate."""
        numbers = np.rint(self.multiples).astype(np.int64)
        return np.sqrt(np.bincount(numbers, self.sizes**2, HARMONICS + 1)[1 : HARMONICS + 1])


class Gauged(NamedTuple):
    """Some tones against the limits that govern them."""

    size: float
    """In the unit of `zones`: a velocity, or a displacement."""
    zones: Zones

    @property
    def excess(self) -> float:
        """The size over the start of zone C."""
        return self.size / self.zones.limits[1]


@dataclass(frozen=True, eq=False)
class ExplainedTones:
    """The tones of a reading by their sources. A calm reading has none."""

    summary: Summary
    overall: Overall
    thresholds: Thresholds
    channels: Sequence[tuple[Tones, IntArray]] = ()
    """Each channel's tones, and the place of each tone's source in `sources`, or -1."""
    sources: Sequence[Source] = ()

    def of_kind(self, kind: Kind) -> list[Source]:
        return [source for source in self.sources if source.kind == kind]

    def of(self, source: Source, *also: Source) -> list[Tones]:
        """For each channel that has any, the tones of these sources."""
        wanted = [place for place, each in enumerate(self.sources) if each in (source, *also)]
        each = (tones[np.isin(places, wanted)] for tones, places in self.channels)
        return [replace(tones, source=source) for tones in each if len(tones)]

    def is_notable(self, tones: Tones, share: float) -> bool:
        """Whether the tones reach `share` of their shaft's 1x where that is highest."""
        motions = self.summary.motions
        if not (motions[tones.channel] and tones.source):
            return True
        measured = (each for each in self.of(tones.source) if motions[each.channel])
        return tones.size >= share * max((each.harmonics()[0] for each in measured), default=0)

    def gauge(self, tones: Tones, *, alone: bool = False) -> Gauged:
        """Tones that are the main cause of their channel's level count as all of it.

        With `alone` they never do.
        """
        overall, row = self.overall, tones.channel
        main_share = math.inf if alone else self.thresholds.main_share
        if overall.probes[row] and overall.shaft_zones:
            swing = float(2 * 2**0.5 * tones.microns.sum())
            is_main = tones.shares.sum() >= main_share
            return Gauged(float(overall.swings[row]) if is_main else swing, overall.shaft_zones)
        level = float(overall.velocities[row])
        is_main = tones.size**2 >= main_share * level**2
        each = [Gauged(max(level, tones.size) if is_main else tones.size, overall.zones)]
        if overall.slow_zones:
            in_band = tones[tones.hz >= overall.wanted[0]]
            each.append(Gauged(float(np.linalg.norm(in_band.microns)), overall.slow_zones))
        return max(each, key=lambda gauged: gauged.excess)

    def worst(self, candidates: Iterable[Tones]) -> Tones | None:
        """The worst of those that alone would leave zone A, or with no unit hold most power."""
        ranked = []
        for tones in filter(len, candidates):
            if self.overall.is_judged(tones.channel):
                alone = self.gauge(tones, alone=True)
                if alone.size > alone.zones.limits[0]:
                    ranked.append((True, self.gauge(tones).excess, tones))
            elif (share := float(tones.shares.sum())) >= self.thresholds.main_share:
                ranked.append((False, share, tones))
        return max(ranked, key=lambda entry: entry[:2])[2] if ranked else None

    def marks(self, tones: Tones) -> dict[str, Any]:
        """For a fact: where the tones stand, so that a plot can mark them."""
        shown, row = tones[tones.sizes >= tones.sizes.max() / 10], tones.channel
        return {
            "order": float(tones.orders[tones.sizes.argmax()]) or None,
            "frequency": round(tones.tallest_hz, 2),
            "orders": [self._whole_if_near(order) for order in shown.orders.tolist() if order],
            "frequencies": shown.hz.round(2).tolist(),
            **self.summary.place(row, "velocity" if self.summary.motions[row] else "acceleration"),
        }

    def indicate(
        self,
        tones: Tones,
        fault: str,
        component: str,
        *doubts: Doubt,
        basis: Basis = Basis.TONES,
        kind: str | None = None,
        facts: Sequence[Fact] = (),
    ) -> Detection:
        """The tones as an indication, or only as a fact where they have no limits."""
        values: dict[str, Any] = {"component": component} | self.marks(tones)
        if not self.overall.is_judged(tones.channel):
            values["power_share"] = min(1.0, float(tones.shares.sum()))
            return Detection(facts=(Fact(kind or fault, values), *facts))
        size, zones = self.gauge(tones)
        limits, values["velocity_rms"] = zones.limits, tones.size
        if zones is self.overall.zones:
            in_band = min(values["frequencies"]) >= self.overall.band[0]
            overall = float(self.overall.velocities[tones.channel]) if in_band else None
            values |= {"overall": overall} | zones.values_at(overall or tones.size)
        else:
            values |= {"displacement": size} | zones.values_at(size)
            if basis is Basis.ABNORMAL_TONES:  # They count from zone B on.
                limits = (limits[0], limits[0], limits[2])
            basis = Basis.DISPLACING_TONES
        found = Indication(
            fault,
            basis,
            size,
            limits,
            component,
            tones.tallest_hz,
            values["order"],
            sure=True,
            doubts=(*doubts, *self._speed_doubts(tones)),
            facts=(Fact(kind or fault, values), *facts),
            shaft=tones.source.shaft if tones.source else None,
        )
        return Detection((found,))

    def _speed_doubts(self, tones: Tones) -> tuple[Doubt, ...]:
        """A lone line confirms no speed. But if it is this strong, and at that speed, it is 1x."""
        speed = self.summary.speed
        if speed and speed.source == "nominal" and not speed.rival:
            is_at_speed = abs(tones.tallest_hz / speed.hz - 1) < speed.error
            return () if is_at_speed else speed.doubts
        return speed_doubts(self.summary)

    def _whole_if_near(self, order: float) -> float:
        is_whole = abs(order - round(order)) < self.thresholds.cursor * order
        return round(order) if is_whole else round(order, 3)


def counted_speed(summary: Summary, thresholds: Thresholds) -> Speed | None:
    """The shaft's speed, if the reading holds enough turns to tell its harmonics apart."""
    speed = summary.speed
    return speed if speed and speed.hz * summary.seconds >= thresholds.fewest_turns else None


def speed_doubts(summary: Summary) -> tuple[Doubt, ...]:
    return summary.speed.doubts if summary.speed else ()


@lru_cache(maxsize=1)
def explain_tones(summary: Summary, thresholds: Thresholds = THRESHOLDS, /) -> ExplainedTones:
    """The tones up to 1,000 Hz. All detectors share the result for one reading."""
    overall, lines = measure_overall(summary), summary.tones
    low, high = overall.band
    # A belt, oil whirl or a slow shaft may lie under the band.
    counted = lines.hz >= min(low, max(SLOW_LOW_HZ, FEWEST_PERIODS / summary.seconds))
    if speed := counted_speed(summary, thresholds):
        # Further down a sensor's drift makes peaks too, so only the shaft's count.
        counted |= lines.on_multiples(speed.hz, within=max(speed.error, thresholds.cursor))
    lines = lines[(lines.prominence > CLEAR - 1) & counted & (lines.hz <= high)]
    shares = (lines.height / summary.rms[lines.row]) ** 2 / 2
    known = np.array([motion is not None for motion in summary.motions])
    weights = velocity_weights(summary, lines.hz)[lines.row, np.arange(len(lines))]
    sizes = lines.height / 2**0.5 * np.where(known[lines.row], weights, 1 / lines.hz)
    shakes = np.where(
        known,
        np.bincount(lines.row, sizes**2, len(known)) > overall.zones.limits[0] ** 2,
        np.bincount(lines.row, shares, len(known)) >= thresholds.main_share,
    )
    # Most readings are calm. But a sleeve, or a slow machine, may have a fault at a low velocity.
    if not (shakes.any() or summary.description.sleeve or overall.slow_zones):
        return ExplainedTones(summary, overall, thresholds)
    sharp = _is_sharp(summary, lines, thresholds)
    lines, sizes, shares = lines[sharp], sizes[sharp], shares[sharp]
    shaft_hz, error = _shaft(speed, lines, sizes, thresholds)
    sources, places = sources_of(summary, lines, shaft_hz, error, thresholds)
    orders = lines.hz / shaft_hz if shaft_hz else 0 * lines.hz
    channels = []
    for row in sorted(set(lines.row.tolist())):
        here = lines.row == row
        channels.append((Tones(row, lines.hz, orders, sizes, shares)[here], places[here]))
    return ExplainedTones(summary, overall, thresholds, channels, sources)


def _is_sharp(summary: Summary, lines: Lines, thresholds: Thresholds) -> BoolArray:
    """Which lines stand above their nearest bins too. Peaks of noise on a steep slope do not."""
    widths = np.diff(summary.edges)
    beside = np.searchsorted(summary.edges, lines.hz)[:, None] - 1 + np.r_[-8:-1, 2:9]
    beside = beside.clip(0, len(widths) - 1)
    density = np.sort(summary.power[lines.row[:, None], beside] / widths[beside])[:, 7]
    # A Hann window gathers the noise of 1.5 bins into each.
    return np.asarray(lines.height**2 / 2 > thresholds.sharp**2 * 1.5 * density / summary.seconds)


def _shaft(
    speed: Speed | None, lines: Lines, sizes: FloatArray, thresholds: Thresholds
) -> tuple[float, float]:
    """The shaft's speed in Hz, or 0, and the share to which it is known."""
    if not speed:
        return 0, 0
    near = lines.at(speed.hz, within=thresholds.nominal_cursor)[:, 0]
    if speed.source != "nominal" or not near.any():
        return speed.hz, speed.error
    tallest = int(np.argmax(sizes * near))
    return float(lines.hz[tallest]), WANDER + float(lines.error[tallest] / lines.hz[tallest])
