"""Telling a table of overall values, and a spectrum with no heading, from a waveform."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.recordings.clock import MOSTLY_ONE_WAY, is_time, time_unit, unix_unit
from faultshot.recordings.dates import EPOCH, NO_ZONE, count_of_time
from faultshot.recordings.keys import PLACE_KEYS, key_of
from faultshot.recordings.limits import SHORTEST_SIGNAL
from faultshot.recordings.measures import measure_of
from faultshot.recordings.names import FREQUENCY_UNITS, SECONDS_IN, axis_unit, unit_key
from faultshot.recordings.readers.contents import Calendar, Contents, Track
from faultshot.recordings.readers.facts import LOWEST_BARE_RATE, stated_lines
from faultshot.recordings.roles import is_named_spectrum, meaning

Kind = Literal["waveform", "spectrum", "values"]

_HEAD_ROWS = 2**14
_SLOW_SECONDS, _SLOW_SHARE = 0.5, 1 / 8
"""Rows are readings, and no samples, where this share of them follow the last by this long."""
_SKEW, _FLOOR = 1.5, 0.5
"""A spectrum reaches the first number of times as far above its median as below it, and its least
line is under the second share of the median. That of noise alone gives about 2.1 and 0.05."""
_SKEW_OF_COUNTS = 3
"""A converter's counts never fall below zero either. They give about 1, and up to 2 with knocks."""


@dataclass(frozen=True)
class DecibelShape:
    """What levels in dB look like. Chosen on spectra and waveforms of 13 public rigs."""

    largest: float = 250
    least_span: float = 15
    """In dB. A machine's spectrum spans more from its floor to its lines."""
    linear: float = 5
    """Positive lines that reach this many times their median are amplitudes."""
    offset: float = 0.3
    """In standard deviations. The mean of a waveform with no offset lies nearer to zero."""
    wander: float = 0.2
    """The share of the variance that lies between the means of 16 stretches: the floor's shape."""
    rough: float = 1.1
    """The second differences over the first. A spectrum's noise gives 1.4, and a slow wave 0."""
    dips: float = 1.35
    """A single transform's noise reaches 1.8 times as far under its median as over it."""
    peaks: float = 2.5
    """Averaged lines reach this many times as far over the median as any value lies under it."""


_DECIBELS = DecibelShape()


def head_of(contents: Contents, tracks: Sequence[Track]) -> list[FloatArray]:
    """The first rows of each track."""
    if not tracks:
        return []
    rows = min(_HEAD_ROWS, *(track.samples for track in tracks))
    return [np.asarray(row, np.float64) for row in contents.read(tracks, range(rows))]


def is_time_heading(track: Track) -> bool:
    return key_of(track.heading) == "time"


def row_clock(contents: Contents) -> Track | None:
    """The column that gives each row's time, in seconds. One with dates goes before the others."""
    if dated := [track for track in contents.tracks if track.calendar]:
        return max(dated, key=is_time_heading)
    clocks = []
    for track in contents.tracks if contents.has_axes else ():
        nameless_first = track is contents.tracks[0] and not track.name
        named = is_time_heading(track)
        if not (named or nameless_first or unit_key(track.unit) in SECONDS_IN):
            continue
        (head,) = head_of(contents, [track])
        head = head[np.isfinite(head)]
        if (unit := unix_unit(head)) and unit == unix_unit(np.sort(head)):
            return _scaled_clock(contents, track, SECONDS_IN[unit], Calendar(EPOCH))
        # Beside the names of machines, such a number is a date, and no count of milliseconds.
        is_placed = any(key_of(label.name) in PLACE_KEYS for label in contents.labels)
        if is_placed and (days := clock_of_days(contents, track)):
            return days
        if len(head) > 1 and is_time(track, head):
            is_quick = 0 < np.median(np.diff(head)) <= 1 / LOWEST_BARE_RATE
            unit = time_unit(track, head) or ("s" if is_quick else "")
            if unit in SECONDS_IN:
                clocks.append(_scaled_clock(contents, track, SECONDS_IN[unit], None))
    return clocks[0] if clocks else None


def clock_of_days(contents: Contents, track: Track) -> Track | None:
    """A time column as a clock, if it counts days as Excel and MATLAB do."""
    if track.unit or not is_time_heading(track):
        return None
    (head,) = head_of(contents, [track])
    counts = {count_of_time(float(number)) for number in (np.nanmin(head), np.nanmax(head))}
    if len(counts) > 1 or not (count := counts.pop()):
        return None
    calendar = Calendar(EPOCH.replace(tzinfo=NO_ZONE), whole_seconds=True)
    return _scaled_clock(contents, track, count[1], calendar, count[0])


def _scaled_clock(
    contents: Contents, track: Track, seconds: float, calendar: Calendar | None, zero: float = 0
) -> Track:
    """A column of numbers as a clock. Each of its units is so many `seconds`."""

    def fetch(part: slice) -> FloatArray:
        (row,) = contents.read([track], range(part.start, part.stop))
        times = (np.asarray(row, np.float64) - zero) * seconds
        return times.round() if calendar and calendar.whole_seconds else times

    return replace(track, fetch=fetch, column=0, unit="s", calendar=calendar)


def holds_values(contents: Contents) -> bool:
    """Whether each row is a reading: its headings say so, or its rows are far apart in time."""
    if not contents.has_axes or not contents.tracks:
        return False
    if any(_is_frequency_axis(contents, track) for track in contents.tracks):
        return False
    clock = row_clock(contents)
    hours = (label for label in contents.labels if key_of(label.name) == "time")
    if not clock and any(len(t.texts) > _SLOW_SHARE * t.samples and _are_hours(t) for t in hours):
        return True
    if not clock and states_lines(contents):
        return False
    if clock and not any(t.sample_rate for t in contents.tracks) and _is_slow(contents, clock):
        return True
    return _has_overall_headings(contents, timed=bool(clock))


def states_lines(contents: Contents) -> bool:
    """Whether the names or the header of a file with no frequencies say that it is a spectrum."""
    lines = stated_lines(contents.properties)
    in_hertz = any(found and found[1] for found in (lines.step, lines.end))
    is_long = contents.tracks[0].samples >= SHORTEST_SIGNAL
    return is_long and (in_hertz or any(map(is_named_spectrum, contents.tracks)))


def quantity_labels(contents: Contents) -> list[Track]:
    """The columns of a long table that say what each row's value is, such as `velocity RMS`."""
    return [
        label
        for label in contents.labels
        if key_of(label.name) in ("channel", None)
        and any(measure_of(text) for text in label.texts[:200])
    ]


def looks_like_spectrum(values: FloatArray) -> bool:
    """Whether finite numbers are shaped like the amplitudes of lines."""
    if len(values) < SHORTEST_SIGNAL or values.min() < 0:
        return False
    low, middle, high = values.min(), np.median(values), values.max()
    skew = _SKEW if (values % 1).any() else _SKEW_OF_COUNTS
    if not (high - middle > skew * (middle - low) and low <= _FLOOR * middle):
        return False
    # A tachometer's pulses have the same outline, but reach their top again and again.
    return bool(np.mean(values > 0.8 * high) < 0.02 + 4 / len(values))


def looks_like_decibels(values: FloatArray, shape: DecibelShape = _DECIBELS) -> bool:
    """Whether finite numbers are shaped like a spectrum in dB.

    A vibration swings evenly about one level. Levels lie away from zero, and either follow a floor
    that rises and falls, or reach further to one side.
    """
    if len(values) < SHORTEST_SIGNAL or not (values % 1).any():
        return False
    low, under, middle, over, high = np.quantile(values, [0, 0.05, 0.5, 0.95, 1])
    if max(high, -low) > shape.largest or high - low < shape.least_span:
        return False
    is_linear = low >= 0 and (high > shape.linear * middle or looks_like_spectrum(values))
    if is_linear or abs(values.mean()) < shape.offset * values.std():
        return False
    means = values[: len(values) // 16 * 16].reshape(16, -1).mean(axis=1)
    is_rough = np.abs(np.diff(values, 2)).mean() > shape.rough * np.abs(np.diff(values)).mean()
    wanders = means.var() > shape.wander * values.var()
    dips = middle - under > shape.dips * (over - middle)
    return bool(is_rough and (wanders or dips or high - middle > shape.peaks * (middle - low)))


def is_in_decibels(track: Track, values: FloatArray) -> bool:
    """By the unit in its heading or, with none, by the shape of its finite `values`."""
    unit = track.unit or track.shared_unit or measure_of(track.name).unit
    return unit.lower().startswith("db") if unit else looks_like_decibels(values)


def _is_frequency_axis(contents: Contents, track: Track) -> bool:
    """Whether a column counts up the lines of one spectrum, or of several in turn."""
    if unit_key(axis_unit(track.name, track.unit) or track.axis_unit) not in FREQUENCY_UNITS:
        return False
    steps = np.diff(head_of(contents, [track])[0])
    fewer, more = sorted([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)])
    return bool(more > max(len(steps) / 2, 8) and fewer < MOSTLY_ONE_WAY * more)


def _are_hours(label: Track) -> bool:
    return bool(re.fullmatch(r"\d\d?:\d\d", label.texts[0]))


def _is_slow(contents: Contents, clock: Track) -> bool:
    named = [label for label in contents.labels if key_of(label.name) not in ("running", None)]
    times, *codes = head_of(contents, [clock, *named, *quantity_labels(contents)])
    if len(times) < SHORTEST_SIGNAL and clock.calendar and quantity_labels(contents):
        return True
    order = np.lexsort([times, *codes])
    apart = np.diff(times[order]) >= _SLOW_SECONDS
    for column in codes:
        apart |= np.diff(column[order]) != 0
    return not apart.size or bool(apart.mean() > _SLOW_SHARE)


def _has_overall_headings(contents: Contents, *, timed: bool) -> bool:
    """Whether a heading names an overall value, and no column beside it is a signal.

    A waveform may be headed `g peak` or `envelope` too, so in a table with quick times only an RMS
    or a crest factor counts.
    """
    overall = []
    for track in contents.tracks:
        measure = measure_of(track.name, track.unit)
        if measure.statistic == "rms" or measure.quantity == "crest":
            overall.append(track)
        elif measure.statistic or measure.quantity == "envelope":
            if not (timed or track.sample_rate):
                overall.append(track)
        elif track.samples == 1:  # A sensor's message of values alone.
            overall += [track] if measure else []
        elif meaning(track) in ("vibration", "sensor") and not is_time_heading(track):
            return False
    # Some loggers write -1 or -9999 for a missing value. A signal is below zero half of the time.
    return bool(overall) and all(np.mean(row < 0) < 0.25 for row in head_of(contents, overall))
