"""Time columns: telling them from signals, and the sample rate and the gaps that they show."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.recordings.names import FREQUENCY_UNITS, SECONDS_IN, label_key, unit_key, words
from faultshot.recordings.problems import Problem, Refusal
from faultshot.recordings.readers.contents import SPECTRUM, Contents, Track
from faultshot.recordings.readers.facts import roundest
from faultshot.recordings.roles import meaning

_TIME_WORDS = frozenset(
    "t time times timestamp timestamps datetime zeit temps tiempo tempo tijd czas 时间 時間".split()
    + "s sec secs seconds ms millis micros elapsed".split()
)
_FREQUENCY_WORDS = frozenset("f freq freqs frequency frequencies frequenz hz order orders".split())
# A column with no unit is in seconds if that gives at least this rate. In milliseconds it would
# mean 500 kHz or more, which no accelerometer needs. Below it, the user must say.
_PLAINLY_SECONDS = 500
_CHUNK = 2**19
# A step this many times the usual one is a pause in the recording, and not jitter.
_PAUSE = 8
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


def is_axis(track: Track, values: FloatArray) -> bool:
    """Whether a track, of which `values` are samples, is a column of times or of row numbers."""
    steps = np.diff(values)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if _is_time(track):
        only_time = _TIME_WORDS.issuperset(words(track.name)) and len(track.name) > 2
        if only_time or not min(rises, falls) > 0.1 * max(rises, falls):
            return bool(rises or falls or only_time or unit_key(track.unit) in SECONDS_IN)
    if meaning(track) in ("speed", "tachometer", "other") and not _is_frequency(track):
        return False
    if falls or rises < 0.2 * len(steps) or len(steps) < 4:
        return False
    if _is_frequency(track) and meaning(track) != "speed":
        raise Refusal(SPECTRUM)
    # Unnamed, it must climb evenly, or it may be a speed that runs up.
    return meaning(track) != "speed" and bool(
        rises > 0.9 * len(steps) or np.ptp(steps[steps > 0]) < 0.5 * steps.max()
    )


def _is_time(track: Track) -> bool:
    return unit_key(track.unit) in SECONDS_IN or not _TIME_WORDS.isdisjoint(words(track.name))


def _is_frequency(track: Track) -> bool:
    named = not _FREQUENCY_WORDS.isdisjoint(words(track.name))
    return named or unit_key(track.unit) in FREQUENCY_UNITS


@dataclass(frozen=True)
class _Stretch:
    """The times of a run of samples, with its pauses taken out."""

    samples: float
    duration: float
    error: float
    """The furthest that a time lies from an even spacing."""
    uneven: bool
    wander: float
    pauses: int
    backwards: int


def read_clock(contents: Contents, track: Track) -> Clock:
    """Go through a time column, in blocks."""
    count = -(-track.samples // _CHUNK)
    edges = [(track.samples - 1) * part // count for part in range(count + 1)]
    measured = (_measure(contents.read([track], range(a, b + 1))[0]) for a, b in pairwise(edges))
    stretches = [stretch for stretch in measured if stretch]
    samples, duration = sum(s.samples for s in stretches), sum(s.duration for s in stretches)
    backwards = sum(s.backwards for s in stretches)
    problems = []
    if backwards:
        text = (
            f"The time column runs backwards in {backwards} place{'s' * (backwards > 1)}. "
            "Sort the rows by time, or save each run to a file of its own."
        )
        problems.append(Problem(text, fatal=True))
    if not duration > 0:
        return Clock(problems=tuple(problems))
    step = duration / samples
    slack = 2 * sum(s.error for s in stretches) / duration + 1e-9
    unit = SECONDS_IN.get(unit_key(track.unit)) or SECONDS_IN.get(label_key(track.name))
    if unit is None and 1 / step >= _PLAINLY_SECONDS and meaning(track) != "vibration":
        unit = 1
    steps = [s.duration / s.samples for s in stretches if s.samples]
    wander = max(np.ptp(steps) / step, *(s.wander for s in stretches))
    pauses = sum(s.pauses for s in stretches)
    if wander > _WANDER or pauses > max(5, samples / 20_000):
        text = "The time steps are too uneven to use. Export the signal at one fixed sample rate."
        problems.append(Problem(text, fatal=True))
    elif pauses:
        text = f"The time column has {pauses} gap{'s' * (pauses > 1)}, where samples are missing."
        problems.append(Problem(text))
    elif any(s.uneven for s in stretches):
        problems.append(Problem("The time steps are slightly uneven, and were taken as even."))
    if unit is None:
        counts_rows = abs(step - 1) < 0.01 or not _is_time(track) and step == round(step)
        return Clock(None if counts_rows else step, problems=tuple(problems))
    rate = roundest(1 / (step * unit), min(slack, 1e-3))
    return Clock(step, rate, min(slack, _WANDER), tuple(problems))


def _measure(values: FloatArray) -> _Stretch | None:
    rows = np.flatnonzero(np.isfinite(values))
    times = (
        (values[rows] - values[rows[:1]]).astype(np.float64)
        if values.dtype.kind != "u"
        else values.astype(np.float64)
    )
    # Times with too few digits repeat. The rows at which they change are still exact.
    changes = np.flatnonzero(np.diff(times)) + 1
    if len(changes) < len(times) - 1:
        rows, times = rows[changes], times[changes]
    if len(times) < 2:
        return None
    counts, lapses = np.diff(rows), np.diff(times)
    steps = lapses / counts
    backwards = lapses < 0
    if backwards.all():
        return _Stretch(0, 0, 0, False, 0, 0, len(lapses))
    pauses = steps > _PAUSE * np.median(steps[~backwards])
    counts, lapses = counts[~(pauses | backwards)], lapses[~(pauses | backwards)]
    rows, times = np.append(0, counts.cumsum()), np.append(0, lapses.cumsum())
    step = times[-1] / rows[-1]
    error = float(np.abs(times - step * rows).max())
    rounding = 1.5 * lapses[counts > 1].max(initial=step)
    wander = 0.0
    if error > rounding:
        marks = np.unique(np.linspace(0, len(rows) - 1, 9).astype(int))
        local = np.diff(times[marks]) / np.diff(rows[marks])
        wander = float(np.ptp(local) / step)
    return _Stretch(
        rows[-1],
        times[-1],
        error,
        error > rounding,
        wander,
        int(pauses.sum()),
        int(backwards.sum()),
    )
