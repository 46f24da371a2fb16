"""Envelope lines that have risen over the baseline: a bearing fault while it is still shallow."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from faultshot.analysis.families import SPREAD
from faultshot.analysis.summary import Summary
from faultshot.arrays import FloatArray
from faultshot.findings import Evidence, Finding, listing
from faultshot.physics.bearing.lines import find_strikes
from faultshot.physics.bearing.wording import lines_finding
from faultshot.plant.judging.comparison import Comparison
from faultshot.plant.judging.features import band_levels, decibels, order_cells
from faultshot.signals.lines import CLEAR

LINE_RISE = 6.0
"""The dB by which a line must top the highest that the baseline's first readings had near it."""
DEEPER = 3.0
"""The dB by which it must also be deeper. A band that is only louder lifts all of its lines."""
CREDIT = 3
"""A family that has risen counts as this many times as deep. So it confirms a fault from a depth
of 0.1, where one reading alone needs 0.3."""
MANY_LINES, MANY_LINES_RISE = 3, 10.0
"""Lines of any rate are a change when this many have risen by this many dB. The sound rigs reach
8 dB, on cwru at a new load."""


def line_rises(summary: Summary, seen: Comparison | None) -> FloatArray:
    """(envelope lines,): the dB by which each clear line has risen, and 0 where none is known."""
    lines = summary.envelope_lines
    if (
        not (seen and seen.same_speed)
        or len(seen.baseline) < 2
        or len(summary.envelope) != len(seen.baseline.depths)
    ):
        return np.zeros(len(lines))
    usual = seen.baseline.depths[lines.row, order_cells(summary, lines.hz)]
    deeper = decibels(lines.height**2) - usual
    louder = (band_levels(summary) - seen.baseline.carriers)[lines.row]
    rises = np.where(deeper > DEEPER, deeper + louder.clip(0), deeper)
    return np.asarray(rises.clip(0) * (lines.prominence > CLEAR - 1))


def rise_at(summary: Summary, rises: FloatArray, hz: FloatArray) -> float:
    """The greatest rise of a line at any of these frequencies."""
    return float(rises[summary.envelope_lines.at(hz, within=SPREAD).any(axis=1)].max(initial=0))


def risen_lines(summary: Summary, rises: FloatArray) -> Evidence | None:
    """The lines that have risen most, if there are enough. Its `rise` is the least of theirs."""
    lines = summary.envelope_lines
    left = rises * (lines.prominence > CLEAR)
    chosen: list[int] = []
    while len(chosen) < MANY_LINES:
        if not (rise := float(left.max(initial=0))):
            return None
        chosen.append(line := int(left.argmax()))
        left = left * ~lines.at(lines.hz[line], within=SPREAD)[:, 0]
    hz, bands, row = sorted(lines.hz[chosen].round(2).tolist()), summary.bands, lines.row[chosen[0]]
    text = (
        f"The envelope's lines at {listing([f'{own:.1f}' for own in hz])} Hz are {rise:.0f} dB or "
        f"more over the baseline. The limit is {MANY_LINES_RISE:.0f} dB."
    )
    values = {
        "rise": round(rise, 1),
        "frequency": round(float(lines.hz[chosen[0]]), 2),
        "frequencies": hz,
        "spectrum": "envelope",
        "band": [round(float(edge[row])) for edge in (bands.low, bands.high)],
        "channel": int(bands.channel[row]) + 1,
    }
    return Evidence("risen lines", text, values)


def risen_faults(
    summary: Summary, rises: FloatArray, *, earlier: Container[str] | None
) -> list[Finding]:
    """The bearing faults that the risen lines show.

    Where much else has changed too, shallow lines may be another fault's side effect. Then they
    confirm only the faults that the `earlier` reading showed as well.
    """
    lines = summary.envelope_lines
    if not (rises[lines.prominence > CLEAR] > LINE_RISE).any():
        return []
    # Sidebands and the same lines in other bands belong to the family, though they rose less.
    risen = lines[np.asarray(lines.at(lines.hz[rises > DEEPER], within=SPREAD).any(axis=1))]
    credited = replace(summary, envelope_lines=replace(risen, height=CREDIT * risen.height))
    findings = []
    for strikes in find_strikes(credited):
        family = strikes.family
        rise = rise_at(summary, rises, family.hz * np.array(family.harmonics))
        if strikes.doubt or rise <= LINE_RISE:
            continue
        family = replace(family, height=family.height / CREDIT, depth=family.depth / CREDIT)
        sure = earlier is None or strikes.fault in earlier
        finding = lines_finding(
            summary, replace(strikes, family=family, doubt=None if sure else "shallow")
        )
        text = f"These lines are {rise:.0f} dB higher than in any of the baseline's first readings."
        fact = Evidence("line rise", text, {"rise": round(rise, 1), "limit": LINE_RISE})
        score = max(finding.score, 1)
        findings.append(replace(finding, score=score, evidence=(*finding.evidence, fact)))
    return findings
