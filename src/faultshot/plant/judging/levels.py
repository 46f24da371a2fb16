"""The levels of one reading that trends show, and the findings that a user's limits give."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.analysis.zones import DANGER, Overall
from faultshot.findings import PARTS, Evidence, Finding
from faultshot.plant.judging.changes import rise_limits
from faultshot.plant.judging.comparison import Comparison
from faultshot.plant.judging.features import OVERALL, VELOCITY, Features
from faultshot.plant.judging.limits import Level, Limits, severity_by

_ACTIONS = {"watch": "soon", "alert": "at the next chance", "danger": "now"}


def levels_of(
    summary: Summary,
    own: Features,
    seen: Comparison | None,
    overall: Overall,
    limits: Limits,
    *,
    line_rise: float,
) -> tuple[Level, ...]:
    """The loudest channel's levels, and then how far the reading is from its baseline."""

    def usual(value: float, row: int, column: int) -> float | None:
        if not (seen and seen.same_speed):
            return None
        return value * 10 ** (
            float(seen.baseline.centre[row, column] - own.levels[row, column]) / 20
        )

    levels = []
    in_g = np.array(
        [m.in_g(rms) if m else 0 for m, rms in zip(summary.motions, summary.rms, strict=True)]
    )
    if in_g.any():
        row, value = int(in_g.argmax()), float(in_g.max())
        steps = limits.values.get("acceleration", {})
        levels.append(Level("acceleration", "g", value, usual(value, row, OVERALL), **steps))
    elif not any(summary.motions):
        row, value = int(summary.rms.argmax()), float(summary.rms.max())
        levels.append(Level("overall", summary.units[row] or "", value, usual(value, row, OVERALL)))
    if overall.velocities.any():
        row, value = int(overall.velocities.argmax()), float(overall.velocities.max())
        _, watch, alert = overall.zones.limits
        steps = limits.values.get("velocity") or {
            "watch": watch,
            "alert": alert,
            "danger": DANGER * alert,
        }
        levels.append(Level("velocity", "mm/s", value, usual(value, row, VELOCITY), **steps))
    levels.append(Level("rise", "dB", seen.rise if seen else 0, 0, **rise_limits(seen, limits)))
    levels.append(Level("envelope lines", "dB", line_rise, 0))
    if seen and seen.shape is not None:
        levels.append(Level("shape change", "% of limit", 100 * seen.shape, watch=100))
    return tuple(levels)


def by_own_limits(
    findings: Sequence[Finding], levels: Sequence[Level], limits: Limits
) -> list[Finding]:
    """The findings, with a user's limits in the place of the standard's and the detectors'."""
    findings = list(findings)
    for level in levels:
        if level.name == "rise" or not (steps := limits.values.get(level.name)):
            continue
        severity = severity_by(level.value, steps)
        graded = [finding for finding in findings if _rests_on(finding, level.name)]
        findings = [finding for finding in findings if finding not in graded]
        if severity == "ok":
            continue
        text = (
            f"The {level.name} is {level.value:.3g} {level.unit} RMS, which is over your "
            f"{severity} limit of {steps[severity]:g} {level.unit}."
        )
        fact = Evidence(
            "own limit", text, {"level": level.name, "value": level.value, "limit": steps[severity]}
        )
        findings += [
            replace(
                own, severity=severity, text=f"{own.text} {text}", evidence=(*own.evidence, fact)
            )
            for own in graded
            if own.fault != "level"
        ] or [
            Finding(
                "level",
                True,
                severity,
                level.name,
                text,
                f"Find the cause {_ACTIONS[severity]}.",
                level.value / min(steps.values()),
                (fact,),
            )
        ]
    return findings


def _rests_on(finding: Finding, spectrum: str) -> bool:
    """Whether a finding is graded by this level alone. A damaged part is a fault at any level."""
    spectra = {item.values["spectrum"] for item in finding.evidence if "spectrum" in item.values}
    return spectra == {spectrum} and finding.fault not in (*PARTS, "bearing")
