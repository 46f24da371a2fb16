"""The time until a rising trend reaches `danger`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Forecast:
    """A range of times, in seconds since 1970."""

    earliest: float
    latest: float
    text: str
