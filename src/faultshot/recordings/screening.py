"""Finding the flaws of a signal before it is judged, and mending the small ones."""

import math
from dataclasses import dataclass, replace

import numpy as np

from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.recordings.limits import SHORTEST_SIGNAL
from faultshot.recordings.matching import take_channels
from faultshot.recordings.problems import Problem
from faultshot.recordings.recording import Recording

# These limits come from no standard. Each stands with its reason.
_MOST_CLIPPED = 0.05
"""Past this share of clipped samples, the impacts that carry the diagnosis are mostly cut off."""
_OVERLOADED = 0.001
"""From this share on, it is no stray peak that is clipped: the sensor's range is too small."""
_MOST_MISSING = 0.1
"""The share of the samples that may be filled in."""
_MOST_GAPS, _MOST_GAPS_A_SECOND = 5, 2
"""Gaps dent the envelope, and many of them have a rhythm that could pass for a fault's."""
_BRIDGED = 3
"""Gaps of up to this many samples are bridged by a line. Longer ones get the signal's mean."""
_HELD = 16
"""A finely quantised signal does not hold one value for this many samples, unless it drops out."""
_HELD_SECONDS = 0.25
"""A coarsely quantised signal does not hold one value for this long."""
_FEW_LEVELS = 8
"""Distinct values. Three bits or fewer resolve no fault."""
_PILE_UP = 3
"""Unclipped, the top level of a quantised sine holds up to 2.4 times the samples of the next."""
_NOISY_PILE_UP = 6
"""The top 2% of a sine's range holds 3 times the samples of the next 2%. Twice that is clipped."""
_GLANCE = 256
"""The first samples, which spare nearly every signal a look at the rest."""

_Ends = tuple[np.floating, np.floating]
"""The least and the greatest sample."""


@dataclass(frozen=True)
class Screening:
    """A recording with its short gaps mended, and all that is wrong with it."""

    recording: Recording
    problems: tuple[Problem, ...]

    @property
    def reason(self) -> str | None:
        """Why the recording is unusable, or None if it can be used."""
        return " ".join(problem.text for problem in self.problems if problem.fatal) or None


def screen(recording: Recording) -> Screening:
    """Check for clipping, gaps and dead sensors, and add the problems found while reading.

    A flat channel among live ones is dropped, and named in `Recording.dead`, unless the user or
    `match_channels` chose the channels. Then it is fatal.
    """
    problems = list(recording.problems)
    count, samples = recording.signal.shape
    if samples < SHORTEST_SIGNAL:
        text = f"It holds only {samples} samples. Record a second or more."
        return Screening(recording, (*problems, Problem(text, fatal=True)))
    signal, dead = recording.signal, {}
    for index, name in enumerate(recording.channels):
        subject = f"Channel {name}" if count > 1 else "The signal"
        row = recording.signal[index]
        ends = row.min(), row.max()
        if cause := _why_dead(row, ends):
            dead[index] = f"{subject} {cause}"
            continue
        gaps = _find_gaps(row, ends, recording.sample_rate)
        if gaps is None:
            problems += _level_problems(row, ends, subject)
            continue
        problems += [_gap_problem(gaps, subject, recording.seconds)]
        if not gaps.all():
            kept = row[~gaps]
            problems += _level_problems(kept, (kept.min(), kept.max()), subject)
            signal = signal.copy() if signal is recording.signal else signal
            _mend(signal[index], gaps)
    if signal is not recording.signal:
        recording = replace(recording, signal=signal)
    if dead and len(dead) < count and not recording.chosen:
        problems += [Problem(f"{text}, and was left out.") for text in dead.values()]
        names = (*recording.dead, *(recording.channels[index] for index in dead))
        live = [index for index in range(count) if index not in dead]
        recording = replace(take_channels(recording, live), dead=names)
    else:
        advice = "Check the sensor, its cable and the choice of channel."
        problems += [Problem(f"{text}. {advice}", True, "flat") for text in dead.values()]
    return Screening(recording, tuple(dict.fromkeys(problems)))


def _why_dead(row: FloatArray, ends: _Ends) -> str | None:
    low, high = ends
    if not (math.isfinite(low) and math.isfinite(high)):
        finite = row[np.isfinite(row)]
        if not finite.size:
            return "holds no numbers, only NaN"
        return _why_dead(finite, (finite.min(), finite.max()))
    if low == high:
        return "is flat"
    for part in (row[:_GLANCE], row):
        if (part[1:] < part[:-1]).any() and (part[1:] > part[:-1]).any():
            return None
    return "only moves one way, as no vibration does"


def _runs(mask: BoolArray) -> tuple[IntArray, IntArray]:
    """The starts and stops of the runs of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _find_gaps(row: FloatArray, ends: _Ends, sample_rate: float) -> BoolArray | None:
    """Where samples are NaN, or a dropout left zeros or held the last value. None if nowhere."""
    held = row[1:] == row[:-1]
    for span in (1, 2, 4, 7):  # After these, each True stands for 16 equal samples.
        held = held[span:] & held[:-span]
    if not held.any() and all(map(math.isfinite, ends)):
        return None
    gaps = ~np.isfinite(row)
    if held.any():
        starts, stops = _runs(held)
        stops = stops + _HELD - 1
        real = _are_dropouts(np.where(gaps, row[np.argmin(gaps)], row), starts, stops, sample_rate)
        for start, stop in zip(starts[real], stops[real], strict=True):
            gaps[start:stop] = True
    return gaps if gaps.any() else None


def _are_dropouts(
    row: FloatArray, starts: IntArray, stops: IntArray, sample_rate: float
) -> BoolArray:
    """Which runs of one value are dropouts, rather than clipping or coarse quantisation."""
    real = np.ones(len(starts), bool)
    for sign in (1, -1):
        rail = (sign * row).max()
        inner = sign * row[sign * row < rail]
        # Zeros far from a signal with an offset are at its extreme too, but it never nears them.
        if inner.size and (rail != 0 or rail - inner.max() < 0.25 * np.ptp(inner)):
            real &= sign * row[starts] != rail
    steps = np.abs(np.diff(row, prepend=row[0], append=row[-1]))
    moves = steps[steps > 0]
    smallest = 1.5 * moves.min(initial=np.inf)
    gentle = np.minimum(steps[starts], steps[stops]) < smallest
    if gentle.mean() > 0.5 and np.count_nonzero(moves < smallest) > 0.1 * len(moves):
        real[:] = False
    return real | (stops - starts > _HELD_SECONDS * sample_rate)


def _gap_problem(gaps: BoolArray, subject: str, seconds: float) -> Problem:
    starts, stops = _runs(gaps)
    share = float(gaps.mean())
    wide = np.count_nonzero(stops - starts > _BRIDGED)
    what = (
        f"{len(starts)} gap{'s' * (len(starts) > 1)} of NaN, zeros or held values "
        f"({100 * share:.2g}% of its samples)"
    )
    if share > _MOST_MISSING or wide > max(_MOST_GAPS, _MOST_GAPS_A_SECOND * seconds):
        advice = "Record it again, or choose a whole part with `start` and `stop`."
        return Problem(f"{subject} is missing too much: it has {what}. {advice}", fatal=True)
    return Problem(f"{subject} has {what}, now filled in.")


def _mend(row: FloatArray, gaps: BoolArray) -> None:
    good = np.flatnonzero(~gaps)
    row[gaps] = np.interp(np.flatnonzero(gaps), good, row[good])
    mean = row[good].mean(dtype=np.float64)
    starts, stops = _runs(gaps)
    wide = stops - starts > _BRIDGED
    for start, stop in zip(starts[wide], stops[wide], strict=True):
        row[start:stop] = mean


def _level_problems(row: FloatArray, ends: _Ends, subject: str) -> list[Problem]:
    """Clipping, and a signal so weak that the converter resolves only a few levels of it."""
    if np.count_nonzero(row[1:] == row[:-1]) > 0.05 * len(row):
        levels = len(np.unique(row))
        if levels <= 2:
            text = (
                f"{subject} takes no more than two values: it is a dead sensor, a tachometer, or "
                "wholly clipped. Check the sensor, the gain and the choice of channel."
            )
            return [Problem(text, True, "flat")]
        if levels <= _FEW_LEVELS and not _clipped(row, ends):
            advice = "If the machine was running, raise the recorder's gain."
            return [Problem(f"{subject} takes only {levels} values. {advice}")]
    clipped = _clipped(row, ends)
    share = clipped / len(row)
    if share > _MOST_CLIPPED:
        text = f"{subject} is heavily clipped ({share:.0%} of its samples). Record at a lower gain."
        return [Problem(text, True, "clipped")]
    text = f"{subject} is clipped in {clipped} samples."
    if share > _OVERLOADED:
        return [Problem(text, False, "clipped")]
    return [Problem(text)] if clipped else []


def _clipped(row: FloatArray, ends: _Ends) -> int:
    """How many samples pile up against the two ends of the signal's range."""
    low, high = ends
    band = 0.02 * (high - low)
    top, bottom = (int(np.count_nonzero(near)) for near in (row >= high - band, row <= low + band))
    clipped = _piled_up(row, high, band, top) if band and top >= 3 else 0
    return clipped + (_piled_up(-row, -low, band, bottom) if band and bottom >= 3 else 0)


def _piled_up(row: FloatArray, high: np.floating, band: np.floating, count: int) -> int:
    """How many pile up against `high`, if `count` samples lie within `band` of it."""
    on_rail = int(np.count_nonzero(row == high))
    if on_rail >= 3 and on_rail > _PILE_UP * np.count_nonzero(row == row[row < high].max()):
        return on_rail
    if count <= 20 or 2 * on_rail > count:  # They are too few, or too coarse, for the test below.
        return 0
    # An amplifier that saturates before the converter leaves a rail with noise on it.
    within = [np.count_nonzero(row >= high - bands * band) for bands in (3, 4)]
    usual = (within[1] - count) / 3
    return count if within[1] > within[0] and count > _NOISY_PILE_UP * usual else 0
