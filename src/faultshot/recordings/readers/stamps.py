"""Columns of time stamps and of texts, turned into numbers a batch at a time."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from faultshot.arrays import FloatArray
from faultshot.recordings.dates import AmbiguousDate, is_time, meanings_of
from faultshot.recordings.limits import MAX_VARIABLES
from faultshot.recordings.names import as_text, label_key
from faultshot.recordings.readers.contents import Calendar, Track

_STAMP = r"^(?P<hour>.*?\d):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,:]\d+)?))?(?P<zone>.*)$"
_NO_HOUR = r"^\d\d?:\d\d[.,]\d+$"
"""Minutes and seconds, as Excel shows a time with a fraction."""
_HOUR = 4096
"""A stamp is stored as its hour's number times this, plus the seconds into that hour."""


def numbers_of(array: Any, missing: float = np.nan) -> FloatArray:
    """An Arrow array of numbers as float64. Arrow's own `to_numpy` would import pandas."""
    array = _whole(array).cast(pa.float64(), safe=False)
    validity, data = array.buffers()
    values = np.frombuffer(data or b"", np.float64)[array.offset : array.offset + len(array)]
    if not array.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
    return np.where(valid[array.offset : array.offset + len(array)], values, missing)


def _whole(array: Any) -> Any:
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def joined(left: Any, between: str, right: Any) -> Any:
    """Two columns of text as one. Given `between` as it is, Arrow would import pandas."""
    separators = pc.utf8_replace_slice(left, start=0, stop=2**30, replacement=between)
    return pc.binary_join_element_wise(left, right, separators)


def _distinct(cells: Any) -> tuple[Any, Any]:
    """The different texts of a column, and for each row the index of its text, or -1."""
    encoded = pc.dictionary_encode(_whole(cells))
    texts = pc.utf8_trim(encoded.dictionary, characters=" \t\"'\N{NO-BREAK SPACE}")
    return texts, numbers_of(encoded.indices, -1).astype(np.intp)


class Texts:
    """Numbers the texts of a column, such as the names of machines."""

    def __init__(self) -> None:
        self._codes: dict[str, tuple[int, str]] = {}
        """Texts that differ only in case or spaces are one, in its first spelling."""

    def encode(self, cells: Any) -> FloatArray:
        """The number of each cell's text. A column of ever new texts, such as remarks, gets NaN."""
        if len(self._codes) > MAX_VARIABLES:
            return np.full(len(cells), np.nan)
        texts, rows = _distinct(cells)
        tidy = (as_text(text) or "" for text in texts.to_pylist())
        codes = [
            self._codes.setdefault(label_key(text), (len(self._codes), text))[0] for text in tidy
        ]
        numbers: FloatArray = np.array([*codes, np.nan])[rows]
        return numbers

    def describe(self, track: Track) -> Track:
        return replace(track, texts=tuple(text for _, text in self._codes.values()))


class Stamps:
    """Reads a column of stamps. Only each different hour goes through the parser of dates.

    Whether the day or the month stands first is known only at the end of the column. So the rows
    are stored with the number of their hour, and `describe` gives a track that looks the hour up.
    """

    def __init__(self) -> None:
        self._hours: dict[str, int] = {}
        self._meanings: list[dict[bool, datetime]] = []
        self._dated: bool | None = None
        self._last: float | None = None

    def encode(self, cells: Any) -> FloatArray:
        """A number for each stamp, and NaN for any other cell."""
        texts, rows = _distinct(cells)
        hourless = bool(pc.any(pc.match_substring_regex(texts[:9], _NO_HOUR)).as_py())
        if hourless:
            texts = pc.utf8_replace_slice(texts, start=0, stop=0, replacement="0:")
        parts = pc.extract_regex(texts, _STAMP)
        hour, minute, second, zone = parts.flatten()
        second = pc.replace_substring(pc.replace_substring(second, ",", "."), ":", ".")
        second = pc.utf8_replace_slice(second, start=0, stop=0, replacement="0")
        seconds = 60 * numbers_of(minute, 0) + numbers_of(second, 0)
        hours, index = _distinct(pc.coalesce(joined(hour, ":00:00", zone), texts))
        hours = hours.to_pylist()
        if self._dated is None and any(hours):
            self._dated = any(map(is_time, hours[:20]))
        if self._dated:
            starts = [self._number(text) for text in hours]
            values: FloatArray = np.append(np.array(starts)[index] + seconds, np.nan)[rows]
            return values
        clock = [text.partition(":00:00")[0][-2:].strip(" T") for text in hours]
        starts = [3600 * int(text) if text.isdecimal() else np.nan for text in clock]
        seconds[np.isnan(numbers_of(minute))] = np.nan
        values = np.append(np.array(starts)[index] + seconds, np.nan)[rows]
        return self._unwrapped(values, 3600 if hourless else 12 * 3600)

    def describe(self, track: Track) -> Track:
        """The track of the stored numbers as one of seconds, with its calendar if it has dates."""
        hours = self._meanings
        if not hours:
            return replace(track, unit="s")
        shown = Counter(order for hour in hours if len(hour) == 1 for order in hour)
        if len(shown) == 1 or not (unclear := [n for n, h in enumerate(hours) if _differ(h)]):
            return _in_order(track, hours, day_first=shown[True] >= shown[False])
        both = hours[unclear[0]]
        written = list(self._hours)[unclear[0]].split()[0]
        doubt = f"{written}, which {AmbiguousDate(both[True], both[False])}"
        # Until the user says, the order holds in which the rows lie closer together.
        likelier, rival = sorted((True, False), key=lambda order: _span(hours, order))
        return _in_order(track, hours, likelier, doubt, _in_order(track, hours, rival))

    def _number(self, hour: str) -> float:
        if hour not in self._hours:
            if not (meanings := meanings_of(hour)):
                return np.nan
            self._meanings.append(meanings)
        return _HOUR * self._hours.setdefault(hour, len(self._hours))

    def _unwrapped(self, seconds: FloatArray, period: float) -> FloatArray:
        """Times of day that go on rising past the end of the clock's face."""
        known = np.isfinite(seconds)
        if known.any():
            last = seconds[known][0] if self._last is None else self._last
            seconds[known] = np.unwrap(np.append(last, seconds[known]), period=period)[1:]
            self._last = seconds[known][-1]
        return seconds


def _differ(meanings: dict[bool, datetime]) -> bool:
    return len(set(meanings.values())) > 1


def _times(hours: list[dict[bool, datetime]], day_first: bool) -> list[datetime]:
    return [hour.get(day_first) or hour[not day_first] for hour in hours]


def _span(hours: list[dict[bool, datetime]], day_first: bool) -> float:
    times = _times(hours, day_first)
    return (max(times) - min(times)).total_seconds()


def _in_order(
    track: Track,
    hours: list[dict[bool, datetime]],
    day_first: bool,
    doubt: str | None = None,
    rival: Track | None = None,
) -> Track:
    times = _times(hours, day_first)
    starts = np.array([*((time - times[0]).total_seconds() for time in times), np.nan])

    def fetch(part: slice) -> FloatArray:
        stored = track.fetch(part)
        hour = np.floor(stored / _HOUR)
        start = starts[np.nan_to_num(hour, nan=-1).astype(np.intp)]
        seconds: FloatArray = start + (stored - _HOUR * hour)
        return seconds

    calendar = Calendar(times[0], doubt=doubt, day_first=day_first, rival=rival)
    return replace(track, fetch=fetch, unit="s", calendar=calendar)
