"""The rules that turn findings and a model's answer into status, verdict, severity and rank."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from faultshot.diagnosis.answer import Diagnosis, ModelAnswer
from faultshot.findings import PARTS, SURE, Detection, Finding, Severity, Status, worst_first

HEALTHY = "healthy"


@dataclass(frozen=True)
class Case:
    """All that is known about one reading."""

    detection: Detection
    model: ModelAnswer | None

    @property
    def confirmed(self) -> Finding | None:
        """The worst confirmed finding."""
        return next((f for f in self.detection.findings if f.confirmed), None)


class Ruling(NamedTuple):
    status: Status
    verdict: str | None = None
    reason: str | None = None
    sound: bool = False


def _standing(case: Case) -> Ruling | None:
    """A machine that stands still is neither cleared nor blamed."""
    reason = case.detection.standing
    return Ruling("unknown", reason=reason) if reason else None


def _not_a_number(case: Case) -> Ruling | None:
    """A number that is not finite never becomes a verdict."""
    if case.model and not _is_finite(case.model):
        return Ruling("unknown", reason="The model could not compare it with its examples.")
    return None


def _model(case: Case) -> Ruling | None:
    """With a model, the verdict is one of its labels. The findings stand beside it."""
    own = case.model
    return Ruling(own.status, own.verdict, own.reason, own.sound) if own else None


def _confirmed(case: Case) -> Ruling | None:
    """With no model, the verdict is the worst confirmed finding."""
    return Ruling("diagnosed", case.confirmed.fault) if case.confirmed else None


def _suspected(case: Case) -> Ruling | None:
    """Findings that are only suspected give no verdict."""
    findings = case.detection.findings
    return Ruling("uncertain", reason=findings[0].text) if findings else None


def _blind(case: Case) -> Ruling | None:
    """A reading that could not have shown a bearing fault clears nothing."""
    blind = case.detection.blind
    return Ruling("uncertain", reason=f"No fault was found. {blind}") if blind else None


def _healthy(case: Case) -> Ruling:
    """Nothing was found, by a reading that could have shown it."""
    return Ruling("diagnosed", HEALTHY, sound=True)


RULES: tuple[Callable[[Case], Ruling | None], ...] = (
    _standing,
    _not_a_number,
    _model,
    _confirmed,
    _suspected,
    _blind,
    _healthy,
)
"""The first rule that gives a ruling decides."""


def decide(file: str, detection: Detection, model: ModelAnswer | None = None) -> Diagnosis:
    """The answer for one reading. The caller adds what was measured, such as its speed."""
    if model and model.status == "unusable":
        return unusable(file, model.reason or "")
    detection = replace(detection, findings=worst_first(detection.findings))
    case = Case(detection, model)
    ruling = next(filter(None, (rule(case) for rule in RULES)))
    running = not detection.standing
    findings = [*(model.findings if model and _is_finite(model) else ()), *detection.findings]
    if not running:
        findings, detection = [], Detection()
    probabilities, novelty = _grades(case, ruling)
    answer = Diagnosis(
        file,
        ruling.status,
        model.summary if model and ruling.verdict else "",
        verdict=ruling.verdict,
        probabilities=probabilities,
        novelty=novelty,
        reason=ruling.reason,
        evidence=(
            *(item for finding in findings for item in finding.evidence),
            *(model.evidence if model and running else ()),
            *detection.evidence,
        ),
        alerts=model.alerts if model and running else (),
        running=running,
        not_checked=detection.not_checked,
        sound=ruling.sound,
    )
    return conclude(answer, findings, opening=answer.summary)


def conclude(answer: Diagnosis, findings: Sequence[Finding], *, opening: str = "") -> Diagnosis:
    """`answer` with these findings, and the severity, rank and summary that follow from them."""
    findings = worst_first(findings)
    severity: Severity | None = findings[0].severity if findings else "ok" if answer.sound else None
    sentences = [opening]
    if findings:
        sentences += [findings[0].text, findings[0].action]
        if others := list(dict.fromkeys(f.fault for f in findings if f.fault != findings[0].fault)):
            sentences.append(f"Other findings: {', '.join(others)}.")
    if answer.reason and answer.reason not in sentences:
        sentences.append(answer.reason)
    if severity == "ok":
        sentences += ["No fault was found."] * (not opening) + list(answer.not_checked)
    answer = replace(
        answer, findings=findings, severity=severity, summary=" ".join(filter(None, sentences))
    )
    return replace(answer, rank=_rank(answer))


def unusable(file: str, reason: str) -> Diagnosis:
    """The diagnosis of a recording that is too bad to judge."""
    return conclude(Diagnosis(file, "unusable", "", reason=reason), (), opening="Unusable.")


def _rank(answer: Diagnosis) -> float:
    """A finding ranks from 1 up. A reading that clears nothing lies between that and `ok`."""
    if answer.findings:
        return round(answer.findings[0].rank, 4)
    if answer.severity == "ok":
        return 0.1 if answer.alerts else 0
    if answer.running is False:
        return 0.2
    return {"diagnosed": 0.4, "unusable": 0.5, "uncertain": 0.6, "unknown": 0.7}[answer.status]


def _is_finite(model: ModelAnswer) -> bool:
    return all(map(math.isfinite, [model.novelty, *model.probabilities.values()]))


def _grades(case: Case, ruling: Ruling) -> tuple[dict[str, float], float]:
    """Probabilities and novelty. With no model they only grade the evidence, the verdict's most."""
    if own := case.model:
        if _is_finite(own):
            return dict(own.probabilities), own.novelty
        return dict.fromkeys(own.probabilities, 1 / len(own.probabilities)), 1.0
    detection = case.detection
    strengths = dict.fromkeys(PARTS, 0.0)
    for finding in detection.findings:
        least = SURE if finding.confirmed else SURE / 1.5
        strengths[finding.fault] = max(strengths.get(finding.fault, 0), least)
    if ruling.verdict in strengths:
        strengths = {fault: min(value, SURE) for fault, value in strengths.items()}
        strengths[ruling.verdict] = 1
    unseen = 0.02 if ruling.verdict or detection.findings else 0.25
    odds = {HEALTHY: 1.0} | {f: unseen + s**2 / (1.02 - s) ** 1.5 for f, s in strengths.items()}
    total = sum(odds.values())
    chances = {label: 0.98 * own / total + 0.02 / len(odds) for label, own in odds.items()}
    unexplained = sum(chances.get(fault, 0) for fault in ("bearing", "level", "change"))
    return chances, 1.0 if detection.standing else unexplained
