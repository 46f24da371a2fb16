"""What one reading shows when it is held against its baseline."""

import math
from dataclasses import dataclass, replace

from faultshot.analysis.zones import BAND, measure_overall
from faultshot.findings import Detection, Evidence, Finding
from faultshot.physics.bearing import RINGING_HZ, TURNS_TO_CLEAR
from faultshot.plant.judging.alarms import CHANGES, Proof, Sighting
from faultshot.plant.judging.baseline import SETTLED
from faultshot.plant.judging.changes import find_change
from faultshot.plant.judging.comparison import Comparison, why_knocked, why_loose
from faultshot.plant.judging.features import Features, shaft_hz_of
from faultshot.plant.judging.levels import by_own_limits, levels_of
from faultshot.plant.judging.limits import Level, Limits
from faultshot.plant.judging.neighbours import line_hz, line_level
from faultshot.plant.judging.reading import Reading
from faultshot.plant.judging.state import PointState
from faultshot.plant.judging.strikes import LINE_RISE, line_rises, risen_faults, risen_lines
from faultshot.plant.judging.weighing import (
    rests_on_impacts,
    weigh,
    with_change,
    with_known,
    with_risen,
)
from faultshot.signals.lines import CLEAR

_KNOCK, _LOOSE = "a knock", "a loose sensor"
_ONLY_CHANGES = (
    "Readings this short show only changes, so a fault that was there from the first one may be "
    "missed. Record 30 turns of the shaft once to rule that out."
)
_NO_NORMAL = (
    "The point is in alarm, and has no baseline that could clear it at this speed. Record a "
    "repair, or confirm a reading as healthy."
)


@dataclass(frozen=True)
class Examination:
    sightings: list[Sighting]
    detection: Detection
    """The detectors' own, with what the baseline adds to its evidence and to what was checked."""
    levels: tuple[Level, ...]
    noticed: tuple[str, ...]
    """All that it shows, reported or not. The next readings look back on it."""
    doubt: str | None
    """Why its levels cannot be believed."""
    proofs: frozenset[Proof]
    """The kinds of finding that it would have shown."""

    @property
    def changed(self) -> bool:
        return "change" in self.noticed

    @property
    def is_typical(self) -> bool:
        """Whether it is fit for a baseline."""
        return not self.doubt and _KNOCK not in self.noticed


def examine(
    reading: Reading, own: Features, seen: Comparison | None, state: PointState, limits: Limits
) -> Examination:
    summary, detection = reading.summary, reading.detection
    overall, rises = measure_overall(summary), line_rises(summary, seen)
    clear = rises * (summary.envelope_lines.prominence > CLEAR)
    line_rise = float(clear.max(initial=0))
    new_hz = float(summary.envelope_lines.hz[clear.argmax()]) if line_rise > LINE_RISE else None
    levels = levels_of(summary, own, seen, overall, limits, line_rise=line_rise)
    rhythmic = any(own.confirmed and rests_on_impacts(own) for own in detection.findings)
    knock = None if rhythmic else why_knocked(summary, seen)
    loose = why_loose(seen) if seen else None
    # A knock that comes back is a sign of a fault.
    doubt = None if reading.label else loose or (None if state.noticed(_KNOCK) else knock)
    noticed = [finding.fault for finding in detection.findings]
    noticed += [_KNOCK] * bool(knock) + [_LOOSE] * bool(loose)

    change, risen = None, []
    if seen and not doubt:
        lines = risen_lines(summary, rises) if len(seen.baseline) >= SETTLED else None
        change = find_change(summary, seen, overall, limits, before=state.changes, lines=lines)
        earlier = None
        if change and change.evidence[0].kind == "rise":
            # A shaft that shakes loads its bearings, and so lifts a sound bearing's lines too.
            earlier = state.recent[-1] if state.recent and seen.hz[1] > BAND[1] else ()
        risen = risen_faults(summary, rises, earlier=earlier)
        noticed += [finding.fault for finding in risen]
        noticed += ["change", f"change: {change.severity}"] if change else []
    findings, remarks = weigh(detection.findings, summary, state, seen, rises, changed=bool(change))
    findings = by_own_limits(findings, levels, limits)
    if doubt:
        lasts = bool(state.noticed(_LOOSE))
        findings = [f for f in findings if f.confirmed and (f.fault != "level" or lasts)]
    findings = with_change(with_known(with_risen(findings, risen), state.watch), change, seen)

    normal = seen is not None and seen.is_normal
    blind, not_checked = detection.blind, detection.not_checked
    if blind and normal and _is_only_short(reading):
        blind, not_checked = None, tuple(_ONLY_CHANGES if n == blind else n for n in not_checked)
    proofs: list[Proof] = [] if doubt else ["any"] if blind else ["any", "clear"]
    proofs += ["baseline"] if normal and not doubt else []
    if state.alarm and not normal and any(t.proof == "baseline" for t in state.watch.tracks):
        blind = blind or _NO_NORMAL
    detection = replace(
        detection,
        evidence=(*detection.evidence, *remarks, _baseline_fact(seen)),
        not_checked=(doubt, *not_checked) if doubt else not_checked,
        blind=doubt or blind,
    )
    sightings = [_sighting(finding, reading, seen, new_hz) for finding in findings]
    return Examination(sightings, detection, levels, tuple(noticed), doubt, frozenset(proofs))


def _is_only_short(reading: Reading) -> bool:
    """A baseline makes up for too few turns, but not for too narrow a band."""
    summary = reading.summary
    turns = summary.seconds * shaft_hz_of(summary)
    return turns < TURNS_TO_CLEAR and summary.sample_rate > 2 * RINGING_HZ


def _sighting(
    finding: Finding, reading: Reading, seen: Comparison | None, new_hz: float | None
) -> Sighting:
    """The finding with the level that shows its growth, and what it takes to show it gone.

    `new_hz` is the envelope line that has risen most.
    """
    hz = line_hz(finding)
    level = 20 * math.log10(max(line_level(reading.summary, hz) if hz else finding.score, 1e-18))
    kinds = {item.kind for item in finding.evidence}
    if finding.fault == "change" and seen:
        return Sighting(finding, seen.rise, "baseline", new_hz)
    if kinds & {"line rise", *CHANGES} and seen and seen.is_normal:
        return Sighting(finding, level, "baseline", hz)
    needs_clear = rests_on_impacts(finding) and not reading.detection.blind
    return Sighting(finding, level, "clear" if needs_clear else "any", hz)


def _baseline_fact(seen: Comparison | None) -> Evidence:
    count = len(seen.baseline) if seen and seen.same_speed else 0
    if seen and seen.is_normal:
        text = f"It was compared with a baseline of {count} reading{'s' * (count > 1)}."
    elif seen and count and seen.baseline.faulty:
        text = (
            "The point has had a fault since its first reading at this speed, so it has no normal."
        )
    else:
        text = f"The baseline for this speed has {count} of the {SETTLED} readings that it needs."
    return Evidence("baseline", text, {"readings": count, "settled": bool(seen and seen.is_normal)})
