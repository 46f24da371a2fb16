"""The answer for one recording."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from faultshot.physics.indicators import Indicators
from faultshot.verdicts import Evidence, Status


@dataclass(frozen=True)
class Stretch:
    """Part of a recording with one answer. Times are seconds from the start of the file."""

    start: float
    stop: float
    status: Status
    verdict: str | None


@dataclass(frozen=True)
class Diagnosis:
    """What faultshot makes of one recording."""

    file: str
    status: Status
    summary: str
    """The answer in one plain sentence."""
    verdict: str | None = None
    """The label, where the status is `diagnosed`."""
    probabilities: Mapping[str, float] = field(default_factory=dict)
    novelty: float | None = None
    """From 0 to 1; higher is less like anything known."""
    reason: str | None = None
    """Why there is no verdict."""
    rpm: float | None = None
    """The mean shaft speed that was used."""
    evidence: tuple[Evidence, ...] = ()
    alerts: tuple[str, ...] = ()
    """What needs attention whatever the verdict, such as a level far above the healthy one."""
    problems: tuple[str, ...] = ()
    """Flaws of the recording that were mild enough to go on."""
    indicators: tuple[Indicators, ...] = ()
    """One for each channel."""
    timeline: tuple[Stretch, ...] = ()
    focus: tuple[float, float] | None = None
    """The start and stop, in seconds, of the part that the evidence and indicators describe."""

    def to_json(self) -> dict[str, Any]:
        """The plain values that `faultshot diagnose --json` prints."""
        answer = asdict(self)
        answer["evidence"] = [{"kind": e.kind, "text": e.text, **e.values} for e in self.evidence]
        if self.status == "unusable":
            del answer["probabilities"], answer["novelty"]
        return answer


def unusable(file: str, reason: str) -> Diagnosis:
    """The diagnosis of a recording that is too bad to judge."""
    return Diagnosis(file, "unusable", f"Unusable. {reason}", reason=reason)
