"""The support set: the enrolled examples as a whole, and the heads fitted on them."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress

import numpy as np

from faultshot.arrays import BoolArray, FloatArray
from faultshot.machine.description import MachineDescription
from faultshot.methods.views import View
from faultshot.model.conditions import Conditions, nearest_in_speed, numbered
from faultshot.model.examples import Example
from faultshot.model.fault_lines import LinePatterns
from faultshot.model.folds import Origins
from faultshot.model.frontend import Embedded, Frontend
from faultshot.model.head import Head, fit_head
from faultshot.model.likeness import State, states_of
from faultshot.model.resonances import Resonances
from faultshot.model.thresholds import THRESHOLDS, Thresholds

MOST_HEADS = 6
"""Heads that are kept. Recordings at many speeds can each need their own."""


@dataclass(frozen=True)
class Scope:
    """What a recording offers. A head fitted on just that is calibrated for it."""

    pooled: bool = True
    """Whether it is long enough for a clip."""
    band: float = 1
    lacking: frozenset[str] = frozenset()
    """Names of the views that it lacks."""
    left_out: frozenset[int] = frozenset()
    """The examples that would favour their label."""
    same_speed: bool = False
    """Whether it has the speed and load of all the other examples."""


@dataclass(frozen=True, eq=False)
class Fitted:
    """A head, and where it puts every example."""

    head: Head
    points: FloatArray
    """(examples, d)."""

    def distances(self, points: Sequence[FloatArray]) -> FloatArray:
        """(examples,): the head's distance to each, from the mean of a recording's points."""
        point = self.head.joined(points).mean(axis=0)
        halves: FloatArray = (self._squares + point @ point) / 2 - self.points @ point
        return np.maximum(halves, 0)

    @cached_property
    def _squares(self) -> FloatArray:
        return np.asarray(np.vecdot(self.points, self.points))


class SupportSet:
    """Examples that do not change. They are ordered by content, so their order decides nothing."""

    def __init__(
        self,
        frontend: Frontend,
        examples: Sequence[Example],
        healthy: Set[str],
        thresholds: Thresholds = THRESHOLDS,
    ) -> None:
        self.frontend, self.thresholds = frontend, thresholds
        # Excerpts are large, and no diagnosis needs them.
        ordered = [replace(e, excerpt=None) for e in sorted(examples, key=lambda e: e.digest)]
        self.examples = tuple(example for example in ordered if example.label)
        self.unlabelled = tuple(example for example in ordered if not example.label)
        self.labels = tuple(sorted({example.label for example in self.examples}))
        self.healthy = np.array([label in healthy for label in self.labels])
        """(labels,): whether each names a healthy state."""
        self.knows_healthy = bool(healthy)
        """Whether any label was named as healthy. Only then are the others known to be faults."""
        self.label_numbers = np.array([self.labels.index(e.label) for e in self.examples])
        """The number of each example's label."""
        self.conditions = Conditions(self.examples, self.label_numbers)
        self.patterns = LinePatterns.of(
            [e.signs.lines for e in self.examples], self.label_numbers, thresholds.lines
        )
        self._fitted: dict[Scope, Fitted] = {}

    def look(self, embedded: Embedded, band: float = 1) -> tuple[Scope, list[View]]:
        """What a recording offers, and its views."""
        pooled = len(embedded.clips) > 0
        views = self.frontend.views(embedded.clips if pooled else embedded.singles, band)
        lacking = frozenset(view.name for view in views if np.isnan(view.values[0, 0]))
        return Scope(pooled, band, lacking), views

    def fitted(self, scope: Scope) -> Fitted:
        """Fitted at the first use, which takes a fraction of a second."""
        self._fitted[scope] = self._fitted.pop(scope) if scope in self._fitted else self._fit(scope)
        if len(self._fitted) > MOST_HEADS:
            del self._fitted[next(iter(self._fitted))]
        return self._fitted[scope]

    def of(self, label: int, among: BoolArray | bool = True) -> list[Example]:
        """The examples of one label."""
        return list(compress(self.examples, ((self.label_numbers == label) & among).tolist()))

    def healthy_examples(self, rpm: float | None) -> list[Example]:
        """The healthy examples nearest to this speed, the loudest first."""
        healthy = [self.examples[n] for n in np.flatnonzero(self.healthy[self.label_numbers])]
        return sorted(nearest_in_speed(healthy, rpm), key=lambda e: -e.signs.levels[0])

    @cached_property
    def states(self) -> dict[Example, State]:
        return states_of(self.examples)

    @cached_property
    def resonances(self) -> Resonances:
        return Resonances([e.embedded for e in self.examples], self.frontend.layout.window)

    @cached_property
    def plain(self) -> BoolArray:
        """(labels,): whether most of its examples show neither impacts nor a firm finding."""
        marked = [e.signs.has_impacts or any(e.signs.findings.values()) for e in self.examples]
        mostly = 2 * np.bincount(self.label_numbers, marked) > np.bincount(self.label_numbers)
        return ~mostly & ~self.patterns.showing

    @cached_property
    def description(self) -> MachineDescription:
        """Each part of the machine's description on which the examples that state it agree."""
        agreed = {}
        for part in fields(MachineDescription):
            stated = {value for e in self.examples if (value := getattr(e.description, part.name))}
            if len(stated) == 1:
                agreed[part.name] = stated.pop()
        return MachineDescription(**agreed)

    @cached_property
    def prototypes(self) -> FloatArray:
        """Each label's mean embedding, (labels, channels, d)."""
        return np.stack(
            [self._means[self.label_numbers == n].mean(0) for n in range(len(self.labels))]
        )

    def _fit(self, scope: Scope) -> Fitted:
        used = [n for n in range(len(self.examples)) if n not in scope.left_out]
        embeddings = [self.examples[n].embedded for n in used]
        parts = [embedded.clips if scope.pooled else embedded.windows for embedded in embeddings]
        rows = np.repeat(used, [len(part) for part in parts])
        views = [
            view
            for view in self.frontend.views(np.concatenate(parts), scope.band)
            if view.name not in scope.lacking and np.isfinite(view.values[:, 0]).any()
        ]
        conditions = numbered(self.conditions.numbers[rows].tolist())
        specimens = numbered([self.examples[n].specimen for n in rows])
        origins = Origins(
            self.label_numbers[rows], rows, conditions, specimens, self.conditions.rpms[rows]
        )
        head = fit_head(views, origins, same_speed=scope.same_speed, thresholds=self.thresholds)
        return Fitted(head, head.joined(head.place(self.frontend.views(self._means, scope.band))))

    @cached_property
    def _means(self) -> FloatArray:
        return np.stack([e.embedded.clips.mean(axis=0) for e in self.examples])
