"""Ranking the labels for one block, however patchy their examples are.

Two questions are asked apart. Does the recording repeat an example? If not, which label is nearest
on the conditions that the labels share?
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from faultshot.arrays import BoolArray, FloatArray
from faultshot.indications import Fact
from faultshot.methods.views import View
from faultshot.model.conditions import SAME_LOAD
from faultshot.model.head import Scores
from faultshot.model.judgement import by_views
from faultshot.model.likeness import Likeness
from faultshot.model.novelty import FAMILIAR, novelty
from faultshot.model.observation import Observation
from faultshot.model.support import Scope, SupportSet


@dataclass(frozen=True, eq=False)
class Ranking:
    """What the examples say about one block, before fault lines and guards."""

    scores: Scores
    unmatched: Fact | None
    """Where the nearest label is given only to a repeat of its examples, that this is none."""
    compared: BoolArray
    """(examples,): those that the head was fitted on."""
    distances: FloatArray
    """(examples,): the head's distance to each."""


def rank(support: SupportSet, observation: Observation, likeness: Likeness) -> Ranking:
    """A label that would win by its speed alone, or for lack of rivals, needs a repeat."""
    use = support.conditions.fair_use(observation.condition, observation.rpm)
    scope, views = support.look(observation.embedded, observation.band)
    by_head = partial(_by_head, support, observation, likeness, scope, views)
    ranking = by_head(use.compared)
    if not use.compared.all() and likeness.change(support.examples) <= 1:
        whole = by_head(np.ones_like(use.compared))
        if likeness.change(support.of(whole.scores.best)) <= 1:
            return _unless_contradicted(support, whole, ranking)

    favoured = use.favoured | (len(support.labels) == 1)
    odds, best = ranking.scores.probabilities.copy(), ranking.scores.best
    # A favoured label that is not repeated leaves its share to the others.
    for label in np.flatnonzero(favoured).tolist():
        if (change := likeness.change(support.of(label))) > 1:
            odds[label] /= (1 + change**4) ** 2
    scores = replace(ranking.scores, probabilities=odds / odds.sum())
    needs_repeat = favoured[best] or _lacks_rivals(support, observation, best)
    if needs_repeat and (change := likeness.change(support.of(best))) > 1:
        scores = replace(scores, novelty=max(scores.novelty, novelty(change)))
        return replace(ranking, scores=scores, unmatched=_unmatched(support, observation, best))
    return replace(ranking, scores=scores)


def _unmatched(support: SupportSet, observation: Observation, label: int) -> Fact:
    rpm, name = observation.rpm, support.labels[label]
    if rpm and not support.of(label, support.conditions.at(observation.condition, rpm)):
        return Fact("speed not enrolled", {"label": name, "rpm": rpm})
    return Fact("no repeat", {"label": name})


def _unless_contradicted(support: SupportSet, repeat: Ranking, fair: Ranking) -> Ranking:
    """More examples of one label may cast doubt on another's verdict, but never take it over."""
    sure = by_views(fair.scores, support).status == "diagnosed"
    if not sure or fair.scores.best == repeat.scores.best:
        return repeat
    both = (repeat.scores.probabilities + fair.scores.probabilities) / 2
    return replace(repeat, scores=replace(repeat.scores, probabilities=both))


def _lacks_rivals(support: SupportSet, observation: Observation, label: int) -> bool:
    """True if this healthy-looking label was recorded at the same speed, and few others look so.

    The head's limit allows for a change of speed, and a new fault can hide in that allowance.
    """
    here = support.conditions.at(observation.condition, observation.rpm, SAME_LOAD)
    lone = (
        support.plain[label] and support.plain.sum() <= support.thresholds.verdict.most_lone_labels
    )
    return bool(lone and support.of(label, here))


def _by_head(
    support: SupportSet,
    observation: Observation,
    likeness: Likeness,
    scope: Scope,
    views: Sequence[View],
    compared: BoolArray,
) -> Ranking:
    left_out = frozenset(np.flatnonzero(~compared).tolist())
    same_speed = bool(
        support.conditions.at(observation.condition, observation.rpm, SAME_LOAD)[compared].all()
    )
    fitted = support.fitted(replace(scope, left_out=left_out, same_speed=same_speed))
    points = fitted.head.place(views)
    speed = support.conditions.novelty_of(observation.condition, observation.rpm, compared)
    scores = fitted.head.score(points, speed if views[0].is_curve else None)
    is_novel = speed.enrolled and scores.novelty >= FAMILIAR
    if is_novel and likeness.change(support.of(scores.best)) <= 1:
        # The narrow limit is a guess where an example has one window. A repeat shows it wrong.
        scores = fitted.head.score(points)
    return Ranking(scores, None, compared, fitted.distances(points))
