"""The enrolled examples as a whole, and the heads fitted on them."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faultshot.arrays import FloatArray, IntArray
from faultshot.labels import is_healthy
from faultshot.methods.views import View
from faultshot.model.examples import Example, same_speed, speed_steps
from faultshot.model.folds import Origins
from faultshot.model.frontend import Embedded, Frontend
from faultshot.model.head import Head, fit_head
from faultshot.model.kinship import Kin
from faultshot.model.limits import novelty
from faultshot.model.patterns import Patterns

VERY_SPEED = 0.01
"""An induction motor slips by more between two loads, so within this share the load is alike."""
REACH = 0.13
"""The share of its own windows' likeness that a state may lose at the very same speed."""


@dataclass(frozen=True)
class Scope:
    """What a recording offers. A head fitted on just that is calibrated for it."""

    pooled: bool = True
    """Whether it is long enough for a clip."""
    band: float = 1
    lacking: frozenset[str] = frozenset()
    """Names of the views that it lacks."""


@dataclass(frozen=True, eq=False)
class Fitted:
    """A head, and where it puts the examples."""

    head: Head
    points: FloatArray
    """(examples, d)."""
    scatter: FloatArray
    """(examples,): the distance at which another row of the same recording would lie."""
    kin: Kin | None


class SupportSet:
    """Examples that do not change. Their order is by content, so it decides nothing."""

    def __init__(self, frontend: Frontend, examples: Sequence[Example]) -> None:
        self.frontend = frontend
        ordered = sorted(examples, key=lambda e: (e.label, e.digest))
        self.examples = tuple(example for example in ordered if example.label)
        self.unlabelled = tuple(example for example in ordered if not example.label)
        self.labels = tuple(sorted({example.label for example in self.examples}))
        self.owners = np.array([self.labels.index(e.label) for e in self.examples])
        """The number of each example's label."""
        self._fitted: dict[Scope, Fitted] = {}

    def look(self, embedded: Embedded, band: float = 1) -> tuple[Fitted, list[View]]:
        """The head that suits a recording, and the recording's views."""
        pooled = len(embedded.clips) > 0
        views = self.frontend.views(embedded.clips if pooled else embedded.singles, band)
        lacking = frozenset(view.name for view in views if np.isnan(view.values[0, 0]))
        return self.fitted(Scope(pooled, band, lacking)), views

    def fitted(self, scope: Scope) -> Fitted:
        """Fitted at the first use, which takes a fraction of a second."""
        if scope not in self._fitted:
            parts = [
                e.embedded.clips if scope.pooled or self.frontend.clip == 1 else e.embedded.singles
                for e in self.examples
            ]
            rows = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
            views = [
                view
                for view in self.frontend.views(np.concatenate(parts), scope.band)
                if view.name not in scope.lacking and np.isfinite(view.values[:, 0]).any()
            ]
            specimens = _numbered([e.specimen for e in self.examples])
            head = fit_head(
                views, Origins(self.owners[rows], rows, self._conditions()[rows], specimens[rows])
            )
            means = self.frontend.views(self._means, scope.band)
            kin = Kin.of(means, self.owners, views, self.owners[rows], len(self.frontend.channels))
            points = head.joined(head.place(means))
            self._fitted[scope] = Fitted(head, points, head.scatter(views, means, rows), kin)
        return self._fitted[scope]

    @cached_property
    def prototypes(self) -> FloatArray:
        """Each label's mean embedding, (labels, channels, d)."""
        return np.stack([self._means[self.owners == n].mean(0) for n in range(len(self.labels))])

    @cached_property
    def patterns(self) -> Patterns:
        return Patterns.of([e.lines for e in self.examples], self.owners)

    def of(self, label: int) -> list[Example]:
        """The examples of one label."""
        return [e for e in self.examples if e.label == self.labels[label]]

    def confounded(self, label: int, rpm: float | None) -> list[str]:
        """If the label has this speed, the labels that share no speed with it at all."""
        has_speed = any(same_speed(rpm, e.rpm) for e in self.of(label))
        return self._apart[label] if has_speed else []

    @cached_property
    def _apart(self) -> list[list[str]]:
        """For each label, those that share no speed with it."""
        timed = [e for e in self.examples if e.rpm]
        apart = []
        for label in range(len(self.labels)):
            own = [e.rpm for e in self.of(label)]
            met = {e.label for e in timed if any(same_speed(e.rpm, speed) for speed in own)}
            apart.append(sorted({e.label for e in timed} - met))
        return apart

    def strangeness(
        self, fitted: Fitted, points: Sequence[FloatArray], label: int, rpm: float | None
    ) -> float:
        """Novelty against the label's own examples of this very speed; 0 where that does not apply.

        A label's limit allows for a change of speed, and a fault can hide in that allowance. It
        matters for the healthy label, and where a label may win only by having this speed.
        """
        alike = [n for n, e in enumerate(self.examples) if same_speed(rpm, e.rpm, VERY_SPEED)]
        own = [n for n in alike if self.owners[n] == label and np.isfinite(fitted.scatter[n])]
        if not own or not (is_healthy(self.labels[label]) or self.confounded(label, rpm)):
            return 0
        rows = fitted.head.joined(points)
        distance = min(np.square(rows - fitted.points[n]).sum(axis=1).mean() / 2 for n in own)
        scatter = float(np.mean(fitted.scatter[own]))
        return novelty(distance / (scatter + REACH * (1 - scatter)))

    @cached_property
    def speeds(self) -> tuple[float, float] | None:
        """The lowest and the highest labelled rpm."""
        known = [e.rpm for e in self.examples if e.rpm]
        return (min(known), max(known)) if known else None

    def beyond(self, rpm: float | None) -> float:
        """How far `rpm` lies outside the labelled speeds, as the logarithm of a ratio."""
        if not (rpm and self.speeds):
            return 0
        return max(0, math.log(self.speeds[0] / rpm), math.log(rpm / self.speeds[1]))

    def is_far(self, rpm: float | None) -> bool:
        """Whether `rpm` lies much further from the labelled speeds than they do from each other."""
        span = math.log(self.speeds[1] / self.speeds[0]) if self.speeds else 0
        return self.beyond(rpm) > 0.1 + 2 * span

    def healthy(self, rpm: float | None) -> Example | None:
        """The healthy example nearest in speed or, where that says nothing, the loudest."""
        return min(
            (e for e in self.examples if is_healthy(e.label)),
            key=lambda e: (
                abs(math.log(e.rpm / rpm)) // 0.05 if e.rpm and rpm else 99,
                -e.levels[0],
            ),
            default=None,
        )

    @cached_property
    def _means(self) -> FloatArray:
        return np.stack([e.embedded.clips.mean(axis=0) for e in self.examples])

    def _conditions(self) -> IntArray:
        steps = speed_steps([e.rpm for e in self.examples])
        return _numbered([e.condition or s for e, s in zip(self.examples, steps, strict=True)])


def _numbered(keys: Sequence[Hashable]) -> IntArray:
    return np.unique([str(key) for key in keys], return_inverse=True)[1]
