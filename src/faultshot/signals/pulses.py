"""The edges of a train of pulses, at any level, polarity and width."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from faultshot.arrays import FloatArray

# Moving averages, in samples, that lift wide pulses out of more and more noise.
_SMOOTHING = (1, 4, 16, 64)
# A baseline that wanders more slowly than this many seconds can be taken off.
_BASELINE_SECONDS = 0.2
# The trigger fires and is armed again at these shares of a pulse's height.
_FIRE, _REARM = 0.7, 0.3
# A few edges of a filtered trace are as likely to be its noise as pulses.
_FEWEST_FILTERED = 6


def candidate_edges(tach: FloatArray, *, sample_rate: float) -> Iterator[FloatArray]:
    """Fractional sample numbers of the pulses in (samples,): as it is, then filtered ever more."""
    finite = np.isfinite(tach)
    if finite.sum() < 8:
        return
    trace = tach if tach.dtype.kind == "f" else tach.astype(np.float32)
    if not finite.all():
        trace = np.interp(np.arange(len(tach)), np.flatnonzero(finite), tach[finite])
    for levelled in (False, True):
        if levelled:
            baseline = max(2, round(_BASELINE_SECONDS * sample_rate))
            trace = trace - ndimage.uniform_filter1d(trace, baseline)
        for width in _SMOOTHING:
            edges = _leading_edges(ndimage.uniform_filter1d(trace, width) if width > 1 else trace)
            if len(edges) >= (_FEWEST_FILTERED if levelled or width > 1 else 2):
                yield edges


def _leading_edges(trace: FloatArray) -> FloatArray:
    """Where a trigger with hysteresis fires."""
    # The extremes that most parts reach are the pulses' own; a stray spike is in one part only.
    parts = np.array_split(trace, 5)
    low = float(np.median([part.min() for part in parts]))
    high = float(np.median([part.max() for part in parts]))
    if low == high:
        low, high = float(trace.min()), float(trace.max())
    if low == high:
        return np.empty(0)
    # Pulses point away from where the trace spends most of its time.
    if _typical(trace) > low + 0.6 * (high - low):
        trace, low, high = -trace, -high, -low
    base = _typical(trace[trace <= (low + high) / 2])
    top = _typical(trace[trace >= (base + high) / 2])
    fire, rearm = base + _FIRE * (top - base), base + _REARM * (top - base)
    above, below = trace > fire, trace < rearm
    rises = np.flatnonzero(above[1:] & ~above[:-1])
    leaves_base = np.flatnonzero(below[:-1] & ~below[1:])
    armed = np.diff(np.searchsorted(leaves_base, rises, side="right"), prepend=0) > 0
    at = rises[armed]
    before, after = trace[at].astype(np.float64), trace[at + 1].astype(np.float64)
    past: FloatArray = np.clip((fire - before) / (after - before), 0.001, 0.999)
    return past + at.astype(np.float64)


def _typical(values: FloatArray) -> float:
    """The median of a thousand of the values, at a step that no pulse rate keeps time with."""
    places = np.arange(1000) * (np.sqrt(5) - 1) / 2 % 1
    return float(np.median(values[(places * len(values)).astype(np.int64)]))
