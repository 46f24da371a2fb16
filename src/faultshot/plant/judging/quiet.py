"""Stretches of overall values in which nothing is wrong, judged as arrays.

While a point has no sign of a fault, a reading within its limits changes nothing unless a
baseline is due. So those readings are held against the limits all at once, and only the ones that a
baseline takes are handled singly. The result is that of `judge`, one reading after another.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse, takewhile
from typing import NamedTuple

import numpy as np

from faultshot.analysis.values import ValueRows, Values
from faultshot.comparison import Features
from faultshot.comparison.kinds import blank_features
from faultshot.grading import steps_of
from faultshot.indications import Detection
from faultshot.physics.values import is_still
from faultshot.plant.judging.alarms import AlarmState
from faultshot.plant.judging.baseline import Baseline
from faultshot.plant.judging.gauges import temperature_due
from faultshot.plant.judging.levels import Level
from faultshot.plant.judging.reading import Reading
from faultshot.plant.judging.rules import Rules
from faultshot.plant.judging.state import PointState
from faultshot.plant.judging.values import HeldValues

_AHEAD = 128
"""The readings of one condition that are held against its limits at once."""
_NOT_QUIET, _STANDING = -2, -1
"""Any other verdict has a bit for each gauge whose baseline is offered the reading."""


class Stretch(NamedTuple):
    state: PointState
    """After its last reading."""
    levels: list[tuple[Level, ...] | None]
    """For each reading, None where the machine stands. Those with equal limits share one tuple,
    which has the values of the first of them."""


def pass_quiet(
    state: PointState, rows: ValueRows, times: Sequence[float], start: int, stop: int, rules: Rules
) -> Stretch:
    """Judge the readings from `start` on, until `stop` or the first that needs `judge`."""
    if state.alarm_state != AlarmState():  # Only a stop leaves a sign as it is.
        stops = takewhile(lambda n: _stands(rows[n]), range(start, stop))
        return Stretch(state, [None for _ in stops])
    return _Pass(state, rows, times, rules).run(start, stop)


@dataclass
class _Group:
    """The readings with the same gauges, speed and load, for as long as no baseline changes."""

    held: HeldValues
    verdicts: dict[int, int] = field(default_factory=dict)
    levels: tuple[Level, ...] | None = None

    @property
    def blanks(self) -> tuple[Features, ...]:
        return blank_features(self.held.values.gauges, *self.held.values.condition)


@dataclass
class _Pass:
    state: PointState
    rows: ValueRows
    times: Sequence[float]
    rules: Rules
    groups: dict[int, _Group] = field(default_factory=dict)
    dues: dict[Baseline, float] = field(default_factory=dict)
    """From when each takes its next reading."""

    def run(self, start: int, stop: int) -> Stretch:
        before = last_time = self.state.latest.get("values", (-math.inf, 0))[0]
        levels: list[tuple[Level, ...] | None] = []
        repeats = self.state.repeats
        for index in range(start, stop):
            group, time = self._group(index), self.times[index]
            verdict = group.verdicts[index]
            if verdict == _STANDING:
                levels.append(None)
                continue
            sizes = tuple(filterfalse(math.isnan, self.rows.sizes[index].tolist()))
            repeated = repeats.after(sizes, time, self.rules)
            if verdict == _NOT_QUIET or time <= last_time or repeated.is_frozen(self.rules):
                break
            group.levels = group.levels or self._held(group, index).levels
            levels.append(group.levels)
            self._offer(group, index, verdict)
            last_time, repeats = time, repeated
        if last_time == before:
            return Stretch(self.state, levels)
        latest = {**self.state.latest, "values": (last_time, 1)}
        return Stretch(replace(self.state, time=last_time, latest=latest, repeats=repeats), levels)

    def _group(self, index: int) -> _Group:
        """That of a reading, with the reading's verdict in it."""
        number = self.rows.groups[index]
        if not (group := self.groups.get(number)):
            held = HeldValues.of(self.rows[index], self.state, self.rules)
            group = self.groups[number] = _Group(held)
        if index not in group.verdicts:
            ahead = self.rows.alike(index, _AHEAD)
            verdicts = _verdicts(group.held, self.rows.sizes_of(ahead))
            group.verdicts = dict(zip(ahead.tolist(), verdicts, strict=True))
        return group

    def _held(self, group: _Group, index: int) -> HeldValues:
        values = self.rows[index]
        if values == group.held.values:
            return group.held
        return replace(group.held, values=values)

    def _offer(self, group: _Group, index: int, verdict: int) -> None:
        """Learn the reading, if one of its baselines is due."""
        for column, usual in enumerate(group.held.usuals):
            if not ((one := usual.baseline) and verdict >> column & 1):
                continue
            if one not in self.dues:
                is_temperature = group.held.values.gauges[column].is_temperature
                due_time = temperature_due if is_temperature else Baseline.due_time
                self.dues[one] = due_time(one, self.rules)
            if self.times[index] >= self.dues[one]:
                self._learn(self._held(group, index), index)
                return

    def _learn(self, held: HeldValues, index: int) -> None:
        reading = Reading("", self.times[index], None, Detection(), kind="values")
        baselines = held.learned(self.state.value_baselines, reading, faulty=False)
        changed = [one.reference for one in {*baselines} ^ {*self.state.value_baselines}]
        self.state = replace(self.state, value_baselines=baselines)
        self.groups = {
            number: group
            for number, group in self.groups.items()
            if not any(one.has_condition_of(f) for one in changed for f in group.blanks)
        }


def _stands(values: Values) -> bool:
    if values.running is None:
        return bool(is_still(values, np.array(values.sizes)))
    return not values.running


def _verdicts(held: HeldValues, sizes: np.ndarray) -> list[int]:
    """Those of (readings, gauges) at the speed and load of `held`."""
    values, limits = held.values, held.rules.limits
    if values.running is False:
        return [_STANDING] * len(sizes)
    still = is_still(values, sizes)
    stands, may_stand = held.rest(sizes)
    fixed = [min(steps_of(one, limits)) if one else math.inf for one in held.fixed]
    rises = [
        min(usual.limit, *steps) if steps else math.inf
        for usual, steps in zip(held.usuals, held.rise_steps, strict=True)
    ]
    learned = held.is_learned(sizes)
    is_settled = np.array(
        [bool((b := usual.baseline) and not (b.faulty or b.before_repair)) for usual in held.usuals]
    )
    is_within = (sizes < fixed) & (held.rises(sizes) < rises) & (is_settled | ~learned)
    is_quiet = is_within.all(axis=1) & ~(still | may_stand) & held.is_unchanged
    if len(values.gauges) > 62:  # Their bits would not fit.
        is_quiet[:] = False
    verdicts = np.where(is_quiet, learned @ (1 << np.arange(len(values.gauges))), _NOT_QUIET)
    verdicts[stands | (still & (not values.running))] = _STANDING
    return list(verdicts.tolist())
