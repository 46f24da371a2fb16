"""The one head that serves every method: from views to distances, probabilities and novelty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.methods.views import NEAREST, View
from faultshot.model.conditions import NewSpeed
from faultshot.model.folds import Origins, strict_folds, weak_folds
from faultshot.model.novelty import HeldOut, Limits, embedding_limits, tried_limits, untried_limits
from faultshot.model.space import Space, fit_space
from faultshot.model.thresholds import THRESHOLDS, MetricThresholds, Thresholds
from faultshot.model.view_weights import fit_weights, softmax


@dataclass(frozen=True, eq=False)
class Scores:
    """What the views say about a recording."""

    probabilities: FloatArray
    """(labels,)."""
    novelty: float

    @property
    def best(self) -> int:
        """The likeliest label."""
        return int(self.probabilities.argmax())


@dataclass(frozen=True, eq=False)
class Head:
    """Fitted on the enrolled rows alone, with no random numbers."""

    spaces: Mapping[str, Space]
    weights: FloatArray
    """For each space."""
    far_weights: FloatArray
    """For a speed much further from the labelled ones than they are from each other."""
    limits: Limits
    far_limits: Limits
    enrolled_limits: Limits
    """For the one speed and load of all examples. A change of those explains nothing there."""
    caution: float
    """The share of the weights that is lost at a novelty of 1."""
    far_caution: float

    def score(self, points: Sequence[FloatArray], speed: NewSpeed | None = None) -> Scores:
        """Pool the rows of one recording, by the mean of their distances."""
        far, beyond = (speed.far, speed.beyond) if speed else (False, None)
        each = self.distances(points).mean(axis=0)
        weights = self.far_weights if far else self.weights
        fused = each @ weights / weights.sum()
        limits = self.far_limits if far else self.limits
        if speed and speed.enrolled:
            limits = self.enrolled_limits
        novelty = limits.novelty(each, int(fused.argmin()), beyond)
        sharpness = weights.sum() * (1 - (self.far_caution if far else self.caution) * novelty)
        return Scores(softmax(-sharpness * np.log(fused + NEAREST)), novelty)

    def place(self, views: Sequence[View]) -> list[FloatArray]:
        """The rows' points in each space."""
        values = {view.name: view.values for view in views}
        return [space.place(values[name]) for name, space in self.spaces.items()]

    def distances(self, points: Sequence[FloatArray]) -> FloatArray:
        """(n, labels, views): from each row to each label."""
        return _distances(self.spaces, points)

    def joined(self, points: Sequence[FloatArray]) -> FloatArray:
        """(n, d), such that half the squared distance between two rows is the head's distance."""
        shares = np.sqrt(self.weights / self.weights.sum(), dtype=np.float32)
        whole: FloatArray = np.concatenate(points, axis=-1)
        whole *= shares.repeat([part.shape[-1] for part in points])
        whole[np.isnan(whole)] = 0
        return whole


def fit_head(
    views: Sequence[View],
    origins: Origins,
    *,
    same_speed: bool = False,
    thresholds: Thresholds = THRESHOLDS,
) -> Head:
    """Fit on all rows, and learn from held-out ones how far the result can be believed.

    `same_speed` is for recordings at the one speed that all rows have.
    """
    prior = np.array([view.weight for view in views], float)
    strict = strict_folds(origins)
    metric, odds, novelty = thresholds.metric, thresholds.odds, thresholds.novelty
    folds = strict or weak_folds(origins)
    trials = [_trial(views, origins, fold, same_speed, metric) for fold in folds]
    weights, held = prior, None
    if trials:
        distances, candidates, rows, beyond = (
            np.concatenate(part) for part in zip(*trials, strict=True)
        )
        labels, recordings = origins.labels[rows], origins.recordings[rows]
        # Across conditions a recording's windows all err alike, so together they count once.
        row_weights = 1 / np.bincount(recordings)[recordings] if strict else np.ones(len(rows))
        weights = fit_weights(
            distances,
            candidates=candidates,
            labels=labels,
            row_weights=row_weights,
            prior=prior,
            strict=bool(strict),
            thresholds=odds,
        )
        if not strict or views[0].is_calibrated:
            # Success within a condition, or on rows that a network was trained on, says nothing
            # about the next condition. Failure does.
            weights *= min(1, prior.sum() / weights.sum())
        held = HeldOut(labels, distances[np.arange(len(rows)), labels], row_weights, beyond)
    everything = np.ones(len(origins.labels), bool)
    groups = origins.group_counts(everything)
    by_cosine = _by_cosine(views[0], origins)
    if not by_cosine:
        limits = far = embedding_limits(len(groups), held, novelty)
    elif views[0].is_calibrated:
        limits = far = untried_limits(
            weights, len(groups), held, thresholds=novelty, share=novelty.calibrated_share
        )
    elif strict and held:
        limits = tried_limits(prior, groups, held, novelty)
        far = untried_limits(prior, len(groups), thresholds=novelty)
    else:
        limits = far = untried_limits(weights, len(groups), held, thresholds=novelty)
    enrolled = limits
    if views[0].is_curve and not strict:
        share = novelty.enrolled_share
        enrolled = untried_limits(weights, len(groups), held, thresholds=novelty, share=share)
    spaces = _fit_spaces(views, origins, everything, same_speed, metric)
    far_weights = prior * min(1, weights.sum() / prior.sum())
    caution = far_caution = 0 if by_cosine else odds.embedding_caution
    if views[0].is_curve and strict:
        weights, caution = odds.tried_sharpness * weights, odds.tried_caution
    return Head(spaces, weights, far_weights, limits, far, enrolled, caution, far_caution)


def _by_cosine(view: View, origins: Origins) -> bool:
    """At another speed an embedding shrinks towards the centre, but keeps its direction.

    A lone label lies at the centre, so it has no direction.
    """
    return view.is_curve or (view.is_calibrated and bool(origins.labels.max() > 0))


def _fit_spaces(
    views: Sequence[View],
    origins: Origins,
    rows: BoolArray,
    same_speed: bool,
    metric: MetricThresholds,
) -> dict[str, Space]:
    spaces = {}
    for view in views:
        usable = rows & np.isfinite(view.values[:, 0])
        spaces[view.name] = fit_space(
            view.values[usable],
            origins.labels[usable],
            origins.groups[usable],
            label_count=origins.labels.max() + 1,
            is_curve=view.is_curve,
            on_sphere=_by_cosine(view, origins),
            same_speed=same_speed,
            thresholds=metric,
        )
    return spaces


def _distances(spaces: Mapping[str, Space], points: Sequence[FloatArray]) -> FloatArray:
    """(n, labels, views). Where a row or a label lacks a view, the mean of the others stands in.

    A label with no row in any view is at 1, the distance of unrelated signals.
    """
    each = np.array(list(map(Space.distances, spaces.values(), points))).transpose(1, 2, 0)
    known = np.isfinite(each)
    if known.all():
        return each
    counts = known.sum(axis=-1, keepdims=True)
    others = np.where(known, each, 0).sum(axis=-1, keepdims=True) / np.maximum(counts, 1)
    return np.where(known, each, np.where(counts > 0, others, 1))


def _trial(
    views: Sequence[View],
    origins: Origins,
    fold: BoolArray,
    same_speed: bool,
    metric: MetricThresholds,
) -> tuple[FloatArray, BoolArray, IntArray, FloatArray]:
    """The distances of a fold's rows from the rest, the labels on offer, those rows, and how far
    their speeds lie outside the rest's."""
    remaining = origins.group_counts(~fold) > 0
    rows = np.flatnonzero(fold & remaining[origins.labels])
    spaces = _fit_spaces(views, origins, ~fold, same_speed, metric)
    points = [spaces[view.name].place(view.values[rows]) for view in views]
    beyond = origins.beyond(origins.rpms[rows], ~fold)
    return _distances(spaces, points), np.tile(remaining, (len(rows), 1)), rows, beyond
