"""Which labels have examples at which speeds and loads, and which of them compare fairly.

A change of speed moves a spectrum as far as a fault does. A label that alone has examples at a
recording's speed would win by that, whatever the machine's state. So labels are compared on the
conditions that they share, and the other examples count only for a recording that repeats them.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from faultshot.arrays import BoolArray, IntArray
from faultshot.model.examples import Example
from faultshot.recordings import label_key

SAME_SPEED = 0.05
"""Where no condition is named, speeds within this share of each other are one condition."""
SAME_LOAD = 0.01
"""An induction motor slips by more than this share between two loads: 1.4% a step on cwru."""


@dataclass(frozen=True, eq=False)
class FairUse:
    """How the examples may be used for one recording."""

    compared: BoolArray
    """(examples,): those on which the labels compare fairly. Every label keeps one at least."""
    favoured: BoolArray
    """(labels,): those that have this condition while at least half of the labels lack it."""


@dataclass(frozen=True)
class NewSpeed:
    """Where a recording's speed lies. The default is a labelled speed, or none that is known."""

    beyond: float | None = None
    """How far outside the labelled speeds, as the logarithm of a ratio. It is 0 between them."""
    far: bool = False
    """Whether it lies outside them by twice their range, and 10% more."""
    enrolled: bool = False
    """Whether all examples have this very speed and load."""


class Conditions:
    """The grid of labels and conditions."""

    def __init__(self, examples: Sequence[Example], label_numbers: IntArray) -> None:
        self._examples, self._label_numbers = examples, label_numbers
        steps = speed_steps([e.rpm for e in examples])
        self.numbers = numbered([e.condition or s for e, s in zip(examples, steps, strict=True)])
        """(examples,): the condition of each, by its name or else by its speed."""
        self._grid = np.zeros((label_numbers.max() + 1, self.numbers.max() + 1), bool)
        self._grid[label_numbers, self.numbers] = True
        labels = self._grid.sum(axis=0)
        # A condition is an extra of a label if it has at most half the labels of that label's best.
        self._extra = 2 * labels[self.numbers] <= (self._grid * labels).max(axis=1)[label_numbers]
        self._names = np.array([label_key(e.condition or "") for e in examples], object)
        self.rpms = np.array([e.rpm or np.nan for e in examples])

    def fair_use(self, condition: str | None, rpm: float | None) -> FairUse:
        near = (self.numbers[:, None] == self.numbers[self.at(condition, rpm)]).any(axis=1)
        having = self._labels(near)
        # A label with no known speed may have this one.
        lacking = ~having & self._labels(np.isfinite(self.rpms))
        compared = ~self._extra & ~(near & lacking.any())
        compared |= ~self._extra & ~self._labels(compared)[self._label_numbers]
        few = having & (lacking.sum() >= having.sum())
        return FairUse(compared, few | self._labels(near & self._extra))

    def at(self, condition: str | None, rpm: float | None, within: float = SAME_SPEED) -> BoolArray:
        """(examples,): those at this speed or, where a speed is not known, of this name."""
        named = self._names == (label_key(condition) if condition else None)
        if not rpm:
            return np.asarray(named)
        is_near = np.abs(rpm / self.rpms - 1) <= within
        return np.asarray(np.where(np.isnan(self.rpms), named, is_near))

    def novelty_of(self, condition: str | None, rpm: float | None, among: BoolArray) -> NewSpeed:
        """How new a recording's speed is to these examples."""
        speeds = self.speeds(among)
        if self.at(condition, rpm, SAME_LOAD)[among].all():
            # Where conditions have names, one speed may have several loads.
            names = {e.condition for e in compress(self._examples, among)} - {None}
            return NewSpeed(enrolled=all(same_name(condition, name) for name in names))
        # At a labelled speed it is the load that may be new, and the speed says nothing about that.
        if not (rpm and speeds) or self.at(condition, rpm)[among].any():
            return NewSpeed()
        beyond = outside(rpm, *speeds)
        return NewSpeed(beyond, far=beyond > 0.1 + 2 * math.log(speeds[1] / speeds[0]))

    def speeds(self, among: BoolArray | bool = True) -> tuple[float, float] | None:
        """The lowest and the highest rpm of these examples."""
        known = self.rpms[among & np.isfinite(self.rpms)]
        return (float(known.min()), float(known.max())) if len(known) else None

    def _labels(self, examples: BoolArray) -> BoolArray:
        """(labels,): whether the label has one of these examples."""
        return np.bincount(self._label_numbers[examples], minlength=len(self._grid)) > 0


def same_speed(rpm: float | None, other: float | None, within: float = SAME_SPEED) -> bool:
    return bool(rpm and other and abs(rpm / other - 1) <= within)


def same_name(condition: str | None, other: str | None) -> bool:
    return bool(condition and other and label_key(condition) == label_key(other))


def speed_steps(speeds: Sequence[float | None], within: float = SAME_SPEED) -> list[float | None]:
    """For each speed, the lowest of those that count as one condition with it."""
    steps: dict[float | None, float] = {}
    first = 0.0
    for rpm in sorted(filter(None, speeds)):
        steps[rpm] = first = first if same_speed(rpm, first, within) else rpm
    return [steps.get(rpm) for rpm in speeds]


def nearest_in_speed(examples: Sequence[Example], rpm: float | None) -> list[Example]:
    """Those whose speed is nearest to `rpm`, or all where that is not known."""
    gaps = [abs(math.log(e.rpm / rpm)) if e.rpm and rpm else math.inf for e in examples]
    widest = min(gaps, default=0) + SAME_SPEED
    return [e for e, gap in zip(examples, gaps, strict=True) if gap <= widest]


def numbered(keys: Sequence[Hashable]) -> IntArray:
    """The same number for equal keys."""
    return np.unique([str(key) for key in keys], return_inverse=True)[1]


def outside(rpm: float, low: float, high: float) -> float:
    """How far `rpm` lies outside a range, as the logarithm of a ratio."""
    return max(0, math.log(low / rpm), math.log(rpm / high))
