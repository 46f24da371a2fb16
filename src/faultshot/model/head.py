"""The one head that serves every method: from views to distances, probabilities and novelty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.methods.views import View
from faultshot.model.folds import Origins, strict_folds, weak_folds
from faultshot.model.limits import HeldOut, Limits, embedding_limits, tried_limits, untried_limits
from faultshot.model.space import Space, fit_space
from faultshot.model.view_weights import NEAREST, fit_trust, softmax

EMBEDDING_CAUTION = 0.5
"""A network was trained on the very rows that calibrate it, so it is least sound away from them."""


@dataclass(frozen=True, eq=False)
class Weighing:
    """What the views say about a recording."""

    probabilities: FloatArray
    """(labels,)."""
    novelty: float


@dataclass(frozen=True, eq=False)
class Head:
    """Fitted on the enrolled rows alone, with no random numbers."""

    spaces: Mapping[str, Space]
    trust: FloatArray
    """For each space."""
    far_trust: FloatArray
    """Far from the labelled speeds, success on held-out rows earns no view any trust."""
    limits: Limits
    far_limits: Limits
    """For a speed much further from the labelled ones than they are from each other."""
    caution: float
    """The share of the trust that is lost at a novelty of 1."""

    def weigh(self, points: Sequence[FloatArray], *, far: bool = False) -> Weighing:
        """Pool the rows of one recording, by the mean of their distances."""
        each = _distances(self.spaces, points).mean(axis=0)
        trust = self.far_trust if far else self.trust
        fused = each @ trust / trust.sum()
        novelty = (self.far_limits if far else self.limits).novelty(each, int(fused.argmin()))
        sharpness = trust.sum() * (1 - self.caution * novelty)
        return Weighing(softmax(-sharpness * np.log(fused + NEAREST)), novelty)

    def place(self, views: Sequence[View]) -> list[FloatArray]:
        """The rows' points in each space."""
        return _place(self.spaces, views)

    def scatter(self, views: Sequence[View], means: Sequence[View], owners: IntArray) -> FloatArray:
        """`Space.scatter` over all views. NaN for a mean of one row."""
        rows, centres = ({view.name: view.values for view in own} for own in (views, means))
        each = [space.scatter(rows[n], centres[n], owners) for n, space in self.spaces.items()]
        scatter: FloatArray = _filled(np.stack(each, axis=-1)) @ self.trust / self.trust.sum()
        return scatter

    def joined(self, points: Sequence[FloatArray]) -> FloatArray:
        """(n, d), such that half the squared distance between two rows is the head's distance."""
        shares = np.sqrt(self.trust / self.trust.sum(), dtype=np.float32)
        whole: FloatArray = np.hstack(
            [share * own for share, own in zip(shares, points, strict=True)]
        )
        whole[np.isnan(whole)] = 0
        return whole


def fit_head(views: Sequence[View], origins: Origins) -> Head:
    """Fit on all rows, and learn from held-out ones how far the result can be believed."""
    prior = np.array([view.trust for view in views], float)
    strict = strict_folds(origins)
    trials = [_trial(views, origins, fold) for fold in strict or weak_folds(origins)]
    trust, held = prior, None
    if trials:
        distances, candidates, rows = (np.concatenate(part) for part in zip(*trials, strict=True))
        labels, recordings = origins.labels[rows], origins.recordings[rows]
        # Across conditions a recording's windows all err alike, so together they count once.
        weights = 1 / np.bincount(recordings)[recordings] if strict else np.ones(len(rows))
        trust = fit_trust(
            distances,
            candidates=candidates,
            labels=labels,
            weights=weights,
            prior=prior,
            strict=bool(strict),
        )
        if not strict:
            # Success within a condition says nothing about the next one. Failure does.
            trust *= min(1, prior.sum() / trust.sum())
        held = HeldOut(labels, distances[np.arange(len(rows)), labels], weights)
    everything = np.ones(len(origins.labels), bool)
    groups = origins.groups(everything)
    if not views[0].is_curve:
        limits = far = embedding_limits(len(groups), held)
    elif strict and held:
        limits, far = tried_limits(trust, groups, held), untried_limits(prior, len(groups))
    else:
        limits, far = (untried_limits(own, len(groups), held) for own in (trust, prior))
    spaces = _fit_spaces(views, origins, everything)
    far_trust = prior * min(1, trust.sum() / prior.sum())
    caution = 0 if views[0].is_curve else EMBEDDING_CAUTION
    return Head(spaces, trust, far_trust, limits, far, caution)


def _fit_spaces(views: Sequence[View], origins: Origins, rows: BoolArray) -> dict[str, Space]:
    groups = origins.groups(rows)
    spaces = {}
    for view in views:
        usable = rows & np.isfinite(view.values[:, 0])
        spaces[view.name] = fit_space(
            view.values[usable],
            origins.labels[usable],
            label_count=len(groups),
            is_curve=view.is_curve,
            varied=bool(groups.max() > 1),
        )
    return spaces


def _place(spaces: Mapping[str, Space], views: Sequence[View]) -> list[FloatArray]:
    values = {view.name: view.values for view in views}
    return [space.place(values[name]) for name, space in spaces.items()]


def _distances(spaces: Mapping[str, Space], points: Sequence[FloatArray]) -> FloatArray:
    """(n, labels, views). Where a row or a label lacks a view, the other views stand in."""
    return _filled(np.stack(list(map(Space.distances, spaces.values(), points)), axis=-1))


def _filled(each: FloatArray) -> FloatArray:
    """(..., views), with the mean of the known views in place of NaN."""
    known = np.isfinite(each)
    counts = known.sum(axis=-1, keepdims=True)
    others = np.nansum(each, axis=-1, keepdims=True) / np.where(counts > 0, counts, np.nan)
    return np.where(known, each, others)


def _trial(
    views: Sequence[View], origins: Origins, fold: BoolArray
) -> tuple[FloatArray, BoolArray, IntArray]:
    """The distances of a fold's rows from the rest, the labels on offer, and those rows."""
    remaining = origins.groups(~fold) > 0
    rows = np.flatnonzero(fold & remaining[origins.labels])
    held = [View(view.name, view.values[rows], view.trust) for view in views]
    spaces = _fit_spaces(views, origins, ~fold)
    distances = _distances(spaces, _place(spaces, held))
    # A label with no row left is no candidate, but NaN would spread through a product with zero.
    distances[:, ~remaining] = 1
    return distances, np.tile(remaining, (len(rows), 1)), rows
