"""White noise at a stated signal-to-noise ratio."""

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.signals.windows import standardise


def add_noise(signal: FloatArray, *, snr_db: float, random: np.random.Generator) -> FloatArray:
    """Standardised (..., samples) plus white Gaussian noise, `snr_db` decibels weaker in power.

    Each row is measured by itself and without its mean, so neither gain nor offset decides how
    much noise it gets, and neither is left in the result.
    """
    noise = random.standard_normal(signal.shape, dtype=np.float32)
    return standardise(signal) + np.float32(10 ** (-snr_db / 20)) * noise
