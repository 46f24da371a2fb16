"""Converting a signal to another sample rate."""

from fractions import Fraction

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.signals import fft

# Mirrored samples at each end keep the transform from wrapping one end into the other.
_MARGIN = 256


def resample(signal: FloatArray, *, sample_rate: float, new_rate: float) -> FloatArray:
    """(..., samples) at `new_rate`, without the mean and what the lower rate cannot hold."""
    samples = signal.shape[-1]
    ratio = Fraction(new_rate / sample_rate).limit_denominator(samples)
    periods = fft.next_fast_len(-(-(samples + 2 * _MARGIN) // ratio.denominator))
    length, new_length = periods * ratio.denominator, periods * ratio.numerator
    centred = signal - signal.mean(axis=-1, keepdims=True)
    widths = [(0, 0)] * (signal.ndim - 1) + [(_MARGIN, length - samples - _MARGIN)]
    # Rolling the first margin to the far end keeps the first sample at time zero.
    padded = np.roll(np.pad(centred, widths, mode="reflect"), -_MARGIN, axis=-1)
    spectrum = fft.scaled_rfft(padded)[..., : (min(length, new_length) + 1) // 2]
    converted: FloatArray = fft.irfft(spectrum, new_length, norm="forward")
    return converted[..., : round(samples / sample_rate * new_rate)]
