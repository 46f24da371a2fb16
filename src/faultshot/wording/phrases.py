"""The types of the tables of words, and the phrases that several topics share."""

from collections.abc import Callable, Mapping
from typing import Any

from faultshot.findings import Severity
from faultshot.grading import Cause
from faultshot.indications import Basis, Doubt
from faultshot.plurals import counted
from faultshot.recordings.dates import DAY

Values = Mapping[str, Any]
Facts = Mapping[str, str | Callable[[Values], str]]
"""A text is a template for `str.format_map`."""
Doubts = Mapping[Doubt, str]
Claims = Mapping[Basis, Callable[[Cause], str]]
Actions = Mapping[str, str | Callable[[Cause], str]]
"""A text is followed by a sentence on how soon to act."""

WHEN: dict[Severity, str] = {
    "watch": "Measure again within a month.",
    "alert": "Do so at the next chance, and measure at least weekly until then.",
    "danger": "Do so now, and stop the machine if you can.",
}
"""By severity, the sentence that follows an action."""

_UNITS = (
    ("minute", 60),
    ("hour", 3600),
    ("day", DAY),
    ("week", 7 * DAY),
    ("month", 30.44 * DAY),
    ("year", 365.25 * DAY),
)


def is_or_may_be(cause: Cause, sure: str = "is") -> str:
    return sure if cause.confirmed else "may be"


def on_channel(values: Values) -> str:
    """The words " on channel X", where the reading has several."""
    return f" on channel {values['channel_name']}" if values.get("channel_name") else ""


def band_of(values: Values) -> str:
    low, high = values["band"]
    return f"{low:,.0f} to {high:,.0f} Hz" if high else "the instrument's band"


def duration(seconds: float) -> str:
    """Such as `3 weeks`, in the longest unit of which there are two."""
    name, length = next((unit for unit in _UNITS[::-1] if seconds >= 2 * unit[1]), _UNITS[0])
    return counted(max(1, round(seconds / length)), name)


def joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))
