"""How far to trust each view, learned from rows that the spaces had not seen.

A label's odds are its distance to the power of minus the total trust, where the distance is the
views' mean, weighted by their trust. So only ratios of distances count, and a signal that is far
from every label gets flat probabilities by itself.
"""

import numpy as np

from faultshot.arrays import BoolArray, FloatArray, IntArray

NEAREST = 0.01
"""Added to every distance, so that no ratio of two is infinite."""
BALANCE_PRIORS = {True: 3.0, False: 0.7}
"""The precision of each view's log trust before any evidence, by whether the rows were of other
conditions. Those are few, and the next may differ again. Noise is the same in every window."""
LEVEL_PRIOR = 0.5
"""The same for a change that all views share, which sharpens or flattens the probabilities."""
_STEPS = 20


def softmax(logits: FloatArray) -> FloatArray:
    """Probabilities along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    chances: FloatArray = odds / odds.sum(axis=-1, keepdims=True)
    return chances


def fit_trust(
    distances: FloatArray,
    *,
    candidates: BoolArray,
    labels: IntArray,
    weights: FloatArray,
    prior: FloatArray,
    strict: bool,
) -> FloatArray:
    """The trust (views,) that best explains held-out `distances` (n, labels, views).

    `candidates` (n, labels) are the labels that each row could be taken for. The loss is the
    weighted cross-entropy, plus a pull towards `prior`; it is lowered by Gauss-Newton steps.
    """
    count = len(prior)
    common = np.full((count, count), 1 / count)
    penalty = BALANCE_PRIORS[strict] * (np.eye(count) - common) + LEVEL_PRIOR * common
    truth = np.eye(distances.shape[1])[labels]
    distances = distances + NEAREST
    change = np.zeros(count)
    for _ in range(_STEPS):
        trust = prior * np.exp(change)
        fused = distances @ trust / trust.sum()
        chances = softmax(np.where(candidates, -trust.sum() * np.log(fused), -np.inf))
        slopes = -trust * (np.log(fused)[..., None] + distances / fused[..., None] - 1)
        slopes -= np.einsum("nl,nlv->nv", chances, slopes)[:, None]
        gradient = np.einsum("n,nl,nlv->v", weights, chances - truth, slopes) + penalty @ change
        flat = (slopes * np.sqrt(weights[:, None] * chances)[..., None]).reshape(-1, count)
        change -= np.clip(np.linalg.solve(flat.T @ flat + penalty, gradient) / 2, -0.5, 0.5)
    fitted: FloatArray = prior * np.exp(change)
    return fitted
