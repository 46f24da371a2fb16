"""The words in which every part of faultshot says what it found."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["diagnosed", "uncertain", "unknown", "unusable"]
Severity = Literal["ok", "watch", "alert", "danger"]
SEVERITIES: tuple[Severity, ...] = ("ok", "watch", "alert", "danger")
"""From the mildest to the worst."""

PARTS = {"outer": "outer race", "inner": "inner race", "ball": "balls", "cage": "cage"}
"""The faults of a rolling bearing, and the part that each damages."""
SURE = 0.75
"""The strength, on a scale from 0 to 1, that the lines of a confirmed fault have at least."""
SUSPECT = 0.35
"""The strength from which lines are clear. A sound bearing's faint ones may reach it too."""


@dataclass(frozen=True)
class Evidence:
    """One fact behind an answer: a sentence for people, and its numbers for programs."""

    kind: str
    text: str
    values: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON values. In JSON output they stand beside `kind` and `text`."""

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "text": self.text, **self.values}

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> "Evidence":
        values = dict(plain)
        return cls(values.pop("kind"), values.pop("text"), values)


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a machine, how bad it is, and what to do."""

    fault: str
    """Such as `outer`, `unbalance` or `level`, or a label that the user taught."""
    confirmed: bool
    """Whether the evidence leaves no other likely cause. If not, `text` says what settles it."""
    severity: Severity
    component: str
    """The part of the machine, such as `6312` or `shaft`."""
    text: str
    action: str
    score: float = 1
    """How bad the evidence is, as a multiple of the least that is reported."""
    evidence: tuple[Evidence, ...] = ()
    """Where an item has `frequencies` in Hz, plots mark them. Its `spectrum` says in which plot
    (`velocity`, `acceleration` or `envelope`), and its `channel` in which channel, from 1."""

    @property
    def rank(self) -> float:
        """Higher is worse: by severity, then confirmed before suspected, then by score."""
        within = (self.confirmed + self.score / (1 + self.score)) / 2
        return SEVERITIES.index(self.severity) + within

    def to_json(self) -> dict[str, Any]:
        evidence = [item.to_json() for item in self.evidence]
        return vars(self) | {"score": round(self.score, 3), "evidence": evidence}

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> "Finding":
        return cls(**{**plain, "evidence": tuple(map(Evidence.from_json, plain["evidence"]))})


@dataclass(frozen=True)
class Detection:
    """What one detector, or all of them together, found in one reading."""

    findings: tuple[Finding, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    """Facts that belong to no finding."""
    not_checked: tuple[str, ...] = ()
    """What the reading could not show. Each sentence also says how to mend that."""
    blind: str | None = None
    """Why a bearing fault could have gone unseen. Such a reading does not clear the machine."""
    standing: str | None = None
    """Why the machine is taken to stand still."""
    strengths: Mapping[str, float] = field(default_factory=dict)
    """From 0 to 1, how surely the lines of each of `PARTS` show, where its order is known."""

    @classmethod
    def joined(cls, parts: Sequence["Detection"]) -> "Detection":
        return cls(
            worst_first(finding for part in parts for finding in part.findings),
            tuple(item for part in parts for item in part.evidence),
            tuple(dict.fromkeys(text for part in parts for text in part.not_checked)),
            " ".join(part.blind for part in parts if part.blind) or None,
            " ".join(part.standing for part in parts if part.standing) or None,
            {fault: value for part in parts for fault, value in part.strengths.items()},
        )


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: -finding.rank))


def listing(words: Sequence[str], joint: str = "and") -> str:
    """`a`, `a and b`, or `a, b and c`."""
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
