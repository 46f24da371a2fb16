"""The metric of one view: what varies within a label is shrunk, and each label is a prototype."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from faultshot.arrays import FloatArray, IntArray
from faultshot.model.thresholds import MetricThresholds
from faultshot.signals.filters import gaussian, smoothed
from faultshot.signals.windows import spread

MOST_RESIDUALS = 256
"""Rows from which the variation within labels is learned. The cost grows with their cube."""

_TINY = 1e-12
_FEW_ROWS = 8


@dataclass(frozen=True, eq=False)
class Space:
    """Maps a view's rows to points. Unrelated points lie at a distance of about 1."""

    centre: FloatArray
    gain: FloatArray
    basis: FloatArray
    """(k, d): a point is x - (x @ basis.T) @ basis, for x = (row - centre) * gain."""
    on_sphere: bool
    prototypes: FloatArray
    """(labels, d). NaN for a label with no example in this view."""
    groups: FloatArray | None = None
    """(groups, d): the mean of each condition and specimen, where some label has several."""
    members: FloatArray | None = None
    """(labels, groups): 0 for a label's own groups, and infinity for the others."""
    nearest_share: float = 0

    def place(self, rows: FloatArray) -> FloatArray:
        """(n, d) to points (n, d)."""
        points = _shrink((rows - self.centre) * self.gain, self.basis)
        if self.on_sphere:
            points /= np.sqrt(np.vecdot(points, points))[:, None] + _TINY
        return points

    def distances(self, points: FloatArray) -> FloatArray:
        """(n, labels): half the squared distance, which on the sphere is 1 less the cosine."""
        if not self.on_sphere:
            points, prototypes = points.astype(np.float64), self.prototypes.astype(np.float64)
            lengths = (points**2).sum(axis=1)[:, None] + (prototypes**2).sum(axis=1)
            return np.asarray(np.maximum(lengths / 2 - points @ prototypes.T, 0))
        labels, products = len(self.prototypes), _products(points, self._targets)
        cosines = products[:, :labels]
        if self.members is not None:
            cosines = cosines + np.maximum.reduce(products[:, None, labels:] - self.members, 2)
        return np.asarray(np.maximum(np.float64(1) - cosines, 0))

    @cached_property
    def _targets(self) -> FloatArray:
        """The prototypes and then the groups, each times its share in a distance."""
        if self.groups is None:
            return self.prototypes
        share = self.nearest_share
        return np.vstack([(1 - share) * self.prototypes, share * self.groups])


def fit_space(
    rows: FloatArray,
    labels: IntArray,
    groups: IntArray,
    *,
    label_count: int,
    is_curve: bool,
    on_sphere: bool,
    same_speed: bool,
    thresholds: MetricThresholds,
) -> Space:
    """The space of a view's finite (n, d) rows. A group is one label, condition and specimen."""
    means = np.full((label_count, rows.shape[1]), np.nan, np.float32)
    present, (kinds, firsts) = np.unique(labels), np.unique(groups, return_index=True)
    gain = np.ones(rows.shape[1], np.float32)
    if not len(rows):
        return Space(0 * gain, gain, means[:0], on_sphere, means)
    means[present] = [rows[labels == label].mean(axis=0) for label in present]
    common, varied = means[present].mean(axis=0), len(kinds) > len(present)
    kept = spread(len(rows), MOST_RESIDUALS)
    residuals, offsets = rows[kept] - means[labels[kept]], means[present] - common

    if is_curve:
        count = len(rows) / len(present)
        gain = _curve_gain(residuals, offsets, count, varied=varied, wiener=thresholds.wiener)
        nuisance = [_with_energy(residuals * gain, 1 / thresholds.ridge)]
        if len(present) > 2:
            nuisance.append(_with_energy(offsets * gain, thresholds.between * len(present)))
        if len(present) > 1 and not (varied or same_speed):
            nuisance.append(_with_energy(common[None] * gain, thresholds.common))
        basis = _shrinking_basis(np.vstack(nuisance))
        # What all labels share is taken away, but a lone label's curve is all that describes it.
        common = common * np.float32(1 - 1 / len(present) ** 2)
    else:
        ridge = thresholds.embedding_ridge
        basis = _embedding_basis(residuals, ridge)
        # A basis shrinks its own rows far more than fresh ones, so the noise is taken from others.
        noise = _shrink(residuals[::2], _embedding_basis(residuals[1::2], ridge))
        energy = _energy(_shrink(offsets, basis)) + thresholds.noise_margin * _energy(noise)
        gain /= np.sqrt(energy) or 1
    space = Space(common, gain, basis, on_sphere, means)
    space = replace(space, prototypes=space.place(means))
    if not (is_curve and varied):
        return space
    each = np.stack([rows[groups == kind].mean(axis=0) for kind in kinds])
    members = np.where(labels[firsts] == np.arange(label_count)[:, None], 0, np.inf)
    return replace(
        space, groups=space.place(each), members=members, nearest_share=thresholds.nearest_share
    )


def _embedding_basis(residuals: FloatArray, ridge: float) -> FloatArray:
    return _shrinking_basis(_with_energy(residuals, min(residuals.shape) / ridge))


def _shrink(points: FloatArray, basis: FloatArray) -> FloatArray:
    shrunk: FloatArray = points - _products(_products(points, basis), basis.T)
    return shrunk


def _products(points: FloatArray, rows: FloatArray) -> FloatArray:
    """`points @ rows.T`. That copies `rows` first, which does not pay for one recording."""
    products: FloatArray = np.matvec(rows, points) if len(points) < _FEW_ROWS else points @ rows.T
    return products


def _energy(points: FloatArray) -> float:
    return float(np.sum(points**2) / len(points))


def _curve_gain(
    residuals: FloatArray, offsets: FloatArray, each: float, *, varied: bool, wiener: float
) -> FloatArray:
    """A weight for each column, low where labels differ by little more than their own noise.

    A label has about `each` rows.
    """
    gain = np.ones(residuals.shape[1], np.float32)
    if each <= 1:
        return gain
    within = smoothed(np.mean(residuals**2, axis=0), gaussian(2)) / (1 - 1 / each) + _TINY
    if varied:
        gain /= np.sqrt(1 + within / within.mean())
    if len(offsets) > 1:
        between = smoothed(offsets.var(axis=0, ddof=1), gaussian(1))
        telling = np.maximum(between - within / each, 0.02 * within)
        gain *= np.sqrt(telling / (telling + wiener * within))
    return gain


def _with_energy(rows: FloatArray, energy: float) -> FloatArray:
    scaled: FloatArray = rows * np.sqrt(energy / (np.sum(rows**2, dtype=np.float64) + _TINY))
    return scaled


def _shrinking_basis(nuisance: FloatArray) -> FloatArray:
    """B such that I - B'B is the inverse square root of I + N'N, for N = `nuisance`."""
    energies, mixes = np.linalg.eigh(nuisance @ nuisance.T)
    strong = energies > 0.01  # weaker directions would shrink by under half a percent
    energies, mixes = energies[strong], mixes[:, strong]
    scale = np.sqrt((1 - (1 + energies) ** -0.5) / energies)
    basis: FloatArray = ((mixes * scale).T @ nuisance).astype(np.float32)
    return basis
