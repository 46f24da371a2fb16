"""The support set: the enrolled examples as a whole, and the heads fitted on them."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from faultshot.arrays import BoolArray, FloatArray
from faultshot.machine.description import MachineDescription
from faultshot.methods.views import View
from faultshot.model.conditions import SAME_LOAD, Conditions, nearest_in_speed, numbered
from faultshot.model.examples import Example
from faultshot.model.fault_lines import LinePatterns
from faultshot.model.fingerprint import Fingerprint
from faultshot.model.folds import Origins
from faultshot.model.frontend import Embedded, Frontend
from faultshot.model.head import Head, fit_head

LEAST_CHANGE = 0.6
"""A recording repeats an example if its fine detail is within this many dB RMS. On phm2009, 95% of
repeats lie within 0.52 and every fault beyond 0.7; on hit, cwru and uestc faults lie beyond 2.7."""
CHANGE_SPREADS = (1.5, 3)
"""Where a label's examples of one condition differ more, its limit is the first number times their
difference, up to the second times `LEAST_CHANGE`, which still catches those bearing faults."""
MOST_RISES = (9, 11)
"""Nor may a tone or an envelope line rise by more dB. Repeats on five rigs reach 8 and 10."""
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


@dataclass(frozen=True, eq=False)
class Fitted:
    """A head, and where it puts every example."""

    head: Head
    points: FloatArray
    """(examples, d)."""


class SupportSet:
    """Examples that do not change. They are ordered by content, so their order decides nothing."""

    def __init__(self, frontend: Frontend, examples: Sequence[Example], sound: Set[str]) -> None:
        self.frontend = frontend
        # Excerpts are large, and no diagnosis needs them.
        ordered = [replace(e, excerpt=None) for e in sorted(examples, key=lambda e: e.digest)]
        self.examples = tuple(example for example in ordered if example.label)
        self.unlabelled = tuple(example for example in ordered if not example.label)
        self.labels = tuple(sorted({example.label for example in self.examples}))
        self.sound = np.array([label in sound for label in self.labels])
        """(labels,): whether each names a sound state. No verdict depends on this."""
        self.owners = np.array([self.labels.index(e.label) for e in self.examples])
        """The number of each example's label."""
        self.conditions = Conditions(self.examples, self.owners)
        self.patterns = LinePatterns.of([e.signs.lines for e in self.examples], self.owners)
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
        return [self.examples[n] for n in np.flatnonzero((self.owners == label) & among)]

    def sound_examples(self, rpm: float | None) -> list[Example]:
        """The sound examples nearest to this speed, the loudest first."""
        sound = [self.examples[n] for n in np.flatnonzero(self.sound[self.owners])]
        return sorted(nearest_in_speed(sound, rpm), key=lambda e: -e.signs.levels[0])

    def changes(self, fingerprint: Fingerprint, band: float) -> FloatArray:
        """(labels,): the change from the label's nearest example, as a multiple of its limit.

        Up to 1, the recording repeats that example. It is NaN where that cannot be told.
        """
        changes = np.full(len(self.labels), np.nan)
        for example, label in zip(self.examples, self.owners, strict=True):
            if fingerprint.is_known and example.fingerprint.is_known:
                change = fingerprint.change(example.fingerprint, band) / self._change_limits[label]
                rises = np.divide(fingerprint.rise(example.fingerprint, band), MOST_RISES)
                changes[label] = np.fmin(changes[label], max(change, *rises))
        return changes

    def machine_similarity(self, fingerprint: Fingerprint, band: float) -> float:
        """From -1 to 1, to the nearest example. It is 1 where that cannot be told."""
        known = [e.fingerprint for e in self.examples if e.fingerprint.is_known]
        each = (fingerprint.machine_similarity(own, band) for own in known)
        return max(each, default=1) if fingerprint.is_known else 1

    @cached_property
    def plain(self) -> BoolArray:
        """(labels,): whether most of its examples show neither impacts nor a firm finding."""
        marked = [e.signs.has_impacts or any(e.signs.findings.values()) for e in self.examples]
        mostly = 2 * np.bincount(self.owners, marked) > np.bincount(self.owners)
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
        return np.stack([self._means[self.owners == n].mean(0) for n in range(len(self.labels))])

    def _fit(self, scope: Scope) -> Fitted:
        used = [n for n in range(len(self.examples)) if n not in scope.left_out]
        embeddings = [self.examples[n].embedded for n in used]
        parts = [own.clips if scope.pooled else own.windows for own in embeddings]
        rows = np.repeat(used, [len(part) for part in parts])
        views = [
            view
            for view in self.frontend.views(np.concatenate(parts), scope.band)
            if view.name not in scope.lacking and np.isfinite(view.values[:, 0]).any()
        ]
        conditions = numbered(self.conditions.numbers[rows].tolist())
        specimens = numbered([self.examples[n].specimen for n in rows])
        head = fit_head(views, Origins(self.owners[rows], rows, conditions, specimens))
        return Fitted(head, head.joined(head.place(self.frontend.views(self._means, scope.band))))

    @cached_property
    def _means(self) -> FloatArray:
        return np.stack([e.embedded.clips.mean(axis=0) for e in self.examples])

    @cached_property
    def _change_limits(self) -> FloatArray:
        """(labels,): in dB, from how far examples of the same speed and load lie apart."""
        apart: list[list[float]] = [[0] for _ in self.labels]
        known = np.array([e.fingerprint.is_known for e in self.examples])
        names = numbered([e.condition for e in self.examples])
        for n in np.flatnonzero(known):
            own, label = self.examples[n], self.owners[n]
            alike = self.conditions.at(own.condition, own.rpm, SAME_LOAD) & (names == names[n])
            others = [e.fingerprint for e in self.of(label, alike & known) if e is not own]
            if others:
                apart[label].append(min(map(own.fingerprint.change, others)))
        times, most = CHANGE_SPREADS
        usual = np.array([np.quantile(own, 0.75) for own in apart])
        return np.clip(times * usual, LEAST_CHANGE, most * LEAST_CHANGE)
