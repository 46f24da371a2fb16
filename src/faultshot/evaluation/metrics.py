"""Scores with 95% intervals over recordings, since the windows of one are near copies."""

from dataclasses import dataclass

import numpy as np

from faultshot.arrays import BoolArray, FloatArray, IntArray

RESAMPLES = 1000
_Z = 1.959964


@dataclass(frozen=True)
class Score:
    """A share from 0 to 1, and its 95% interval."""

    value: float
    low: float
    high: float


def score_outcomes(
    truth: IntArray, likeliest: IntArray, answered: BoolArray, recordings: IntArray
) -> dict[str, Score]:
    """Scores of outcomes (n,). Where `answered`, the likeliest label was given as the verdict.

    Each interval spans both a bootstrap over recordings and Wilson's interval for their number.
    The bootstrap alone would claim certainty whenever a few recordings are all right.
    """
    owners = np.unique(recordings, return_inverse=True)[1]
    count = int(owners.max()) + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    weights = np.vstack([np.ones(len(truth)), draws[:, owners]])
    hit = truth == likeliest
    shares = {"right": answered & hit, "wrong": answered & ~hit, "withheld": ~answered}
    values = label_scores(truth, likeliest, weights) | {
        name: weights @ chosen / weights.sum(axis=1) for name, chosen in shares.items()
    }
    scores = {}
    for name, (value, *resampled) in values.items():
        ends = [*np.quantile(resampled, [0.025, 0.975]), *wilson_interval(value, count)]
        scores[name] = Score(float(value), float(min(ends)), float(max(ends)))
    return scores


def label_scores(
    truth: IntArray, predicted: IntArray, weights: FloatArray
) -> dict[str, FloatArray]:
    """Accuracy, and precision, recall and F1 averaged over the true labels.

    `weights` is (..., n), and each score has its leading shape.
    """
    labels = np.unique(truth)
    is_true, is_predicted = truth[:, None] == labels, predicted[:, None] == labels
    hits, trues, predictions = (
        weights @ chosen for chosen in (is_true & is_predicted, is_true, is_predicted)
    )

    def averaged(totals: FloatArray) -> FloatArray:
        each = hits / np.where(totals > 0, totals, 1)
        mean: FloatArray = each.sum(axis=-1) / (trues > 0).sum(axis=-1)
        return mean

    return {
        "accuracy": hits.sum(axis=-1) / trues.sum(axis=-1),
        "precision": averaged(predictions),
        "recall": averaged(trues),
        "f1": averaged((trues + predictions) / 2),
    }


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of a share seen in `count` independent trials."""
    middle = share + _Z**2 / (2 * count)
    reach = _Z * np.sqrt(max(share * (1 - share), 0) / count + _Z**2 / (4 * count**2))
    scale = 1 + _Z**2 / count
    return max(0.0, float(middle - reach) / scale), min(1.0, float(middle + reach) / scale)
