"""The shaft's angle from the pulses of a tachometer, an encoder or a key phase."""

import numpy as np
from scipy import ndimage

from faultshot.arrays import BoolArray, FloatArray
from faultshot.signals.pulses import candidate_edges
from faultshot.signals.rotation import Rotation

# A shaft's inertia keeps an interval within this share of its neighbours' median.
_TOLERANCE = 0.2
_NEIGHBOURS = 21
# Timed over a turn and over enough samples, one stretch is usually this close to the next.
_JITTER, _TIMED_SAMPLES = 0.04, 60
# Intervals that scatter by more than this share tell of noise on the edges, not of the shaft.
_NOISY = 0.005
# Shares of the recording between regular pulses: noise alone stays well below the first, and
# above the second more filtering has nothing to gain.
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
    best = 0.0
    for found in map(_debounce, candidate_edges(tach, sample_rate=sample_rate)):
        steady = _regular(np.diff(found), _usual(np.diff(found)), _TOLERANCE)
        share = _regular_share(found, steady, len(tach), pulses_per_rev)
        # More filtering blurs the edges and may invent some, so it must earn its place.
        if share > best + (_REMARKABLE if best > _USABLE else 0):
            best, edges, regular = share, found, steady
        if best > _CLEAN:
            break
    if best < _USABLE:
        return None

    times, turns = _average_over_turn(*_count(edges, regular), pulses_per_rev)
    times, turns = _fill_in(times / sample_rate, turns, len(tach) / sample_rate)
    problems: tuple[str, ...] = ()
    if best < 1 - _REMARKABLE:
        problems = (
            f"The tachometer's pulses are missing or irregular for {1 - best:.0%} of the time. "
            "The speed there was taken from the pulses around.",
        )
    return Rotation(times, turns, "tachometer", problems)


def _debounce(edges: FloatArray) -> FloatArray:
    """Without the edges that follow another far too soon, even if every pulse has one."""
    intervals = np.diff(edges)
    long = ndimage.percentile_filter(intervals, 70, size=_NEIGHBOURS, mode="mirror")
    kept: FloatArray = edges[np.concatenate([[True], intervals > 0.3 * long])]
    return kept


def _usual(intervals: FloatArray) -> FloatArray:
    """The running median, with each end's trend carried on so that it does not lag a run-up."""
    reach = _NEIGHBOURS // 2
    logs = np.log(intervals)
    before, after = (_continuation(end[: reach + 1], reach) for end in (logs, logs[::-1]))
    padded = np.concatenate([before, logs, after[::-1]])
    usual: FloatArray = np.exp(ndimage.median_filter(padded, size=_NEIGHBOURS)[reach:-reach])
    return usual


def _continuation(values: FloatArray, count: int) -> FloatArray:
    """The `count` values before these, on a line that outliers among them do not move."""
    first, second = np.triu_indices(len(values), 1)
    slope = np.median((values[second] - values[first]) / (second - first)) if len(values) > 4 else 0
    start = np.median(values - slope * np.arange(len(values)))
    line: FloatArray = start + slope * np.arange(-count, 0)
    return line


def _regular(intervals: FloatArray, usual: FloatArray, tolerance: float) -> BoolArray:
    """Which intervals are one pulse period long, to within the share `tolerance` or a sample."""
    regular: BoolArray = np.abs(intervals - usual) < np.maximum(tolerance * usual, 1.1)
    return regular


def _regular_share(
    edges: FloatArray, regular: BoolArray, samples: int, pulses_per_rev: float
) -> float:
    """The share of the recording that lies in regular intervals, or within one of its ends."""
    intervals = np.diff(edges)[regular]
    if len(intervals) == 0:
        return 0.0
    # Noise has some intervals of the usual length too, but they keep no time.
    group = max(round(pulses_per_rev), int(np.ceil(_TIMED_SAMPLES / np.median(intervals))))
    group = min(group, max(1, len(intervals) // 4))
    stretches = intervals[: len(intervals) // group * group].reshape(-1, group).sum(axis=1)
    changes = np.diff(np.log(stretches))
    trend = np.median(changes) if len(changes) > 3 else 0
    if len(changes) and np.median(np.abs(changes - trend)) > _JITTER:
        return 0.0
    ends = min(edges[0], intervals[0]) + min(samples - edges[-1], intervals[-1])
    return float((intervals.sum() + ends) / samples)


def _count(edges: FloatArray, regular: BoolArray) -> tuple[FloatArray, FloatArray]:
    """The edges that can be trusted, and the number of pulse periods before each."""
    intervals = np.diff(edges)
    # A false pulse may fall close to a true one, so hold the train to its own precision.
    usual = np.zeros(len(intervals))
    usual[regular] = _usual(intervals[regular])
    scatter = np.quantile(np.abs(intervals[regular] / usual[regular] - 1), 0.7)
    exact = regular & _regular(intervals, usual, max(_JITTER, 4 * float(scatter)))
    if exact.sum() > regular.sum() / 2:
        regular = exact
    middles = edges[:-1] + intervals / 2
    rate = np.interp(middles, middles[regular], 1 / intervals[regular])
    spans = np.where(regular, 1, intervals * rate)
    periods = np.concatenate([[0], np.cumsum(spans)])
    # A missed pulse leaves whole periods. Either end of any other odd interval may be false.
    whole = regular | ((spans > 1.5) & (np.abs(spans - np.rint(spans)) < 2 * _JITTER))
    trusted = np.append(whole, True) & np.insert(whole, 0, True)
    if trusted.sum() < 2:
        trusted = np.append(regular, False) | np.insert(regular, 0, False)
    steps = np.maximum(np.rint(np.diff(periods[trusted])), 1)
    counts = np.concatenate([[0], np.cumsum(steps)])
    return _smooth(edges[trusted], counts) if scatter > _NOISY else edges[trusted], counts


def _smooth(edges: FloatArray, counts: FloatArray) -> FloatArray:
    """Edges without their jitter: each on the parabola that best fits the seven around it."""
    every = np.interp(np.arange(counts[-1] + 1), counts, edges)
    if len(every) < 7:
        return edges
    powers = np.vander(np.arange(-3, 4), 3)
    fit = powers @ np.linalg.pinv(powers)
    middle = np.convolve(every, fit[3], mode="valid")
    smooth = np.concatenate([fit[:3] @ every[:7], middle, fit[4:] @ every[-7:]])
    return smooth[counts.astype(np.int64)] if (np.diff(smooth) > 0).all() else edges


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
    """A smooth curve through the pulses, carried on to both ends."""
    slopes = np.diff(turns) / np.diff(times)
    speeds = np.gradient(turns, times, edge_order=2 if len(times) > 2 else 1)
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
    inside = (fine > 0) & (fine < seconds)
    fine, angles = fine[inside], angles[inside]
    first = angles[0] - _turns_before(fine, angles)
    last = angles[-1] + _turns_before(seconds - fine[::-1], -angles[::-1])
    return np.concatenate([[0], fine, [seconds]]), np.concatenate([[first], angles, [last]]) - first


def _turns_before(times: FloatArray, turns: FloatArray) -> float:
    """The turns from time 0 to the first of `times`, at the acceleration that follows it."""
    gap = times[0]
    # Over a few turns at least, so that the jitter of one pulse does not pass for acceleration.
    few_turns = np.interp(turns[0] + 3, turns, times) - gap
    span = min(max(gap, few_turns), (times[-1] - gap) / 2)
    near, far = np.diff(np.interp(gap + span * np.arange(3), times, turns)) / span
    speed = near - (far - near) * (gap + span) / (2 * span)
    return float(gap * np.clip(speed, near / 2, 2 * near))
