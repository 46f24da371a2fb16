"""One view's geometry: what varies within a label is shrunk, and each label is a point."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from faultshot.arrays import FloatArray, IntArray
from faultshot.signals.windows import spread

MOST_RESIDUALS = 384
"""Rows from which the variation within labels is learned; the cost grows with their cube."""
RIDGE = 0.03
"""In a curve, a direction that holds this share of the variation counts half."""
EMBEDDING_RIDGE = 0.3
"""In an embedding, a direction that holds this many times the mean variation counts half."""
NOISE_MARGIN = 4
"""Times its own noise, the unit of distance for an embedding with no other label to go by."""
BETWEEN = 0.1
"""Differences that many labels share are shrunk too, or they would hide the finer ones."""
WIENER = 0.4
"""A column's energy counts half where labels differ by this share of the variance within them."""

_TINY = 1e-12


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

    def place(self, rows: FloatArray) -> FloatArray:
        """(n, d) to points (n, d)."""
        points = _shrink((rows - self.centre) * self.gain, self.basis)
        if self.on_sphere:
            points /= np.linalg.norm(points, axis=1, keepdims=True) + np.float32(_TINY)
        return points

    def distances(self, points: FloatArray) -> FloatArray:
        """(n, labels): half the squared distance, which on the sphere is 1 less the cosine."""
        points, prototypes = points.astype(np.float64), self.prototypes.astype(np.float64)
        lengths = (
            1 if self.on_sphere else ((points**2).sum(1)[:, None] + (prototypes**2).sum(1)) / 2
        )
        distances: FloatArray = np.maximum(lengths - points @ prototypes.T, 0)
        return distances

    def scatter(self, rows: FloatArray, means: FloatArray, owners: IntArray) -> FloatArray:
        """(means,): how far from each mean on the sphere a fresh row would lie, given its `rows`.

        The basis was fitted to these rows' own noise, and would leave a fresh row's nearly whole.
        """
        counts = np.bincount(owners)
        squares = np.square((rows - means[owners]) * self.gain).sum(axis=1)
        noise = np.bincount(owners, squares) / np.where(counts > 1, counts - 1, np.nan)
        length = np.square(_shrink((means - self.centre) * self.gain, self.basis)).sum(axis=1)
        true = np.maximum(length - noise / counts, _TINY)
        distances: FloatArray = 1 - true / np.sqrt((true + noise) * (length + _TINY))
        return distances


def fit_space(
    rows: FloatArray, labels: IntArray, *, label_count: int, is_curve: bool, varied: bool
) -> Space:
    """The space of a view's finite (n, d) rows. `varied` rows span conditions or specimens."""
    means = np.full((label_count, rows.shape[1]), np.nan, np.float32)
    present = np.unique(labels)
    gain = np.ones(rows.shape[1], np.float32)
    if not len(rows):
        return Space(0 * gain, gain, means[:0], is_curve, means)
    means[present] = [rows[labels == label].mean(axis=0) for label in present]
    # What all labels share is taken away, but a lone label's curve is all that describes it.
    shared = 1 - 1 / len(present) ** 2 if is_curve else 1
    centre = means[present].mean(axis=0) * np.float32(shared)
    kept = spread(len(rows), MOST_RESIDUALS)
    residuals = rows[kept] - means[labels[kept]]
    offsets = means[present] - centre

    if is_curve:
        gain = _curve_gain(residuals, offsets, each=len(rows) / len(present), varied=varied)
        nuisance = [_with_energy(residuals * gain, 1 / RIDGE)]
        if len(present) > 2:
            nuisance.append(_with_energy(offsets * gain, BETWEEN * len(present)))
        basis = _shrinking_basis(np.vstack(nuisance))
    else:
        basis = _embedding_basis(residuals)
        # A basis shrinks its own rows far more than fresh ones, so the noise is taken from others.
        noise = _shrink(residuals[::2], _embedding_basis(residuals[1::2]))
        gain /= np.sqrt(_energy(_shrink(offsets, basis)) + NOISE_MARGIN * _energy(noise)) or 1
    space = Space(centre, gain, basis, is_curve, means)
    return replace(space, prototypes=space.place(means))


def _embedding_basis(residuals: FloatArray) -> FloatArray:
    return _shrinking_basis(_with_energy(residuals, min(residuals.shape) / EMBEDDING_RIDGE))


def _shrink(points: FloatArray, basis: FloatArray) -> FloatArray:
    shrunk: FloatArray = points - points @ basis.T @ basis
    return shrunk


def _energy(points: FloatArray) -> float:
    return float(np.sum(points**2) / len(points))


def _curve_gain(
    residuals: FloatArray, offsets: FloatArray, *, each: float, varied: bool
) -> FloatArray:
    """A weight for each column, low where labels differ by little more than their own noise.

    A label has about `each` rows.
    """
    gain = np.ones(residuals.shape[1], np.float32)
    if each <= 1:
        return gain
    within = gaussian_filter1d(np.mean(residuals**2, axis=0), 2) / (1 - 1 / each) + _TINY
    if varied:
        gain /= np.sqrt(1 + within / within.mean())
    if len(offsets) > 1:
        between = gaussian_filter1d(offsets.var(axis=0, ddof=1), 1)
        telling = np.maximum(between - within / each, 0.02 * within)
        gain *= np.sqrt(telling / (telling + WIENER * within))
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
