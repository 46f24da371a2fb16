"""How far from a label a signal may lie before it is like none of them.

Between curves, distances are about 1 for unrelated signals, so 1 less a distance is a likeness.
A label's limit is a share of the likeness that its own held-out examples reached. Labels differ
much in that: a loud fault looks the same at every speed, and a faint one does not.
"""

from dataclasses import dataclass

import numpy as np

from faultshot.arrays import FloatArray, IntArray

SAME_CONDITION = 0.85
"""The usual likeness of two windows of one recording, assumed where there is only one."""
UNTRIED_SHARE = 0.33
"""Of that likeness, what a label keeps at a speed or load that nothing was held out for."""
LONE_SHARE = 0.72
"""The same for a model of one label, in which all of the machine's own sound counts as likeness."""
TRIED_SHARES = (0.5, 0.75)
"""The bounds on the share of a likeness that was measured across conditions or specimens."""
CHANCE = 0.15
"""A likeness that unrelated signals reach, and so the least that a limit may ask for."""
SCATTERS = 3
"""Standard deviations of that likeness by which the limit lies below it."""
STEEPNESS = 4
"""Novelty rises from 0.1 to 0.9 while the distance triples."""


@dataclass(frozen=True, eq=False)
class Limits:
    """Where novelty is one half."""

    weights: FloatArray
    """(views,), summing to 1."""
    distances: FloatArray
    """(labels,)."""

    def novelty(self, distances: FloatArray, label: int) -> float:
        """From 0 to 1, for distances (labels, views) of a signal that is nearest to `label`."""
        return novelty(distances[label] @ self.weights / self.distances[label])


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Held-out rows, and how far each lay from its own label."""

    labels: IntArray
    distances: FloatArray
    """(n, views)."""
    weights: FloatArray

    def typical(self, count: int) -> FloatArray:
        """The mean distances (labels, views). NaN for a label of which nothing was held out."""
        members = (self.labels == np.arange(count)[:, None]) * self.weights
        totals = members.sum(axis=1, keepdims=True)
        means: FloatArray = members @ self.distances / np.where(totals > 0, totals, np.nan)
        return means


def novelty(ratio: float) -> float:
    """From 0 to 1, for a distance that is `ratio` times its limit."""
    return float(1 - 1 / (1 + ratio**STEEPNESS))


def untried_limits(trust: FloatArray, count: int, held: HeldOut | None = None) -> Limits:
    """For curves at a condition of which nothing is known. `held` is from the same condition."""
    weights = trust / trust.sum()
    likeness = np.full(count, SAME_CONDITION)
    if held:
        likeness = np.nan_to_num(1 - held.typical(count) @ weights, nan=SAME_CONDITION)
    return Limits(
        weights, 1 - (likeness * (UNTRIED_SHARE if count > 1 else LONE_SHARE)).clip(CHANCE)
    )


def tried_limits(trust: FloatArray, groups: IntArray, held: HeldOut) -> Limits:
    """For curves of labels with `groups` (labels,) conditions or specimens, each held out in turn.

    A view counts for more the steadier its likeness was, since a drop there means more.
    """
    count = len(groups)
    typical = held.typical(count)
    departures = held.distances - typical[held.labels]
    variances = np.average(departures**2, weights=held.weights, axis=0) + 1e-9
    weights = trust / (variances + 0.3 * variances.mean())
    weights /= weights.sum()
    likeness = (1 - typical @ weights).clip(0.1, 1)
    scatter = np.average((departures @ weights / likeness[held.labels]) ** 2, weights=held.weights)
    share = np.clip(1 - SCATTERS * np.sqrt(scatter), *TRIED_SHARES)
    limits = 1 - (share * _with_one_more(likeness, np.maximum(groups - 1, 1))).clip(CHANCE)
    return Limits(
        weights, np.where(np.isnan(limits), untried_limits(trust, count).distances, limits)
    )


def embedding_limits(count: int, held: HeldOut | None) -> Limits:
    """For a network's embedding, in which the labels lie at a distance of about 1.

    The limit is midway, by ratio, between that and the distance of a label's own held-out rows.
    """
    typical = np.full(count, 1 - SAME_CONDITION)
    if held:
        own = held.typical(count)[:, 0]
        typical = np.nan_to_num((own + np.nanmedian(own)) / 2, nan=float(np.nanmax(own)))
    return Limits(np.ones(1), np.sqrt(typical.clip(1e-4)))


def _with_one_more(likeness: FloatArray, groups: IntArray) -> FloatArray:
    """The likeness to a mean of `groups` + 1 conditions, given that to a mean of `groups`.

    If any two conditions correlate by r, a third's cosine with the mean of m is
    r / sqrt(r + (1 - r) / m). The held-out means lacked one condition that the final ones have.
    """
    slope = likeness**2 * (1 - 1 / groups)
    r = (slope + np.sqrt(slope**2 + 4 * likeness**2 / groups)) / 2
    better: FloatArray = r / np.sqrt(r + (1 - r) / (groups + 1))
    return better
