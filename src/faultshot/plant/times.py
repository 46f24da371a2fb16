"""Times as the database holds them: whole microseconds since 1970, and a zone's offset."""

from datetime import UTC, datetime, timedelta, timezone

from faultshot.errors import UsageError
from faultshot.recordings.dates import parse_time

SECOND = 1_000_000
DAY = 86_400 * SECOND
DAWN, DUSK = -(2**62), 2**62
"""Before and after every reading."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_micros(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1)


def zone_of(time: datetime) -> int:
    """The offset from UTC, in seconds."""
    return int((time.utcoffset() or timedelta()).total_seconds())


def from_micros(micros: int, zone: int = 0) -> datetime:
    time = _EPOCH + timedelta(microseconds=micros)
    return time.astimezone(timezone(timedelta(seconds=zone))) if zone else time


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
