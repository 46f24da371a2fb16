"""Numbers, faults and the library's sentences, as the pages word them."""

import math
import re
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

from faultshot.diagnosis.answer import Diagnosis
from faultshot.findings import PARTS, Finding, Severity
from faultshot.plant import Event, MachineStatus, PointStatus
from faultshot.plurals import counted
from faultshot.recordings.columns import COLUMNS, PLANT_COLUMNS
from faultshot.recordings.dates import DAY

DASH = "\N{EN DASH}"

SETTINGS = {column.name: column.label for column in (*COLUMNS, *PLANT_COLUMNS)} | {"text": "text"}
"""What the pages call each setting, in sentences and beside the fields of forms."""

_FAULTS = PARTS | {
    "ball": "rolling element",
    "level": "high vibration",
}
_EVENTS = {
    "raised": "Alarm raised",
    "worsened": "Alarm worse",
    "eased": "Alarm milder",
    "cleared": "Alarm cleared",
    "confirmation": "Confirmed",
    "acknowledgement": "Acknowledged",
    "note": "Note",
    "repair": "Repair",
    "move": "Move",
}
_SPANS = {"year": 365.25 * DAY, "month": 30.44 * DAY, "day": DAY}


def in_words(message: str) -> str:
    """A message of the library, in which "Set `rpm`" becomes "Set the shaft speed"."""

    def named(match: re.Match[str]) -> str:
        article, name, value = match.groups()
        if name not in SETTINGS:
            return f"{article or ''}“{name}{'=' + value if value else ''}”"
        opens = re.search(r"(^|[.!?]\s+)$", message[: match.start()])
        the = "" if SETTINGS[name].isupper() else "The " if opens else "the "
        words = (article or the) + SETTINGS[name]
        return f"{words} {value}" if value else words

    return re.sub(r"(\b(?:[Tt]he|[Aa]n?|[Nn]o|[Ii]ts) )?`([\w.]+)(?:=([^`]+))?`", named, message)


def fault_name(fault: str) -> str:
    """`outer race` for `outer`. A label that a user taught stays as it is."""
    return _FAULTS.get(fault, fault)


def finding_name(finding: Finding) -> str:
    return fault_name(finding.fault) + ("" if finding.confirmed else " (suspected)")


def severity_name(severity: Severity | None, running: bool | None) -> str:
    """The severity or, where there is none, why not."""
    return severity or {True: "not cleared", False: "standing", None: "unusable"}[running]


def state_name(answer: Diagnosis) -> str:
    running = None if answer.status == "unusable" else answer.running is not False
    return "steady" if answer.steady else severity_name(answer.severity, running)


def has_fair_probabilities(answer: Diagnosis) -> bool:
    """Whether a model's probabilities can be shown without giving false comfort.

    They always add up to one over its labels, so the healthy label can be the likeliest for a
    reading that is like none of them, or that has a fault which the model was never taught.
    """
    if answer.findings:
        return bool(answer.verdict) and not answer.sound
    return answer.status != "unknown"


def point_state(point: PointStatus) -> str:
    """An old all-clear is not shown as one."""
    if point.overdue and not point.findings:
        return "overdue"
    if point.steady:
        return "steady"
    return severity_name(point.severity, point.running) if point.readings else "no readings"


def machine_state(machine: MachineStatus) -> str:
    if machine.overdue and not machine.findings:
        return "overdue"
    if machine.steady:
        return "steady"
    return machine.severity or ("not cleared" if machine.latest else "no readings")


def by_area(machines: Iterable[MachineStatus]) -> list[tuple[str | None, list[MachineStatus]]]:
    """The machines of each area. Both keep their order, so the worst area comes first."""
    areas: dict[str | None, list[MachineStatus]] = {}
    for machine in machines:
        areas.setdefault(machine.area, []).append(machine)
    return list(areas.items())


def point_names(machines: Mapping[str, Sequence[str]]) -> list[str]:
    return sorted({point for points in machines.values() for point in points})


def event_name(event: Event) -> str:
    return _EVENTS[event.kind]


def event_text(event: Event) -> str:
    """What a user wrote stays as it is."""
    return event.text if event.id else in_words(event.text)


def without(text: str, sentences: Iterable[str]) -> str:
    for sentence in sentences:
        text = text.replace(sentence, "")
    return text.strip()


def when(time: datetime | None) -> str:
    """A time to the minute, by the reading's own clock."""
    return f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00") if time else DASH


def time_origin(origin: str) -> str:
    """What dates a reading."""
    return {
        "column": "the time that was given",
        "header": "the file's header",
        "name": "the file's name",
        "folder": "its folder's name",
        "modified": "when the file was saved",
    }[origin]


def day(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d}" if time else DASH


def ago(time: datetime | None) -> str:
    """Such as `3 days ago`. A time with no zone may be hours off, so a recent one stays a time."""
    if time is None:
        return DASH
    seconds = (datetime.now(UTC) - time).total_seconds()
    if time.date() > date.today():
        return day(time)
    if recent := {0: "today", 1: "yesterday"}.get((date.today() - time.date()).days):
        return f"{recent} {time:%H:%M}".removesuffix(" 00:00")
    name = next(name for name, span in _SPANS.items() if seconds >= 2 * span or name == "day")
    return f"{counted(round(seconds / _SPANS[name]), name)} ago"


def polyline(values: Sequence[float], width: float, height: float) -> str:
    """A sparkline's corners. Its scale starts at 0, so that noise does not look like a trend."""
    low, high = min(0, *values), max(0, *values, 2 * statistics.median(values))
    step, span = width / (len(values) - 1), high - low or 1
    return " ".join(
        f"{step * index:.0f},{height * (high - value) / span:.1f}"
        for index, value in enumerate(values)
    )


def figure(value: float | None) -> str:
    """Three significant digits, with thousands written out."""
    if value is None or math.isnan(value):
        return DASH
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e7 else f"{value:#.3g}"


def percent(share: float | None) -> str:
    """A probability in whole percent, never rounded to certainty."""
    if share is None:
        return DASH
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(in_words, without, fault_name, finding_name, state_name, point_state),
        *(has_fair_probabilities, severity_name, time_origin, machine_state, by_area, point_names),
        *(event_name, event_text, when, day, ago, polyline, figure, percent, counted),
    )
}
