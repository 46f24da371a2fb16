"""Times that are split over several columns, such as hour, minute, second and microsecond."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faultshot.arrays import FloatArray
from faultshot.recordings.clock import MOSTLY_ONE_WAY
from faultshot.recordings.dates import DAY
from faultshot.recordings.names import SECONDS_IN, unit_key, words
from faultshot.recordings.readers.contents import Contents, Track

_UNIX_SECONDS = 1e9
"""A larger whole number counts the seconds since 1970."""
_MOST_TICKS = 0.05
"""The share of rows in which a column of whole seconds may change: one in 20 is 20 Hz."""


def join_clock(contents: Contents, probes: Mapping[Track, FloatArray]) -> Contents:
    """`contents`, with one column of seconds in place of the columns of a split clock.

    Such a clock is a run of whole numbers that seldom change, and then one that mostly rises.
    """
    tracks, first = list(contents.tracks), 0
    for last, track in enumerate(tracks):
        values = probes[track]
        steps = np.diff(values)
        if not steps.size or values.min() < 0 or track.samples != tracks[first].samples:
            first = last + 1
            continue
        rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        if rises + falls <= _MOST_TICKS * len(steps) and (values % 1 == 0).all():
            continue
        parts = tracks[first : last + 1]
        if (
            len(parts) > 1
            and falls < MOSTLY_ONE_WAY * rises
            and (weights := _weights(parts, probes))
        ):
            tracks[first : last + 1] = [_joined(contents, parts[-len(weights) :], weights)]
            return replace(contents, tracks=tracks)
        first = last + 1
    return contents


def _weights(parts: Sequence[Track], probes: Mapping[Track, FloatArray]) -> list[float] | None:
    """The seconds in one step of each of the last columns. None where they are no clock."""
    *slow, fine = parts
    tops, values = [probes[track].max() for track in slow], probes[fine]
    unit = _seconds_in(fine)
    if (values % 1 != 0).any() and values.max() < 61 and unit in (None, 1):
        is_clock = len(tops) > 1 and tops[-2] < 24 and tops[-1] < 60
        # A run's number and its load before a plain time column look like hours and minutes too.
        return (
            [3600, 60, 1]
            if is_clock and (values[0] > 0.01 or unit) and not _is_time(fine)
            else None
        )
    if len(tops) > 2 and tops[-3] < 24 and tops[-2] < 60 and tops[-1] < 61:
        coarse = [3600.0, 60.0, 1.0]
    elif tops[-1] > _UNIX_SECONDS or _seconds_in(slow[-1]) == 1:
        coarse = [1.0]
    else:
        return None
    if unit is None:
        steps = np.diff(values)
        wraps = (steps < 0).any() and probes[slow[-1]].min() < tops[-1]
        if np.median(steps) == 1 and not (wraps and values.max() == 999):
            return None  # It counts rows.
        unit = next((size for size in (1e-3, 1e-6, 1e-9) if values.max() * size <= 1), None)
    return [*coarse, unit] if unit and values.max() * unit <= 1 else None


def _seconds_in(track: Track) -> float | None:
    keys = [unit_key(track.unit), *words(track.name)[-1:]]
    return next((SECONDS_IN[key] for key in keys if key in SECONDS_IN), None)


def _is_time(track: Track) -> bool:
    return not {"t", "time"}.isdisjoint(words(track.name))


def _joined(contents: Contents, parts: Sequence[Track], weights: Sequence[float]) -> Track:
    origins = [float(row[0]) for row in contents.read(parts, range(1))]

    def fetch(part: slice) -> NDArray[Any]:
        rows = np.array(contents.read(parts, range(part.start, part.stop)), np.float64)
        seconds: NDArray[Any] = np.array(weights) @ (rows - np.nan_to_num(origins)[:, None])
        return np.where(seconds < -DAY / 2, seconds + DAY, seconds)  # Past midnight.

    return Track("time", parts[0].samples, fetch, unit="s", group=parts[0].group)
