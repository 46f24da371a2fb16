"""Dates and times, as people, spreadsheets and instruments write them.

Every time that leaves this module has a zone, so any two can be compared. A time that was written
with no zone keeps its digits and gets `NO_ZONE`. The computer's own zone is never used.
"""

import numbers
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

NO_ZONE = timezone(timedelta(), "no zone")
"""It counts as UTC, until `in_zone` gives it the zone of a plant."""
_YEARS = range(1950, 2200)
"""Outside these, a year is a slip or comes from a clock that was never set."""
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY = 86_400
"""In seconds."""
_COUNTS = (
    (20_000, 80_000, 25_569, DAY),  # Excel's days.
    (715_000, 775_000, 719_529, DAY),  # MATLAB's days.
    *((1e9 * 1000**n, 2.5e9 * 1000**n, 0, 1000.0**-n) for n in range(4)),  # Unix s, ms, µs and ns.
)
"""Times as one number: its least and greatest value, its value in 1970, and its step in seconds."""
_MONTHS = (
    *("jan|ene|gen", "fe[bv]", "mar|mrz|mrt", "a[pbv]r", "ma[yig]|mei", "jun|juin|giu"),
    *("jul|juil|lug", "aug|ago|aou", "se[pt]", "o[cku]t|ott", "nov", "d[ei][cz]"),
)
"""How each month starts in English and in the languages of western Europe, without accents."""
_WEEKDAY = r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_FILLER = rf"{_WEEKDAY}|\b(?:of|at|de|um|uhr|klo)\b|(?<=\d)(?:st|nd|rd|th)\b|[年月日号년월일]"
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
"""Hours from UTC. Names that stand for several zones, such as CST and IST, are left out."""
_AFTERNOON = {"上午": False, "下午": True, "午前": False, "午後": True, "오전": False, "오후": True}
_TIME_OF_DAY = re.compile(
    rf"(?:(?P<half>{'|'.join(_AFTERNOON)})\s*)?t?(?<!\d)(?P<hour>\d\d?)"
    # Some countries write 10.30.15. It is told from a date by standing after one.
    r"(?::|(?<=\d\s\d)\.|(?<=\d\s\d\d)\.)(?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,:](?P<fraction>\d+))?)?(?!\d)"
    r"(?:\s*(?P<letter>[ap])\.? ?m\b\.?)?"
    r"(?:\s*\(?(?P<zone>(?!uhr)[a-z]{1,5}(?=\s*(?:[-+)]|\d{4}$|$)))?"
    r"\s*(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?(?![\d/.-]))?\)?)?"
)
_YEAR = r"(?:19|20)\d\d"
_MONTH_NAME = (
    r"(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
"""In a file's name only English months count, so that `mari` or `setup` makes no date."""
# These two are slow to compile, and most commands never need them.
_IN_NAME = (
    rf"(?i)(?<!\d)(?P<date>{_YEAR}([-_. ]?)[01]\d\2[0-3]\d|\d\d?([-_.])\d\d?\3{_YEAR}"
    rf"|{_YEAR}([-.])\d\d?\4\d\d?|{_YEAR}[年년] ?\d\d?[月월] ?\d\d?[日일号]?"
    rf"|(?<![a-z])\d\d?([-_. ]?){_MONTH_NAME}\5{_YEAR}|{_MONTH_NAME}[-_. ]?\d\d?,?[-_. ]{_YEAR}"
    rf"|{_YEAR}[-_. ]?{_MONTH_NAME}[-_. ]?\d\d?)"
    r"(?:[-_. T]{0,3}(?P<hour>[01]\d|2[0-3])[-_.:h]?(?P<minute>[0-5]\d)"
    r"(?:[-_.:m]?(?P<second>[0-5]\d)(?:\d{3}){0,2})?(?![-_ ]?(?:rpm|k?hz))"
    r"(?P<half>[-_ ]?[ap]m(?![a-z]))?(?P<utc>(?-i:Z)(?![a-z])|[-_ ]?utc(?![-+a-z]))?)?(?!\d)"
)
_MONTH_IN_NAME = (
    rf"(?i)(?<!\d)(?:20[1-3]\d(?:-[01]\d(?![-_.]\d)|[年년] ?\d\d?[月월]|[-_. ]?{_MONTH_NAME})"
    rf"|{_MONTH_NAME}[-_. ]?20[1-3]\d)(?!\d| ?rpm| ?hz)"
)
"""A month with no day, as monthly rounds are named. Few years count: 2000-01 may be a speed."""
_NO_DATE = "is not a date. Write it as 2025-03-14 09:30"
_LONGEST = 80


class AmbiguousDate(ValueError):
    """A date such as 01/02/2025, whose day and month cannot be told apart."""

    def __init__(self, day_first: datetime, month_first: datetime) -> None:
        super().__init__(day_first, month_first)
        self.meanings = (day_first, month_first)

    def __str__(self) -> str:
        one, other = self.meanings
        return (
            f"could be {one.day} {one:%B} or {other.day} {other:%B}. "
            f"Write the year first, as in {one:%Y-%m-%d}"
        )


def parse_time(value: object, day_first: bool | None = None) -> datetime:
    """The time in a text, a workbook's date cell, or a number of Excel, MATLAB or Unix.

    `day_first` says how to read a date such as 01/02/2025. A ValueError says what is wrong, in
    words that follow the value: "is not a date. ...".

    >>> parse_time("14.03.2025 9:30").isoformat()
    '2025-03-14T09:30:00+00:00'
    """
    meanings = _meanings(value)
    if day_first is None and len(set(meanings.values())) > 1:
        raise AmbiguousDate(meanings[True], meanings[False])
    return meanings.get(bool(day_first)) or meanings[not day_first]


def is_day_first(values: Iterable[object]) -> bool | None:
    """Whether a column's dates start with the day. None if no row shows it, or rows disagree."""
    shown = {order for each in map(meanings_of, values) if len(each) == 1 for order in each}
    return shown.pop() if len(shown) == 1 else None


def in_zone(time: datetime, zone: tzinfo | None) -> datetime:
    """A time as the clocks of `zone` show it. One that stated no zone keeps its digits."""
    if zone is None:
        return time
    local = time.replace(tzinfo=zone) if has_no_zone(time) else time.astimezone(zone)
    # Python compares two times of one named zone by their digits, but offsets by the moment.
    return local.replace(tzinfo=timezone(local.utcoffset() or timedelta()))


def has_no_zone(time: datetime) -> bool:
    return time.tzname() in (None, NO_ZONE.tzname(None))


class DateInName(NamedTuple):
    """A text for `parse_time`, and where the name holds it."""

    text: str
    start: int
    stop: int


def date_in_name(name: str) -> str | None:
    """The date and time in a file's name such as `pump_20250314_0930.wav`, for `parse_time`."""
    found = find_date(name)
    return found.text if found else None


def is_whole_date(name: str) -> bool:
    """Whether a name is a date and nothing else."""
    found = find_date(name)
    return bool(found and found.stop - found.start == len(name))


def is_month_alone(name: str) -> bool:
    """Whether a name is a month with no day, such as `2025-03`."""
    return bool(re.fullmatch(_MONTH_IN_NAME, name))


def find_date(name: str) -> DateInName | None:
    for match in re.finditer(_IN_NAME, name):
        text = re.sub(r"^(\d{4})(\d\d)", r"\1-\2-", match["date"]).replace("_", "-")
        if match["hour"]:
            half = (match["half"] or "")[-2:]
            text += f" {match['hour']}:{match['minute']}:{match['second'] or '00'}{half}"
        if match["utc"]:
            text += " utc"
        if is_time(text):
            return DateInName(text, *match.span())
    if month := re.search(_MONTH_IN_NAME, name):
        text = month[0].replace("_", " ")
        text = f"{text} 1" if text[0].isdecimal() else f"1 {text}"
        if is_time(text):
            return DateInName(text, *month.span())
    # Wireless sensors name files by Unix time. These digits cover 2014 to 2033.
    unix = re.search(r"(?<![^\W_])1[4-9]\d{8}(?:\d{3})?(?![^\W_])", name)
    return DateInName(unix[0], *unix.span()) if unix else None


def is_time(value: object) -> bool:
    """Whether `value` holds a date, even one whose day and month cannot be told apart."""
    return bool(meanings_of(value))


def meanings_of(value: object) -> dict[bool, datetime]:
    """What `value` means with the day first (True) and with the month first. Empty if no date."""
    try:
        return _meanings(value)
    except ValueError:
        return {}


def count_of_time(number: float) -> tuple[float, float] | None:
    """For a time as one number, that count's value in 1970 and its step in seconds."""
    return next(((at, step) for least, most, at, step in _COUNTS if least <= number < most), None)


def _meanings(value: object) -> dict[bool, datetime]:
    """What `value` means with the day first (True) and with the month first (False)."""
    if isinstance(value, datetime) and value.tzinfo and has_no_zone(value):
        value = value.replace(tzinfo=None)
    if isinstance(value, date):
        value = value.isoformat()
    elif isinstance(value, numbers.Real):
        value = str(value).removesuffix(".0")
    text = " ".join(unicodedata.normalize("NFKC", str(value)[: 2 * _LONGEST]).split()).strip("'\"")
    if len(text) > _LONGEST:
        raise ValueError(_NO_DATE)
    exact = _iso(text) or _count(text)
    meanings = {True: exact, False: exact} if exact else _written(text.casefold())
    meanings = {order: time for order, time in meanings.items() if time.year in _YEARS}
    if not meanings:
        raise ValueError(_NO_DATE)
    return meanings


def _iso(text: str) -> datetime | None:
    # Python would take any character for the T, and so a digit of a long number.
    text = re.sub(r"^((?:19|20)\d{6})(\d{4}|\d{6})$", r"\1T\2", text)
    if not re.fullmatch(r"\d{4}-?\d\d-?\d\d(?:[T ]\d\d(?::\d\d|\d\d)\S*)?", text):
        return None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=NO_ZONE)


def _count(text: str) -> datetime | None:
    if not re.fullmatch(r"\d+(?:[.,]\d+)?", text):
        return None
    number = float(text.replace(",", "."))
    if not (count := count_of_time(number)):
        return None
    at_epoch, step = count
    # A count of days is saved with too few digits for parts of a second.
    time = EPOCH + timedelta(seconds=round((number - at_epoch) * step, 3 * (step <= 1)))
    return time.replace(tzinfo=NO_ZONE) if at_epoch else time  # Only Unix counts in UTC.


def _written(text: str) -> dict[bool, datetime]:
    """The meanings of a date in digits or words, with any time of day before or after it."""
    clock = next((m for m in _TIME_OF_DAY.finditer(text) if ":" in m[0] or ":" not in text), None)
    since_midnight, zone = _time_of_day(clock) if clock else (timedelta(), NO_ZONE)
    text = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
    text = re.sub(_FILLER, " ", text)
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    parts = re.findall(r"\d+|[^\W\d_]+", text)
    digits = [part for part in parts if part.isdecimal() and len(part) in (1, 2, 4)]
    named = [n for n, start in enumerate(_MONTHS, 1) for part in parts if re.match(start, part)]
    if len(parts) != 3 or len(digits) + len(named) != 3 or len(named) > 1:
        return {}
    year = digits.pop(0 if len(digits[0]) == 4 else -1)
    if len(year) == 1:
        return {}
    first, second = (*named, *map(int, digits))
    orders = {True: (second, first), False: (first, second)}
    if named or (parts[0] == year and len(year) == 4):
        orders[True] = orders[False]
    elif re.search(r"\d\. ?\d", text) and second <= 12:  # Dots go with the day first.
        orders[False] = orders[True]
    century = 0 if len(year) == 4 else 1900 if int(year) >= 70 else 2000
    meanings = {}
    for order, (month, day) in orders.items():
        with suppress(ValueError, OverflowError):
            midnight = datetime(century + int(year), month, day, tzinfo=zone)
            meanings[order] = midnight + since_midnight
    return meanings


def _time_of_day(clock: re.Match[str]) -> tuple[timedelta, timezone]:
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    afternoon = clock["letter"] == "p" if clock["letter"] else _AFTERNOON.get(clock["half"])
    if afternoon is not None and hour <= 12:
        hour = hour % 12 + 12 * afternoon
    if hour > 24 or minute > 59 or second > 60 or int(clock["hours"] or 0) > 14:
        raise ValueError("has an impossible time of day")
    if clock["zone"] and clock["zone"] not in _ZONES:
        raise ValueError("has an unknown zone. Write the zone as an offset, such as +02:00")
    offset = timedelta(hours=_ZONES.get(clock["zone"], 0))
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
    seconds = second + float(f"0.{clock['fraction'] or 0}")
    since_midnight = timedelta(hours=hour, minutes=minute, seconds=seconds)
    if not (clock["zone"] or clock["sign"]):
        return since_midnight, NO_ZONE
    return since_midnight, timezone(-offset if clock["sign"] == "-" else offset)
