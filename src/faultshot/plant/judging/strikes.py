"""A bearing's strikes in the light of the point's past, which can speak for them or against."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from faultshot.analysis.families import SPREAD
from faultshot.analysis.summary import Summary
from faultshot.arrays import FloatArray
from faultshot.indications import IMPACTS, Basis, Doubt, Fact, Indication
from faultshot.physics.bearing.indications import lines_indication
from faultshot.physics.bearing.lines import find_strikes
from faultshot.physics.bearing.thresholds import THRESHOLDS
from faultshot.plant.judging.baseline import Match
from faultshot.plant.judging.rules import Rules
from faultshot.plant.judging.state import PointState
from faultshot.signals.lines import CLEAR

LINE_RISE = 6.0
"""The dB by which a line must top the highest that the baseline's first readings had near it."""


def risen_strikes(
    summary: Summary, rises: FloatArray, *, earlier: Container[str] | None
) -> list[Indication]:
    """The bearing faults that the score confirms once it knows which lines have risen.

    Where much else has changed too, the lines may be another fault's side effect. Then they
    confirm only the faults that the `earlier` reading showed as well.
    """
    lines = summary.envelope_lines
    risen = (rises > LINE_RISE) & (lines.prominence > CLEAR)
    if not risen.any():
        return []
    found = []
    for strikes in find_strikes(summary, risen_hz=lines.hz[risen]).strikes:
        if strikes.doubt:
            continue
        rise = _rise_at(summary, rises, strikes.family.hz * np.array([1, 2]))
        doubt = None if earlier is None or strikes.fault in earlier else Doubt.SIDE_EFFECT
        indication = lines_indication(summary, replace(strikes, doubt=doubt), THRESHOLDS)
        fact = Fact("line rise", {"rise": round(rise, 1), "limit": LINE_RISE})
        found.append(indication.with_facts(fact))
    return found


def weigh(
    indication: Indication,
    summary: Summary,
    rises: FloatArray,
    state: PointState,
    matches: Sequence[Match],
    rules: Rules,
) -> Indication | Fact:
    """An indication in a reading that has not changed, or the fact by which the past explains it.

    A sound machine shows faint impacts now and then. Once there is a baseline, a suspicion counts
    only if its lines have risen or it keeps showing. A confirmed fault always counts.
    """
    if indication.basis not in IMPACTS:
        return indication
    fault, repeats = indication.fault, state.times_noticed(indication.fault)
    hz = indication.hz if indication.basis is Basis.STRIKES else None
    risen = hz and _rise_at(summary, rises, np.array([hz, 2 * hz])) > rules.comparison.deeper
    if risen and (repeats or indication.confirmed):
        return indication
    healthy = [baseline for baseline in state.baselines if not baseline.faulty]
    usual = max((one.size for b in healthy for one in b.usual if one.fault == fault), default=0)
    is_faint = indication.size <= rules.faint
    # A few turns cannot tell a part's line from a neighbouring one that the machine always has.
    is_vague = (fault in ("bearing", "cage") and is_faint) or Doubt.FEW_TURNS in indication.doubts
    if hz and is_vague and indication.size <= rules.grown * usual:
        return Fact("usual", {"fault": fault, "why": "always"})
    is_normal = any(one.is_normal for one in matches)
    if indication.confirmed:
        return indication.doubted(Doubt.NOT_RISEN) if is_normal and not repeats else indication
    settled = any(b.is_normal for b in healthy) and not any(one.baseline.faulty for one in matches)
    if repeats < rules.lasting - 1 and settled and (is_faint or is_normal):
        return Fact("usual", {"fault": fault, "why": "passing"})
    return indication


def _rise_at(summary: Summary, rises: FloatArray, hz: FloatArray) -> float:
    """The greatest rise of a line at any of these frequencies."""
    return float(rises[summary.envelope_lines.at(hz, within=SPREAD).any(axis=1)].max(initial=0))
