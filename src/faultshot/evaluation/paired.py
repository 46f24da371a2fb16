"""Means with 95% intervals, and comparisons of two methods on the same trials."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit


@dataclass(frozen=True)
class Estimate:
    """A mean of independent trials. With one trial, `margin` and `p_value` are NaN."""

    mean: float
    margin: float
    """Half the width of Student's 95% interval."""
    p_value: float
    """Two-sided, against a true mean of zero."""
    trials: int

    def percent(self, *, signed: bool = False) -> str:
        """Such as `81.2 ± 1.4`, for a share from 0 to 1."""
        mean = f"{100 * self.mean:{'+' * signed}.1f}"
        return mean if self.trials < 2 else f"{mean} ± {100 * self.margin:.1f}"


def estimate(values: ArrayLike) -> Estimate:
    """The mean of (trials,)."""
    trials = np.ravel(np.asarray(values, float))
    count, mean = len(trials), float(trials.mean())
    if count < 2:
        return Estimate(mean, np.nan, np.nan, count)
    error = float(trials.std(ddof=1)) / count**0.5
    p_value = 2 * stdtr(count - 1, -abs(mean) / error) if error else float(mean == 0)
    return Estimate(mean, float(stdtrit(count - 1, 0.975)) * error, float(p_value), count)


def paired_difference(first: ArrayLike, second: ArrayLike) -> Estimate:
    """By how much `first` exceeds `second`, given their scores on the same trials."""
    return estimate(np.subtract(first, second, dtype=float))
