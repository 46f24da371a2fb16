"""One reading judged against its point's past."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from faultshot.analysis.summary import Summary
from faultshot.analysis.zones import measure_overall
from faultshot.diagnosis.answer import Diagnosis
from faultshot.diagnosis.rules import decide
from faultshot.findings import Detection, Evidence, Finding
from faultshot.labels import is_healthy
from faultshot.physics.bearing import RINGING_HZ, TURNS_TO_CLEAR
from faultshot.plant.judging.alarms import LASTING, Event, Proof, Sighting, follow, level_of
from faultshot.plant.judging.baseline import SETTLED
from faultshot.plant.judging.changes import find_change
from faultshot.plant.judging.comparison import (
    Comparison,
    compare,
    why_knocked,
    why_loose,
    why_standing,
)
from faultshot.plant.judging.features import features_of
from faultshot.plant.judging.forecast import Forecast, forecast_of
from faultshot.plant.judging.learning import confirm_normal, learn
from faultshot.plant.judging.levels import by_own_limits, levels_of
from faultshot.plant.judging.limits import Level, Limits
from faultshot.plant.judging.naming import with_taught
from faultshot.plant.judging.neighbours import line_hz, line_level, located
from faultshot.plant.judging.reading import Reading
from faultshot.plant.judging.state import PointState
from faultshot.plant.judging.strikes import line_rises, risen_faults
from faultshot.plant.judging.taught import Lesson
from faultshot.plant.judging.trend import DAY, Trend
from faultshot.plant.judging.weighing import (
    rests_on_impacts,
    weigh,
    with_change,
    with_known,
    with_risen,
)
from faultshot.signals.demodulation import USUAL_SHAFT_HZ

SPARSE = DAY / 2
"""Where readings are this many seconds apart, an alarm does not wait for the next one."""
_KNOCK = "a knock"


@dataclass(frozen=True)
class Step:
    """What one reading leads to."""

    answer: Diagnosis
    """For this reading. The caller adds what was measured, such as its speed."""
    state: PointState
    condition: Diagnosis | None
    """The point's condition after it, which holds an alarm's findings until that clears. None
    where the reading changes nothing, as a stop does."""
    event: Event | None = None
    """What happened to the alarm. Users are told of `raised` and `worsened`."""
    levels: tuple[Level, ...] = ()
    baseline_time: float | None = None
    """The time of the baseline's most typical reading, to draw this one's spectrum over."""
    forecast: Forecast | None = None


def judge(
    state: PointState,
    reading: Reading,
    *,
    limits: Limits | None = None,
    neighbours: Callable[[], Mapping[str, Summary]] = dict,
    lessons: Sequence[Lesson] = (),
) -> Step:
    """Judge a point's next reading.

    `neighbours` loads the machine's other points in the same round, by name. It is called only
    when there is a finding. `lessons` are the confirmations no later than the reading.
    """
    summary, detection, limits = reading.summary, reading.detection, limits or Limits()
    own = features_of(summary)
    if reading.label and is_healthy(reading.label) and not detection.standing:
        state = replace(confirm_normal(state, reading, own), recent=())
    seen = compare(state.baselines, own)
    standing = detection.standing or (seen and not reading.label and why_standing(summary, seen))
    if standing:
        return Step(decide(reading.file, Detection(standing=standing)), state, None)

    overall, rises = measure_overall(summary), line_rises(summary, seen)
    levels = levels_of(summary, own, seen, overall, limits, line_rise=float(rises.max(initial=0)))
    findings = by_own_limits(detection.findings, levels, limits)
    noticed = [finding.fault for finding in findings]
    knock, loose = why_knocked(summary, seen), seen and why_loose(seen)
    noticed += [_KNOCK] * bool(knock)
    doubt = None if reading.label else loose or (None if state.noticed(_KNOCK) else knock)
    remarks: list[Evidence] = []
    if doubt:
        findings = [own for own in findings if own.confirmed and rests_on_impacts(own)]
    else:
        change = seen and find_change(summary, seen, overall, limits, before=state.changes)
        noticed += ["change", f"change: {change.severity}"] if change else []
        findings, remarks = weigh(findings, summary, state, seen, rises, changed=bool(change))
        risen = risen_faults(
            summary, rises, earlier=state.recent[-1] if change and state.recent else None
        )
        noticed += [finding.fault for finding in risen]
        findings = with_known(with_risen(findings, risen), state.watch)
        findings = with_change(findings, change, seen)
    sightings = [_sighting(finding, reading, seen) for finding in findings]
    sightings = located(sightings, summary, neighbours()) if sightings else []

    watch, blind = state.watch, doubt or _blind(reading, seen)
    if not doubt:
        sightings, watch = with_taught(sightings, watch, reading, lessons, seen)
    proofs: set[Proof] = set() if doubt else {"any"} if blind else {"any", "clear"}
    if seen and seen.is_normal and not doubt:
        proofs.add("baseline")
    heirs = [own.finding for own in sightings if _shows_change(own.finding)]
    if heirs and heirs[0].fault != "change":
        watch = watch.handed_over({"change"}, heirs[0])
    sparse = state.time is None or reading.time - state.time >= SPARSE
    outcome = follow(watch, reading.time, sightings, proofs=proofs, sparse=sparse)

    baselines, alarm = state.baselines, outcome.watch.alarm
    if not doubt and not knock and not (reading.label and is_healthy(reading.label)):
        baselines = learn(state, reading, own, seen, outcome, changed="change" in noticed)
    margins = (
        _margins(state.margins, reading.time, levels, skip=bool(doubt))
        if outcome.watch.tracks
        else {}
    )
    recent = (*state.recent[1 - LASTING - 1 :], tuple(noticed))
    after = PointState(baselines, outcome.watch, recent, margins, reading.time)

    facts = (*detection.evidence, *remarks, _baseline_fact(seen))
    not_checked = tuple(text for text in detection.not_checked if blind or text != detection.blind)
    not_checked += (doubt,) if doubt else ()
    if detection.blind and not blind:
        not_checked += (_ONLY_BY_BASELINE,)
    known = replace(
        detection, findings=outcome.findings, evidence=facts, not_checked=not_checked, blind=blind
    )
    answer = condition = decide(reading.file, known)
    if alarm and alarm.findings != outcome.findings:
        condition = decide(reading.file, replace(known, findings=alarm.findings))
    forecasts = (forecast_of(trend, -math.inf) for trend in margins.values())
    forecast = (
        min(filter(None, forecasts), key=lambda own: own.earliest, default=None)
        if alarm and alarm.severity != "danger"
        else None
    )
    typical = seen.baseline.typical_time if seen and seen.same_speed else None
    return Step(answer, after, condition, outcome.event, levels, typical, forecast)


_ONLY_BY_BASELINE = (
    "Readings this short show only changes, so a fault that was there from the first one may be "
    "missed. Record 30 turns of the shaft once to rule that out."
)


def _blind(reading: Reading, seen: Comparison | None) -> str | None:
    """Why a bearing fault could have gone unseen. A baseline makes up for a short reading."""
    summary = reading.summary
    turns = summary.seconds * (summary.speed.hz if summary.speed else USUAL_SHAFT_HZ)
    if seen and seen.is_normal and turns < TURNS_TO_CLEAR and summary.sample_rate > 2 * RINGING_HZ:
        return None
    return reading.detection.blind


def _shows_change(finding: Finding) -> bool:
    return any(item.kind in ("rise", "shape") for item in finding.evidence)


def _sighting(finding: Finding, reading: Reading, seen: Comparison | None) -> Sighting:
    """The finding with the level that shows its growth, and what it takes to show it gone."""
    level = level_of(finding)
    if hz := line_hz(finding):
        level = 20 * math.log10(max(line_level(reading.summary, hz), 1e-18))
    elif finding.fault == "change" and seen:
        level = seen.rise
    if finding.fault == "change" or any(item.kind == "line rise" for item in finding.evidence):
        return Sighting(finding, level, "baseline")
    needs_clear = rests_on_impacts(finding) and not reading.detection.blind
    return Sighting(finding, level, "clear" if needs_clear else "any")


def _margins(
    margins: Mapping[str, Trend], time: float, levels: Sequence[Level], *, skip: bool
) -> dict[str, Trend]:
    extended = dict(margins)
    for level in () if skip else levels:
        if level.danger:
            over = (
                level.value - level.danger
                if level.unit == "dB"
                else 20 * math.log10(level.value / level.danger)
            )
            extended[level.name] = margins.get(level.name, Trend()).extended(time, over)
    return extended


def _baseline_fact(seen: Comparison | None) -> Evidence:
    count = len(seen.baseline) if seen and seen.same_speed else 0
    if seen and seen.is_normal:
        text = (
            f"It was compared with a baseline of {count} reading{'s' * (count > 1)} at this speed."
        )
    elif seen and count and seen.baseline.faulty:
        text = "The point has had a fault since its first reading at this speed, so it has no normal yet."
    else:
        text = f"The baseline for this speed is still being learned. It has {count} of {SETTLED} readings."
    return Evidence("baseline", text, {"readings": count, "settled": bool(seen and seen.is_normal)})
