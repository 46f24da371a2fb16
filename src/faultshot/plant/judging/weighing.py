"""The detectors' findings, weighed against the point's past."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.arrays import FloatArray
from faultshot.findings import PARTS, Evidence, Finding, worst_first
from faultshot.plant.judging.alarms import LASTING, Watch, worst
from faultshot.plant.judging.comparison import Comparison
from faultshot.plant.judging.neighbours import line_hz
from faultshot.plant.judging.state import PointState
from faultshot.plant.judging.strikes import DEEPER, rise_at

GROWN = 1.5
"""A sign that the baseline has too is a finding again from this many times its highest score."""
FAINT = 2
"""Up to this score, a depth of 0.5, sound gears and drives make lines that name no part."""
SAME_ORDER = 0.04
"""Strikes within this share of one order are one fault's. A stated speed is 3% off by itself."""
_WORN_PARTS = ("outer", "inner", "ball")


def weigh(
    findings: Sequence[Finding],
    summary: Summary,
    state: PointState,
    seen: Comparison | None,
    rises: FloatArray,
    *,
    changed: bool,
) -> tuple[list[Finding], list[Evidence]]:
    """The findings that stand, and a word on each one that the point's past explains.

    A sound machine shows faint impacts now and then. Once there is a baseline, they count only if
    something has risen or they keep showing. Levels are judged by a standard, and always stand.
    """
    kept, remarks = [], []
    settled = any(baseline.is_normal for baseline in state.baselines) and not (
        seen and seen.baseline.faulty
    )
    for finding in findings:
        why, fault, hz = None, finding.fault, line_hz(finding)
        accepted = seen.baseline.accepted.get(fault, 0) if seen and seen.same_speed else 0
        repeats = state.noticed(fault)
        risen = hz and rise_at(summary, rises, np.array([hz, 2 * hz])) > DEEPER
        if finding.score <= GROWN * accepted and finding.severity != "danger":
            why = "a reading that was confirmed as healthy has them too"
        elif changed or not rests_on_impacts(finding) or (risen and (repeats or finding.confirmed)):
            pass
        elif (
            hz
            and fault not in _WORN_PARTS
            and finding.score <= min(FAINT, GROWN * _usual(state, fault))
        ):
            why = "they are faint, and the point has had them from its first readings"
        elif finding.confirmed and not repeats and seen and seen.is_normal:
            finding = _doubted(finding)
        elif (
            not finding.confirmed
            and repeats < LASTING - 1
            and settled
            and (finding.score <= FAINT or (seen and seen.is_normal))
        ):
            why = "nothing has risen over the baseline, and they do not keep showing"
        if why:
            text = f"There are signs of '{fault}', but {why}."
            remarks.append(Evidence("usual", text, {"fault": fault}))
        else:
            kept.append(finding)
    return kept, remarks


def _usual(state: PointState, fault: str) -> float:
    """The highest score that the first readings of a sound point had for a fault."""
    sound = (baseline for baseline in state.baselines if not baseline.faulty)
    return max((baseline.suspicions.get(fault, 0) for baseline in sound), default=0)


def rests_on_impacts(finding: Finding) -> bool:
    return any(item.values.get("spectrum") == "envelope" for item in finding.evidence)


def rests_on_velocity(finding: Finding) -> bool:
    return any(item.values.get("spectrum") == "velocity" for item in finding.evidence)


def with_risen(findings: Sequence[Finding], risen: Sequence[Finding]) -> list[Finding]:
    """The findings and those of risen lines. Of two that are about the same strikes, the surer."""
    joined = list(findings)
    for new in risen:
        same = [old for old in joined if _same_strikes(old, new) or old.fault == new.fault]
        surer = new.confirmed and new.fault in PARTS
        if not any(old.confirmed and (old.fault in PARTS or not surer) for old in same):
            joined = [*(old for old in joined if old not in same), new]
    return joined


def with_known(findings: Sequence[Finding], watch: Watch) -> list[Finding]:
    """A part that lasting readings confirmed keeps its name while the same strikes show."""
    known = [
        t.finding
        for t in watch.tracks
        if t.lasts and t.finding.confirmed and t.finding.fault in PARTS
    ]

    def named(finding: Finding) -> Finding:
        old = next((own for own in known if _same_strikes(own, finding)), None)
        if not old or (finding.confirmed and finding.fault in PARTS):
            return finding
        verb = "are" if old.fault == "ball" else "is"
        text = f"The {PARTS[old.fault]} of the {old.component} {verb} damaged."
        severity = worst([finding.severity, "alert"])
        action = finding.action if finding.confirmed else old.action
        return Finding(
            old.fault, True, severity, old.component, text, action, finding.score, finding.evidence
        )

    return list(map(named, findings))


def with_change(
    findings: Sequence[Finding], change: Finding | None, seen: Comparison | None
) -> list[Finding]:
    """The findings and the change. A fault that explains it takes its severity."""
    if not (change and seen):
        return list(findings)

    def explains(own: Finding) -> bool:
        if change.evidence[0].kind == "risen lines":
            return rests_on_impacts(own)
        if rests_on_velocity(change) and rests_on_velocity(own):
            return own.fault != "level"
        return own.confirmed and (rests_on_impacts(own) or own.fault in PARTS)

    causes = filter(explains, worst_first(findings))
    if (cause := next(causes, None)) is None:
        return [*findings, replace(change, confirmed=change.confirmed and not findings)]
    merged = replace(cause, evidence=(*cause.evidence, *change.evidence))
    if change.evidence[0].kind == "rise":
        merged = replace(merged, text=f"{cause.text} {change.text.split('. ')[0].rstrip('.')}.")
    if worst([cause.severity, change.severity]) != cause.severity:
        urgent = "Repair it as soon as you can." if change.severity == "danger" else cause.action
        merged = replace(merged, severity=change.severity, action=urgent)
    return [merged if own is cause else own for own in findings]


def _doubted(finding: Finding) -> Finding:
    text = (
        f"This reading alone suggests '{finding.fault}', but nothing has risen over the baseline. "
        "The next reading will settle it."
    )
    return replace(
        finding, confirmed=False, severity="watch", text=text, action="Measure again soon."
    )


def _same_strikes(one: Finding, other: Finding) -> bool:
    first, second = (
        next(
            (e.values["order"] or e.values["frequency"] for e in own.evidence if e.kind == "line"),
            None,
        )
        if line_hz(own)
        else None
        for own in (one, other)
    )
    return bool(first and second and abs(first / second - 1) < SAME_ORDER)
