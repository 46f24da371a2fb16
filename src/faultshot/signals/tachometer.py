"""The shaft's angle from the pulses of a tachometer, an encoder or a key phase."""

import numpy as np
from scipy import ndimage

from faultshot.arrays import BoolArray, FloatArray
from faultshot.signals.rotation import Rotation

# Moving averages, in samples, tried in turn until the pulses stand clear of the noise.
_SMOOTHING = (1, 4, 16, 64)
# A shaft's inertia keeps an interval within this share of its neighbours' median.
_TOLERANCE = 0.2
_NEIGHBOURS = 11
# Shares of the recording between regular pulses: noise alone stays well below the first, and
# above the second more smoothing has nothing to gain.
_USABLE, _CLEAN = 0.6, 0.97
# The speed is worth a remark once this share of the recording had to be bridged.
_REMARKABLE = 0.1
# Points kept for each turn: enough for straight lines between them to follow a fast run-up.
_KNOTS_PER_TURN = 8


def follow_pulses(
    tach: FloatArray, *, sample_rate: float, pulses_per_rev: float
) -> Rotation | None:
    """The rotation told by (samples,) of pulses of any level, polarity and width.

    Missed and extra pulses are bridged. None if there is no regular train of pulses.
    """
    finite = np.isfinite(tach)
    if finite.sum() < 8:
        return None
    trace = np.where(finite, tach, tach[finite][0]) if not finite.all() else tach
    best, edges, regular = 0.0, np.empty(0), np.empty(0, bool)
    for width in _SMOOTHING:
        found = _rising_edges(ndimage.uniform_filter1d(trace, width) if width > 1 else trace)
        if len(found) < 2:
            continue
        found = _debounce(found)
        steady = _regular(np.diff(found))
        share = _regular_share(found, steady, len(trace))
        if share > best:
            best, edges, regular = share, found, steady
        if best > _CLEAN:
            break
    if best < _USABLE:
        return None

    times, turns = _average_over_turn(*_count(edges, regular), pulses_per_rev)
    times, turns = _fill_in(times / sample_rate, turns, len(trace) / sample_rate)
    problems = ()
    if best < 1 - _REMARKABLE:
        problems = (
            f"The tachometer's pulses are missing or irregular for {1 - best:.0%} of the time. "
            "The speed there was taken from the pulses around.",
        )
    return Rotation(times, turns, "tachometer", problems)


def _rising_edges(trace: FloatArray) -> FloatArray:
    """Fractional sample numbers at which a trigger with hysteresis fires."""
    # The extremes that most parts reach are the pulses' own; a stray spike is in one part only.
    parts = np.array_split(trace, 5)
    low = float(np.sort([part.min() for part in parts])[2])
    high = float(np.sort([part.max() for part in parts])[2])
    if low == high:
        low, high = float(trace.min()), float(trace.max())
    upper = trace > (low + high) / 2
    if upper.all() or not upper.any():
        return np.empty(0)
    low, high = _typical(trace[~upper]), _typical(trace[upper])
    fire, rearm = low + 0.7 * (high - low), low + 0.3 * (high - low)
    above, below = trace > fire, trace < rearm
    rises = np.flatnonzero(above[1:] & ~above[:-1])
    leaves_low = np.flatnonzero(below[:-1] & ~below[1:])
    rises = rises[np.diff(np.searchsorted(leaves_low, rises, side="right"), prepend=0) > 0]
    before, after = trace[rises].astype(np.float64), trace[rises + 1].astype(np.float64)
    edges: FloatArray = rises + (fire - before) / (after - before)
    return edges


def _typical(values: FloatArray) -> float:
    return float(np.median(values[:: len(values) // 1009 + 1]))


def _debounce(edges: FloatArray) -> FloatArray:
    """Without the edges that follow another far too soon, even if every pulse has one."""
    intervals = np.diff(edges)
    long = ndimage.percentile_filter(intervals, 70, size=_NEIGHBOURS, mode="mirror")
    return edges[np.concatenate([[True], intervals > 0.3 * long])]


def _regular(intervals: FloatArray) -> BoolArray:
    """Which intervals are one pulse period long."""
    # Repeating the end values follows a steep run-up, and mirroring exposes a flaw at an end.
    # An interval at an end that passes only the first way must also continue the trend.
    usual = ndimage.median_filter(intervals, size=_NEIGHBOURS, mode="mirror")
    regular: BoolArray = np.abs(intervals / usual - 1) < _TOLERANCE
    reach = min(_NEIGHBOURS // 2, len(intervals) - 2)
    for order in (slice(None), slice(None, None, -1)):
        lengths, flags = intervals[order], regular[order]
        for at in range(reach - 1, -1, -1):
            expected = lengths[at + 1] ** 2 / lengths[at + 2]
            flags[at] |= (
                flags[at + 1] & flags[at + 2] & (abs(lengths[at] / expected - 1) < _TOLERANCE)
            )
    return regular


def _regular_share(edges: FloatArray, regular: BoolArray, samples: int) -> float:
    """The share of the recording that lies in regular intervals, or within one of its ends."""
    intervals = np.diff(edges)[regular]
    if len(intervals) == 0:
        return 0.0
    # Noise has some intervals of the usual length too, but seldom two alike in a row.
    if len(intervals) > 1 and np.median(np.abs(np.diff(np.log(intervals)))) > _jitter(intervals):
        return 0.0
    ends = min(edges[0], intervals[0]) + min(samples - edges[-1], intervals[-1])
    return float((intervals.sum() + ends) / samples)


def _jitter(intervals: FloatArray) -> float:
    """The most by which one interval may usually differ from the next: 5%, or a sample."""
    return 0.05 + 1 / float(np.median(intervals))


def _count(edges: FloatArray, regular: BoolArray) -> tuple[FloatArray, FloatArray]:
    """The edges that can be trusted, and the number of pulse periods before each."""
    intervals = np.diff(edges)
    middles = edges[:-1] + intervals / 2
    rate = np.interp(middles, middles[regular], 1 / intervals[regular])
    periods = np.concatenate([[0], np.cumsum(intervals * rate)])
    # Either end of an irregular interval may be the false pulse.
    trusted = np.append(regular, True) & np.insert(regular, 0, True)
    if trusted.sum() < 2:
        trusted = np.append(regular, False) | np.insert(regular, 0, False)
    steps = np.maximum(np.rint(np.diff(periods[trusted])), 1)
    return edges[trusted], np.concatenate([[0], np.cumsum(steps)])


def _average_over_turn(
    edges: FloatArray, counts: FloatArray, pulses_per_rev: float
) -> tuple[FloatArray, FloatArray]:
    """Times and turns, averaged over each turn so that unevenly spaced marks cancel."""
    width = round(pulses_per_rev)
    if width < 2 or counts[-1] < 2 * width:
        return edges, counts / pulses_per_rev
    every = np.arange(counts[-1] + 1)
    sums = np.concatenate([[0], np.cumsum(np.interp(every, counts, edges))])
    times = ((sums[width:] - sums[:-width]) / width)[:: max(1, width // _KNOTS_PER_TURN)]
    return times, every[: len(times)] * max(1, width // _KNOTS_PER_TURN) / pulses_per_rev


def _fill_in(times: FloatArray, turns: FloatArray, seconds: float) -> tuple[FloatArray, FloatArray]:
    """A smooth curve through the pulses, carried on at a steady speed to both ends."""
    slopes = np.diff(turns) / np.diff(times)
    speeds = np.gradient(turns, times, edge_order=min(2, len(times) - 1))
    # No more than twice the slope on either side keeps each cubic piece rising.
    limit = np.minimum(np.append(slopes, slopes[-1]), np.insert(slopes, 0, slopes[0]))
    speeds = np.clip(speeds, limit / 2, 2 * limit)
    count = max(len(times), round((turns[-1] - turns[0]) * _KNOTS_PER_TURN) + 1)
    fine = np.interp(np.linspace(turns[0], turns[-1], count), turns, times)
    piece = np.minimum(np.searchsorted(times, fine, side="right") - 1, len(slopes) - 1)
    elapsed = fine - times[piece]
    t = elapsed / np.diff(times)[piece]
    bend = (1 - t) * (speeds[piece] - slopes[piece]) - t * (speeds[piece + 1] - slopes[piece])
    angles = turns[piece] + elapsed * (slopes[piece] + (1 - t) * bend)
    first = angles[0] - speeds[0] * fine[0]
    last = angles[-1] + speeds[-1] * (seconds - fine[-1])
    return np.concatenate([[0], fine, [seconds]]), np.concatenate([[first], angles, [last]]) - first
