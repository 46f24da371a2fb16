"""A cheap way down to a lower sample rate, for analyses that need only the low frequencies."""

import numpy as np

from faultshot.arrays import FloatArray

# With four output samples a period of the top frequency, the filter has from one to three times
# that frequency to fall. A Kaiser window over eight output samples then gives about 60 dB.
_SAMPLES_PER_PERIOD = 4
_SPAN = 8
_KAISER_BETA = 6


def low_band(signal: FloatArray, *, sample_rate: float, top_hz: float) -> tuple[FloatArray, float]:
    """(samples,) at a lower rate, and that rate. Only what lies from 0 to `top_hz` stays true.

    The first sample keeps its time. The mean is removed.
    """
    factor = int(sample_rate / (_SAMPLES_PER_PERIOD * top_hz))
    mean = signal.mean()
    if factor < 2:
        return signal - mean, sample_rate
    count = -(-len(signal) // factor)
    lead = _SPAN // 2 * factor
    padded = np.zeros((count + _SPAN) * factor, np.float32)
    np.subtract(signal, mean, out=padded[lead : lead + len(signal)])
    kernel = np.sinc(np.arange(-lead, lead) / factor) * np.kaiser(2 * lead + 1, _KAISER_BETA)[:-1]
    phases = (kernel / kernel.sum()).astype(np.float32).reshape(_SPAN, factor)
    partial = phases @ padded.reshape(-1, factor).T
    low = np.sum([partial[k, k : k + count] for k in range(_SPAN)], axis=0)
    return low, sample_rate / factor
