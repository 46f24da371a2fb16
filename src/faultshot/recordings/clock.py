"""Time columns: telling them from signals, and the sample rate and the gaps that they show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.recordings.names import (
    FREQUENCY_UNITS,
    OTHER_UNITS,
    SECONDS_IN,
    label_key,
    unit_key,
    words,
)
from faultshot.recordings.problems import Problem, Refusal
from faultshot.recordings.readers.contents import SPECTRUM, Contents, Track
from faultshot.recordings.readers.facts import roundest
from faultshot.recordings.roles import meaning

_TIME_WORDS = (
    {"t", "time", "times", "timestamp", "timestamps", "datetime", "elapsed"}
    | {"zeit", "temps", "tiempo", "tempo", "tijd", "czas", "时间", "時間"}
    | {"s", "sec", "secs", "seconds", "ms", "millis", "micros"}
)
_FREQUENCY_WORDS = {"f", "freq", "freqs", "frequency", "frequencies", "frequenz", "hz", "order"}
# A column with no unit is in seconds if that gives at least this rate. In milliseconds it would
# mean 500 kHz or more, which no accelerometer needs. Below it, the user must say.
_PLAINLY_SECONDS = 500
_CHUNK = 2**19
# A step this many times the usual one is a pause in the recording, and not jitter.
_PAUSE = 8
_FEW_PAUSES = 5
# The most that the rate may wander: fault lines are searched within about 2%.
_WANDER = 0.02


@dataclass(frozen=True)
class Clock:
    """What a time column says."""

    step: float | None = None
    """The usual step, in the column's own unit. None for a mere count of rows."""
    sample_rate: float | None = None
    slack: float = 0
    """How far off the rate may be, as a share, for the rounding of the times."""
    problems: tuple[Problem, ...] = ()


def find_axes(probes: Mapping[Track, FloatArray]) -> list[Track]:
    """The columns of times or of row numbers among a file's tracks, given samples of each."""
    axes = []
    timed = any(_is_time(track, values) for track, values in probes.items())
    for place, (track, values) in enumerate(probes.items()):
        if _is_time(track, values):
            axes.append(track)
        elif meaning(track) not in ("speed", "tachometer") and _climbs(values):
            if _is_frequency(track) and not timed:
                raise Refusal(SPECTRUM)
            # Further right and with no name, it may be anything, such as a speed that runs up.
            if place == len(axes) and not (timed and _is_frequency(track)):
                axes.append(track)
    return axes


def _is_time(track: Track, values: FloatArray) -> bool:
    """Whether a track is named as time, and is not a signal named like `X105_DE_time`."""
    named, in_seconds = set(words(track.name)), unit_key(track.unit) in SECONDS_IN
    if not (in_seconds or named & _TIME_WORDS) or unit_key(track.unit) in OTHER_UNITS:
        return False
    if named and named <= _TIME_WORDS and len(track.name) > 2:
        return True
    steps = np.diff(values)
    fewer, more = sorted([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)])
    return bool(fewer < 0.1 * more) if more else in_seconds


def _climbs(values: FloatArray) -> bool:
    """Whether values rise from row to row, but for repeats that rounding makes."""
    steps = np.diff(values)
    return bool(
        len(steps) > 3 and steps.min() >= 0 and np.count_nonzero(steps) > min(32, len(steps) / 2)
    )


def _is_frequency(track: Track) -> bool:
    named = not _FREQUENCY_WORDS.isdisjoint(words(track.name))
    return named or unit_key(track.unit) in FREQUENCY_UNITS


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


def read_clock(contents: Contents, track: Track) -> Clock:
    """Go through a time column, in blocks."""
    count = -(-track.samples // _CHUNK)
    edges = [(track.samples - 1) * part // count for part in range(count + 1)]
    stretches = [_measure(contents.read([track], range(a, b + 1))[0]) for a, b in pairwise(edges)]
    problems = tuple(_problems(stretches))
    duration = sum(stretch.duration for stretch in stretches)
    if not duration > 0:
        return Clock(problems=problems)
    step = duration / sum(stretch.samples for stretch in stretches)
    slack = 2 * sum(stretch.error for stretch in stretches) / duration + 1e-9
    unit = SECONDS_IN.get(unit_key(track.unit)) or SECONDS_IN.get(label_key(track.name))
    named = not _TIME_WORDS.isdisjoint(words(track.name))
    if unit is None and 1 / step >= _PLAINLY_SECONDS:
        if not named and meaning(track) in ("vibration", "other"):
            return Clock()
        unit = 1
    if unit is None:
        counts_rows = abs(step - 1) < 0.01 or (not named and step.is_integer())
        return Clock(None if counts_rows else step, problems=problems)
    return Clock(step, roundest(1 / (step * unit), min(slack, 1e-3)), min(slack, _WANDER), problems)


def _problems(stretches: Sequence[_Stretch]) -> Iterator[Problem]:
    if backwards := sum(stretch.backwards for stretch in stretches):
        yield Problem(
            f"The time column runs backwards in {backwards} place{'s' * (backwards > 1)}. "
            "Sort the rows by time, or save each run to a file of its own.",
            fatal=True,
        )
        return
    steps = [stretch.duration / stretch.samples for stretch in stretches if stretch.samples]
    pauses = sum(stretch.pauses for stretch in stretches)
    if (
        any(stretch.erratic for stretch in stretches)
        or (steps and max(steps) > (1 + _WANDER) * min(steps))
        or pauses > max(_FEW_PAUSES, sum(stretch.samples for stretch in stretches) / 20_000)
    ):
        text = "The time steps are too uneven to use. Export the signal at one fixed sample rate."
        yield Problem(text, fatal=True)
    elif pauses:
        gaps = f"{pauses} gap{'s' * (pauses > 1)}"
        yield Problem(f"The time steps are uneven: samples are missing in {gaps}.")
    elif any(stretch.uneven for stretch in stretches):
        yield Problem("The time steps are slightly uneven, and were taken as even.")


def _measure(values: FloatArray) -> _Stretch:
    rows = np.flatnonzero(np.isfinite(values))
    # Subtracting first keeps every digit of nanoseconds since 1970.
    times = (values[rows] - values[rows].min()).astype(np.float64) if rows.size else values[:0]
    # Times with too few digits repeat. The rows at which they change are still exact.
    changes = np.flatnonzero(np.diff(times)) + 1
    coarse = len(changes) < 0.99 * (len(times) - 1)
    if len(changes) < len(times) - 1:
        kept = changes if coarse else np.append(0, changes)
        rows, times = rows[kept], times[kept]
    counts, lapses = np.diff(rows), np.diff(times)
    backwards = lapses < 0
    if backwards.all():
        return _Stretch(backwards=len(lapses))
    ratios = lapses / counts / np.median((lapses / counts)[~backwards])
    # Among steps that are otherwise all alike, even one missing sample shows.
    exact = not coarse and np.count_nonzero(np.abs(ratios - 1) > 0.05) <= _FEW_PAUSES
    pauses = ratios > (1.5 if exact else _PAUSE)
    counts, lapses = counts[~(pauses | backwards)], lapses[~(pauses | backwards)]
    rows, times = np.append(0, counts.cumsum()), np.append(0, lapses.cumsum())
    step = times[-1] / rows[-1]
    errors = times - step * rows
    rounding = 1.5 * lapses[counts > 1].max(initial=step)
    uneven, erratic = bool(np.abs(errors).max() > rounding), False
    if uneven:
        marks = np.unique(np.linspace(0, len(rows) - 1, 9).astype(int))
        wander = np.ptp(np.diff(times[marks]) / np.diff(rows[marks])) / step
        slips = np.abs(np.diff(errors[::64])) > rounding
        erratic = bool(
            wander > _WANDER or np.count_nonzero(slips) > max(_FEW_PAUSES, 0.1 * len(slips))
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
