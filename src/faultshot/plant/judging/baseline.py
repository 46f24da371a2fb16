"""A point's normal at one speed: a few of its own early readings, and the limits that they give."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.arrays import FloatArray
from faultshot.findings import Finding
from faultshot.plant.judging.features import (
    BANDS,
    Features,
    Layout,
    band_levels,
    envelope_depths,
)

SPEED_RANGE = 0.1
"""A baseline serves the speeds within this share of its first reading's."""
SETTLED = 3
"""From this many readings on, a baseline can clear a machine."""
FIRST_READINGS, SPACING, MOST_READINGS = 10, 1.25, 32
"""A baseline takes its first 10 sound readings, then ever fewer, until it is full after some
1,400. So it sees more than the first minutes of a sensor that reports every minute."""
LINE_READINGS, LINE_STEP = 6, 3
"""It learns its envelope lines from this many readings. Once it is settled, each of them lifts a
line by this many dB at most, so that an early fault is not learned."""
MOST_BASELINES = 12
"""Speed ranges enough for a drive that runs from a tenth of its speed to all of it."""
LEAST_LIMIT, MOST_LIMIT = 6.5, 12.0
"""In dB, the rise of a band that is a change. Sound femto bearings pass 5 dB as they run in.
Another load moves one by up to 10 dB on phm2009, so one reading alone gives the wider limit."""
SIGMAS = 4
"""The limit of a restless band, in standard deviations of its level from reading to reading."""
RISING = 0.93
"""A level that correlates this well with the order of the readings is already on its way up. A
single step, as when a bearing runs in, gives 0.87 at most."""
SHAPE_RATIO, SHAPE_FLOOR = 1.7, 0.6
"""A shape has changed when it lies this many times as far from the nearest reading of the baseline
as those lie from each other, and by this many dB RMS beyond that. Chosen on phm2009, whose gear
faults start near 1.8 times. Any ratio from 1.5 to 2 holds on ims, cwru, hit and uestc."""
SHAPE_SPEED = 0.03
"""A speed that differs by this share moves the tones so far that the shape's limit doubles."""


@dataclass(frozen=True, eq=False)
class Baseline:
    """Arrays have a row for each of its readings, in time order."""

    layout: Layout
    times: FloatArray
    rpms: FloatArray
    """NaN where the speed is not known."""
    levels: FloatArray
    shapes: FloatArray
    crests: FloatArray
    """(readings, channels): the peak over the RMS."""
    depths: FloatArray
    """(demodulated bands, cells): the deepest of the first readings' `envelope_depths`."""
    carriers: FloatArray
    """(demodulated bands,): the mean of their `band_levels`."""
    seen: int = 1
    """How many sound readings were offered to it."""
    faulty: bool = False
    """Whether the point had a fault when it began. Then it shows growth, but is no normal."""
    silent: bool = False
    """Whether it began with hiss and hum, and so may be that of a machine at rest."""
    confirmed: bool = False
    """Whether a user began it, by confirming a reading as healthy."""
    suspicions: Mapping[str, float] = field(default_factory=dict)
    """The highest score of each fault that a detector reported in its first readings."""
    accepted: Mapping[str, float] = field(default_factory=dict)
    """The same for the readings that a user confirmed as healthy."""

    @classmethod
    def begun(cls, time: float, summary: Summary, own: Features, **flags: bool) -> "Baseline":
        envelope = (envelope_depths(summary), band_levels(summary))
        depths, carriers = (values.astype(np.float16) for values in envelope)
        return cls(own.layout, *_rows(time, summary, own), depths, carriers, **flags)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.times)

    @property
    def is_normal(self) -> bool:
        """Whether a reading that is like it is thereby sound."""
        return not self.faulty and (self.confirmed or len(self) >= SETTLED)

    def serves(self, own: Features) -> bool:
        return self.layout.matches(own.layout) and abs(self.speed_step(own)) < SPEED_RANGE

    def speed_step(self, own: Features) -> float:
        """The logarithm of a reading's speed over the baseline's, and 0 if either is unknown."""
        return math.log(own.rpm / self.rpms[0]) if own.rpm and self.rpms[0] > 0 else 0

    @cached_property
    def centre(self) -> FloatArray:
        """(channels, columns) in dB: the median or, where a level rose all along, its start."""
        median: FloatArray = np.median(self.levels, axis=0)
        if len(self) < 2 * SETTLED:
            return median
        order = np.arange(len(self)) - (len(self) - 1) / 2
        apart = self.levels - self.levels.mean(axis=0)
        along = np.tensordot(order, apart, 1)
        rising = along > RISING * np.linalg.norm(order) * np.linalg.norm(apart, axis=0)
        return np.where(rising, np.median(self.levels[:SETTLED], axis=0), median)

    @cached_property
    def limits(self) -> FloatArray:
        """(channels, columns): the dB over `centre` from which a level has changed."""
        least = LEAST_LIMIT + (MOST_LIMIT - LEAST_LIMIT) / len(self) * (not self.confirmed)
        # Steps from one reading to the next do not grow with a slow trend, as a variance would.
        steps = np.nan_to_num(np.abs(np.diff(self.levels, axis=0))).sum(axis=0) / max(
            len(self) - 1, 1
        )
        return np.asarray(np.clip(SIGMAS * steps * math.sqrt(math.pi) / 2, least, MOST_LIMIT))

    @cached_property
    def typical_time(self) -> float:
        """The time of the reading that lies nearest to the middle of them all."""
        return float(self.times[np.nansum(np.abs(self.levels - self.centre), axis=(1, 2)).argmin()])

    @cached_property
    def shape_limits(self) -> FloatArray:
        """(channels,): the RMS in dB from which a shape has changed."""
        shapes = self.shapes.astype(np.float32).transpose(1, 0, 2)
        squares = np.square(shapes).sum(axis=2)
        apart = squares[:, None] + squares[:, :, None] - 2 * shapes @ shapes.transpose(0, 2, 1)
        apart[:, np.eye(len(self), dtype=bool)] = np.inf
        nearest = np.sort(np.sqrt(apart.min(axis=2).clip(0) / shapes.shape[2]), axis=1)
        usual = nearest[:, 3 * len(self) // 4]
        return np.asarray(np.maximum(SHAPE_RATIO * usual, np.hypot(usual, SHAPE_FLOOR)))

    def shape_changes(self, own: Features) -> FloatArray | None:
        """(readings, channels): a shape's distance to each of its own, as a share of the limit."""
        if len(self) < SETTLED or not own.shape.size or own.shape.shape != self.shapes.shape[1:]:
            return None
        steps = np.nan_to_num(np.abs(np.log((own.rpm or np.nan) / self.rpms)))
        apart = np.sqrt(np.square(self._shapes - own.shape).mean(axis=2))
        return np.asarray(apart / self.shape_limits / (1 + steps[:, None] / SHAPE_SPEED))

    def distance(self, own: Features) -> float:
        """The dB RMS between a reading's bands and shape and those of the nearest of its own."""
        squares = np.nanmean(np.square(self.levels - own.levels)[..., : BANDS + 1], axis=(1, 2))
        if own.shape.size and own.shape.shape == self.shapes.shape[1:]:
            squares += np.square(self._shapes - own.shape).mean(axis=(1, 2))
        return math.sqrt(squares.min())

    def offered(self, time: float, summary: Summary, own: Features) -> "Baseline":
        """The baseline after one more reading in which nothing has changed."""
        if len(self) >= MOST_READINGS:
            return self
        due = FIRST_READINGS * SPACING ** (len(self) + 1 - FIRST_READINGS)
        if (len(self) < FIRST_READINGS or self.seen + 1 >= due) and not self._creeps(own):
            return self.extended(time, summary, own)
        counted = replace(self, seen=self.seen + 1)
        vars(counted).update(vars(self), seen=self.seen + 1)  # The limits need no new reckoning.
        return counted

    def extended(self, time: float, summary: Summary, own: Features) -> "Baseline":
        """The baseline with this reading. In a full one it takes the place of the last."""
        if own.shape.shape != self.shapes.shape[1:]:
            own = replace(own, shape=self.shapes[-1])
        kept = (self.times, self.rpms, self.levels, self.shapes, self.crests)
        rows = zip(kept, _rows(time, summary, own), strict=True)
        names = ("times", "rpms", "levels", "shapes", "crests")
        arrays = {
            n: np.concatenate([old[: MOST_READINGS - 1], new])
            for n, (old, new) in zip(names, rows, strict=True)
        }
        if len(self) < LINE_READINGS and len(summary.envelope) == len(self.depths):
            mean = self.carriers + (band_levels(summary) - self.carriers) / (len(self) + 1)
            arrays["carriers"] = mean.astype(np.float16)
            most = self.depths + LINE_STEP if len(self) >= SETTLED else None
            arrays["depths"] = envelope_depths(summary).clip(self.depths, most).astype(np.float16)
        return replace(self, seen=self.seen + 1, **arrays)  # type: ignore[arg-type]

    def accepting(self, summary: Summary) -> "Baseline":
        """The baseline in which this reading's envelope lines are normal."""
        if len(summary.envelope) != len(self.depths):
            return self
        return replace(
            self, depths=np.maximum(self.depths, envelope_depths(summary)).astype(np.float16)
        )

    def _creeps(self, own: Features) -> bool:
        """Whether a reading is unlike the very first ones, and would drag the limits along."""
        if len(self) < SETTLED:
            return False
        changes = self.shape_changes(own)
        if changes is not None and changes[:FIRST_READINGS].min(axis=0).max() > 1:
            return True
        rises = own.levels - np.median(self.levels[: FIRST_READINGS // 2], axis=0)
        return bool((rises > self.limits)[:, :BANDS].any())

    @cached_property
    def _shapes(self) -> FloatArray:
        return self.shapes.astype(np.float32)


def choose(baselines: Sequence[Baseline], own: Features) -> Baseline | None:
    """The baseline of a reading's speed and layout. Of several, the one that it is most like."""
    serving = [baseline for baseline in baselines if baseline.serves(own)]
    if len(serving) > 1:
        settled = [baseline for baseline in serving if baseline.is_normal]
        return min(settled or serving, key=lambda baseline: baseline.distance(own))
    return serving[0] if serving else None


def kept_with(
    baselines: Sequence[Baseline], new: Baseline, *, instead_of: Baseline | None
) -> tuple[Baseline, ...]:
    """All baselines, the latest used last. Past their bound, the least used one is dropped."""
    others = [baseline for baseline in baselines if baseline is not instead_of]
    if len(others) >= MOST_BASELINES:
        others.remove(min(others, key=lambda baseline: baseline.is_normal))
    return (*others, new)


def highest_scores(scores: Mapping[str, float], findings: Sequence[Finding]) -> dict[str, float]:
    """`scores`, raised to those of `findings`."""
    highest = dict(scores)
    for finding in findings:
        highest[finding.fault] = max(float(finding.score), highest.get(finding.fault, 0))
    return highest


def _rows(
    time: float, summary: Summary, own: Features
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray, FloatArray]:
    crests = summary.peak / np.maximum(summary.rms, 1e-30)
    return (
        np.array([time]),
        np.array([own.rpm or np.nan]),
        own.levels[None],
        own.shape[None],
        crests[None].astype(np.float32),
    )
