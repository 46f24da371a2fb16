"""A point's alarm."""

from dataclasses import dataclass
from typing import Literal

from faultshot.findings import Finding, Severity

Event = Literal["raised", "worsened", "cleared"]


@dataclass(frozen=True)
class Alarm:
    """What is wrong at a point, from the reading that raised it to the one that clears it."""

    severity: Severity
    since: float
    findings: tuple[Finding, ...]
    acknowledged: bool = False
