"""Time columns: telling them from signals, and the sample rate and the gaps that they show."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.plurals import counted
from faultshot.recordings.names import (
    FREQUENCY_UNITS,
    OTHER_UNITS,
    SECONDS_IN,
    TIME_WORDS,
    axis_unit,
    is_motion,
    last_words,
    unit_key,
)
from faultshot.recordings.problems import Problem
from faultshot.recordings.readers.contents import Contents, Track
from faultshot.recordings.readers.facts import LOWEST_BARE_RATE, roundest
from faultshot.recordings.roles import meaning

_CHUNK, _IN_CACHE = 2**19, 2**14
_PAUSE = 8
"""A step this many times the usual one is a pause in the recording, and not jitter."""
_FEW_PAUSES = 5
_SAMPLES_A_PAUSE = 20_000
"""A long recording may pause once in this many samples, which is about once a second."""
_WANDER = 0.02
"""The most that the rate may wander, as a share: fault lines are searched within about 2%."""
_EMPTY_WORD = re.compile(
    r"(?:x|v|var|axis|value|data|col|column|unnamed|ch|channel|signal|sensor|trace|name|label|title"
    r"|legend|kanal|kanalname)s?"
)
"""What programs call any column, and the keys that stand above the first one in a header."""
# The figures below come from no standard. They pass times that are rounded or that jitter.
MOSTLY_ONE_WAY = 0.1
"""Times step backwards under this share as often as forwards. Vibration does both alike."""
_FEWEST_RISES = 32
"""An axis rises in half of its rows, or in this many where rounding repeats its values."""
_COARSE = 0.01
"""Where over this share of the times repeat, they were written with too few digits."""
_ALIKE, _MISSING = 0.05, 1.5
"""Steps within the first share of the usual one are alike. Among such steps, one that is the
second times as long has lost a sample."""
_SLIP_SAMPLES, _MOST_SLIPS = 64, 0.1
"""Times are erratic if they slip by over a step in this share of the stretches of this length."""


@dataclass(frozen=True)
class Clock:
    """What a time column says."""

    step: float | None = None
    """The usual step, in the column's own unit. None for a mere count of rows."""
    sample_rate: float | None = None
    slack: float = 0
    """How far off the rate may be, as a share, for the rounding of the times."""
    problems: tuple[Problem, ...] = ()


def find_axes(probes: Mapping[Track, FloatArray]) -> dict[Track, str | None]:
    """The columns of times, row numbers, frequencies or angles, with any unit that they have."""
    times = {track for track, values in probes.items() if is_time(track, values)}
    timed = {track.samples for track in times}
    axes: dict[Track, str | None] = {}
    for place, (track, values) in enumerate(probes.items()):
        if track in times:
            axes[track] = time_unit(track, values)
            continue
        unit = axis_unit(track.name, track.unit)
        is_frequency = unit_key(unit) in FREQUENCY_UNITS
        is_signal = meaning(track) in ("speed", "tachometer") and unit_key(unit) != "cpm"
        if track.quantity or is_signal:
            continue
        if _climbs(values) or (is_frequency and _climbs(values[::-1])):
            is_other = unit is not None and unit_key(unit) not in SECONDS_IN
            # Beside times, an angle is one more signal. So is a nameless ramp further right.
            repeats = any(np.array_equal(values, probes[axis]) for axis in axes)
            if track.samples not in timed if is_other else (place == len(axes) or repeats):
                axes[track] = unit or track.axis_unit
    return axes


def time_unit(track: Track, values: FloatArray) -> str | None:
    """The unit of a column of times, as far as its heading or its size tells."""
    keys = (unit_key(track.unit), *last_words(track.name))
    stated = next((key for key in keys if key in SECONDS_IN), None)
    return stated or track.axis_unit or unix_unit(values)


def unix_unit(values: FloatArray) -> str | None:
    """The unit in which these are Unix times of this century, if any."""
    units = ("s", "ms", "us", "ns")
    return next((u for u in units if values.size and 1e9 < values[0] * SECONDS_IN[u] < 4e9), None)


def is_time(track: Track, values: FloatArray) -> bool:
    """Whether a track holds times, and is no signal with a name like `Time` or `X105_DE_time`."""
    named, in_seconds = set(last_words(track.name)), unit_key(track.unit) in SECONDS_IN
    if track.calendar:
        return True
    measures = track.quantity or is_motion(track.unit) or unit_key(track.unit) in OTHER_UNITS
    if measures or not (in_seconds or named & TIME_WORDS):
        return False
    # Times that are out of order are still times, but they do not swing about zero.
    if named and named <= TIME_WORDS and len(track.name) > 2 and not (values < 0).any():
        return True
    steps = np.diff(values)
    fewer, more = sorted([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)])
    return bool(fewer < MOSTLY_ONE_WAY * more) if more else in_seconds


def _climbs(values: FloatArray) -> bool:
    """Whether values rise from row to row, but for repeats that rounding makes."""
    steps = np.diff(values)
    fewest = min(_FEWEST_RISES, len(steps) / 2)
    return bool(len(steps) > 3 and steps.min() >= 0 and np.count_nonzero(steps) > fewest)


@dataclass(frozen=True)
class _Stretch:
    """The times of a run of samples, with its pauses taken out."""

    samples: int = 0
    duration: float = 0
    error: float = 0
    """The furthest that a time lies from an even spacing."""
    uneven: bool = False
    erratic: bool = False
    pauses: int = 0
    backwards: int = 0


def read_clock(contents: Contents, track: Track, stated: str | None) -> Clock:
    """Go through a time column, in blocks. `stated` is its unit, where that is known."""
    count = -(-track.samples // _CHUNK)
    edges = [(track.samples - 1) * part // count for part in range(count + 1)]
    stretches = [_measure(contents.read([track], range(a, b + 1))[0]) for a, b in pairwise(edges)]
    problems = tuple(_problems(stretches))
    duration = sum(stretch.duration for stretch in stretches)
    if not duration > 0:
        return Clock(problems=problems)
    step = duration / sum(stretch.samples for stretch in stretches)
    slack = 2 * sum(stretch.error for stretch in stretches) / duration + 1e-9
    unit = SECONDS_IN.get(unit_key(stated))
    named = not TIME_WORDS.isdisjoint(last_words(track.name))
    if not named and abs(step - 1) < 1e-9:
        return Clock(problems=problems)  # It counts rows, whatever the unit of the file's axis.
    if unit is None and 1 / step >= LOWEST_BARE_RATE:
        if not named and (track.unit or meaning(track) in ("vibration", "other")):
            return Clock()
        unit = 1 if named or is_nameless(track) else None
    if unit is None:
        counts_rows = abs(step - 1) < 0.01 or (not named and step.is_integer())
        return Clock(None if counts_rows else step, problems=problems)
    return Clock(step, roundest(1 / (step * unit), min(slack, 1e-3)), min(slack, _WANDER), problems)


def is_nameless(track: Track) -> bool:
    """Whether a column's name says nothing. Any other unknown name may mean turns or mm."""
    in_matrix = track.name.removeprefix(f"{track.group}_").isdecimal()
    return in_matrix or all(map(_EMPTY_WORD.fullmatch, last_words(track.name)))


def _problems(stretches: Sequence[_Stretch]) -> Iterator[Problem]:
    if backwards := sum(stretch.backwards for stretch in stretches):
        yield Problem(
            f"The time column runs backwards in {counted(backwards, 'place')}. "
            "Sort the rows by time, or save each run to a file of its own.",
            fatal=True,
        )
        return
    steps = [stretch.duration / stretch.samples for stretch in stretches if stretch.samples]
    pauses = sum(stretch.pauses for stretch in stretches)
    if (
        any(stretch.erratic for stretch in stretches)
        or (steps and max(steps) > (1 + _WANDER) * min(steps))
        or pauses
        > max(_FEW_PAUSES, sum(stretch.samples for stretch in stretches) / _SAMPLES_A_PAUSE)
    ):
        text = "The time steps are too uneven to use. Export the signal at one fixed sample rate."
        yield Problem(text, fatal=True)
    elif pauses:
        gaps = counted(pauses, "gap")
        yield Problem(f"The time steps are uneven: samples are missing in {gaps}.")
    elif any(stretch.uneven for stretch in stretches):
        yield Problem("The time steps are slightly uneven, and were taken as even.")


def _measure_even(values: FloatArray) -> _Stretch | None:
    """The usual case, in fewer passes: all times are there, and none is half a step off."""
    if len(values) < 2:
        return None
    duration = float(values[-1] - values[0])
    step, least, most, error = duration / (len(values) - 1), np.inf, -np.inf, 0.0
    for start in range(0, len(values) - 1, _IN_CACHE):
        piece = values[start : start + _IN_CACHE + 1]
        steps = np.diff(piece)
        least, most = np.minimum(least, steps.min()), np.maximum(most, steps.max())
        errors = piece - values[0] - step * np.arange(start, start + len(piece), dtype=np.float64)
        error = max(error, float(errors.max()), -float(errors.min()))
    is_even = 0 < least <= most < (1 + _ALIKE) * least and error < step / 2
    return _Stretch(len(values) - 1, duration, error) if is_even else None


def _measure(values: FloatArray) -> _Stretch:
    if even := _measure_even(values):
        return even
    rows = np.flatnonzero(np.isfinite(values))
    # Subtracting first keeps every digit of nanoseconds since 1970.
    times = (values[rows] - values[rows].min()).astype(np.float64) if rows.size else values[:0]
    # Times with too few digits repeat. The rows at which they change are still exact.
    changes = np.flatnonzero(np.diff(times)) + 1
    coarse = len(changes) < (1 - _COARSE) * (len(times) - 1)
    if len(changes) < len(times) - 1:
        kept = changes if coarse else np.append(0, changes)
        rows, times = rows[kept], times[kept]
    counts, lapses = np.diff(rows), np.diff(times)
    backwards = lapses < 0
    if backwards.all():
        return _Stretch(backwards=len(lapses))
    ratios = lapses / counts / np.median((lapses / counts)[~backwards])
    # Among steps that are otherwise all alike, even one missing sample shows.
    exact = not coarse and np.count_nonzero(np.abs(ratios - 1) > _ALIKE) <= _FEW_PAUSES
    pauses = ratios > (_MISSING if exact else _PAUSE)
    counts, lapses = counts[~(pauses | backwards)], lapses[~(pauses | backwards)]
    rows, times = np.append(0, counts.cumsum()), np.append(0, lapses.cumsum())
    step = times[-1] / rows[-1]
    errors = times - step * rows
    rounding = _MISSING * lapses[counts > 1].max(initial=step)
    uneven, erratic = bool(np.abs(errors).max() > rounding), False
    if uneven:
        marks = np.unique(np.linspace(0, len(rows) - 1, 9).astype(int))
        wander = np.ptp(np.diff(times[marks]) / np.diff(rows[marks])) / step
        slips = np.abs(np.diff(errors[::_SLIP_SAMPLES])) > rounding
        erratic = bool(
            wander > _WANDER or np.count_nonzero(slips) > max(_FEW_PAUSES, _MOST_SLIPS * len(slips))
        )
    error = float(np.abs(errors).max())
    return _Stretch(
        int(rows[-1]),
        float(times[-1]),
        error,
        uneven,
        erratic,
        int(pauses.sum()),
        int(backwards.sum()),
    )
