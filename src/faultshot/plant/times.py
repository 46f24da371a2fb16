"""Times as the database holds them: whole microseconds since 1970, and a zone's offset."""

import difflib
import zoneinfo
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache

from faultshot.errors import UsageError
from faultshot.recordings import dates
from faultshot.recordings.dates import EPOCH, parse_time

SECOND = 1_000_000
DAY = dates.DAY * SECOND
DAWN, DUSK = -(2**62), 2**62
"""Before and after every reading."""


def to_micros(time: datetime) -> int:
    return (time - EPOCH) // timedelta(microseconds=1)


def zone_of(time: datetime) -> int:
    """The offset from UTC, in seconds."""
    return int((time.utcoffset() or timedelta()).total_seconds())


def from_micros(micros: int, zone: int = 0) -> datetime:
    time = EPOCH + timedelta(microseconds=micros)
    return time.astimezone(_offset(zone)) if zone else time


@cache
def _offset(seconds: int) -> timezone:
    return timezone(timedelta(seconds=seconds))


def named_zone(name: object) -> tzinfo:
    """The zone with a name such as Europe/Oslo. It knows its summer time, as an offset does not."""
    with suppress(LookupError, OSError, ValueError):
        return zoneinfo.ZoneInfo(str(name))
    zones = {
        zone.rpartition("/")[2].casefold(): zone for zone in sorted(zoneinfo.available_timezones())
    }
    city = str(name).rpartition("/")[2].casefold().replace(" ", "_")
    close = [] if any(map(str.isdecimal, city)) else difflib.get_close_matches(city, zones, 1, 0.8)
    way = f"Did you mean {zones[close[0]]}?" if close else "Name one such as Europe/Oslo or UTC."
    raise UsageError(f"`time_zone` {name!r} is not a known zone. {way}")


def now() -> int:
    return to_micros(datetime.now(UTC))


def is_to_come(time: datetime) -> bool:
    """Whether it is later than any clock on earth shows now."""
    return to_micros(time) > now() + DAY


def given_time(value: object, day_first: bool | None) -> datetime:
    """The time that a user typed."""
    try:
        return parse_time(value, day_first)
    except ValueError as error:
        raise UsageError(f"`time` {value!r} {error}.") from None


def shown(time: datetime) -> str:
    """A time for a table or a message, with its own digits."""
    return f"{time:%Y-%m-%d %H:%M:%S}".removesuffix(":00").removesuffix(" 00:00")
