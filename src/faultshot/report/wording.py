"""Numbers, faults and the library's sentences, as the pages word them."""

import re
from collections.abc import Callable
from typing import Any

from faultshot.diagnosis.answer import Diagnosis
from faultshot.findings import PARTS, Finding

DASH = "\N{EN DASH}"

SETTINGS = {
    "rpm": "shaft speed",
    "sample_rate": "sample rate",
    "unit": "unit",
    "scale": "scale factor",
    "sensitivity": "sensitivity",
    "channel": "channel",
    "tach_channel": "tachometer channel",
    "pulses_per_rev": "pulses per turn",
    "bearing": "bearing",
    "bearing_table": "bearing table",
    "bpfo": "BPFO",
    "bpfi": "BPFI",
    "bsf": "BSF",
    "ftf": "FTF",
    "teeth": "gear teeth",
    "blades": "number of blades",
    "belt": "belt order",
    "poles": "motor poles",
    "line_frequency": "line frequency",
    "power": "power",
    "foundation": "foundation",
    "machine": "machine",
    "point": "point",
    "type": "machine type",
    "time": "time",
    "start": "start",
    "stop": "stop",
    "label": "label",
}
"""What the pages call each setting, in sentences and beside the fields of forms."""

_FAULTS = PARTS | {
    "ball": "rolling element",
    "level": "high vibration",
    "change": "unexplained change",
}


def in_words(message: str) -> str:
    """A message of the library, in which "Set `rpm`" becomes "Set the shaft speed"."""

    def named(match: re.Match[str]) -> str:
        article, name, value = match.groups()
        if name not in SETTINGS:
            return f"{article or ''}“{name}{'=' + value if value else ''}”"
        opens = re.search(r"(^|[.!?]\s+)$", message[: match.start()])
        words = (article or ("The " if opens else "the ")) + SETTINGS[name]
        return f"{words} {value}" if value else words

    return re.sub(r"(\b(?:[Tt]he|[Aa]n?|[Nn]o|[Ii]ts) )?`([\w.]+)(?:=([^`]+))?`", named, message)


def fault_name(fault: str) -> str:
    """`outer race` for `outer`. A label that a user taught stays as it is."""
    return _FAULTS.get(fault, fault)


def finding_name(finding: Finding) -> str:
    return fault_name(finding.fault) + ("" if finding.confirmed else " (suspected)")


def state_name(answer: Diagnosis) -> str:
    """The severity or, where there is none, why not."""
    if answer.severity:
        return answer.severity
    if answer.status == "unusable":
        return "unusable"
    return "standing" if answer.running is False else "not cleared"


def figure(value: float | None) -> str:
    """Three significant digits, with thousands written out."""
    if value is None:
        return DASH
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e7 else f"{value:#.3g}"


def percent(share: float | None) -> str:
    """A probability in whole percent, never rounded to certainty."""
    if share is None:
        return DASH
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


FILTERS: dict[str, Callable[..., Any]] = {
    own.__name__: own
    for own in (in_words, fault_name, finding_name, state_name, figure, percent, counted)
}
