"""One reading judged against its point's past. It passes through once, with no way back:

compare -> assess -> locate and recognise -> follow -> learn -> grade and word
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from faultshot.analysis.summary import Summary
from faultshot.comparison import Features, features_of
from faultshot.diagnosis.answer import Diagnosis
from faultshot.diagnosis.examination import sensor_fault
from faultshot.diagnosis.rules import decide
from faultshot.grading import severity_of
from faultshot.indications import IMPACTS, Basis, Detection, Doubt, Fact, Indication
from faultshot.plant.judging import baseline
from faultshot.plant.judging.alarms import AlarmState, Event
from faultshot.plant.judging.assessment import Assessment, assess
from faultshot.plant.judging.baseline import Baseline, Match
from faultshot.plant.judging.example import TaughtExample
from faultshot.plant.judging.forecast import Forecast, forecast_of, margins_after
from faultshot.plant.judging.levels import Level, levels_of
from faultshot.plant.judging.neighbours import Hearing, located
from faultshot.plant.judging.reading import Reading
from faultshot.plant.judging.rules import RULES, Rules
from faultshot.plant.judging.showing import showing_of
from faultshot.plant.judging.state import PointState
from faultshot.plant.judging.strikes import LINE_RISE
from faultshot.plant.judging.taught import taught_faults
from faultshot.plant.judging.tracks import ClearedBy, Track
from faultshot.plant.judging.values import HeldValues, hold_values, new_levels
from faultshot.recordings.dates import DAY
from faultshot.signals.lines import CLEAR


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
    levels: tuple[Level, ...] = ()
    baseline_time: float | None = None
    """The time of the baseline's most typical reading, to draw this one's spectrum over."""
    forecast: Forecast | None = None
    has_signs: bool = False
    """Whether the reading itself shows something, and not only the readings before it."""
    indications: tuple[Indication, ...] = ()
    """Those behind the condition's findings. The machine's findings are joined from them."""
    hearing: Hearing | None = None
    """What was compared with the machine's other points, if anything was."""


class _Compared(NamedTuple):
    """A reading held against its point's baselines."""

    reading: Reading
    channels: tuple[Features, ...]
    """Those of a usable signal. A reading of values has none."""
    matches: list[Match]
    held: HeldValues | None
    assessment: Assessment

    @property
    def is_unchanged(self) -> bool:
        if not self.channels:
            return self.held is not None and self.held.is_unchanged
        return len(self.matches) == len(self.channels) and all(m.is_normal for m in self.matches)


def judge(
    state: PointState,
    reading: Reading,
    *,
    rules: Rules = RULES,
    neighbours: Callable[[], Mapping[str, Summary]] = dict,
    examples: Sequence[TaughtExample] = (),
) -> Step:
    """Judge a point's next reading.

    `neighbours` loads the machine's other points in the same round, by name. It is called only
    when there is a finding. `examples` are the confirmations no later than the reading.
    """
    compared, state = _compare(state, reading, rules)
    _, channels, matches, held, assessment = compared
    detection = assessment.detection
    if detection.standing or (detection.unusable and not detection.indications):
        return Step(decide(reading.file, detection), state, None)

    signs, hearing = _signs(compared, state, rules, neighbours, examples)
    last_time, ties = state.latest.get(reading.kind, (-math.inf, 0))
    ties = ties + 1 if reading.time == last_time else 1
    if ties >= rules.stuck_readings and reading.has_time_of_day:
        signs.append(sensor_fault(Fact("stuck clock", {"readings": ties})))
    if reading.kind == "values" and reading.values:
        state = replace(
            state, repeats=state.repeats.after(reading.values.sizes, reading.time, rules)
        )
        if state.repeats.is_frozen(rules):
            days = (reading.time - state.repeats.first_time) / DAY
            signs.append(sensor_fault(Fact("frozen", {"days": days})))
    showing = showing_of(reading, signs, assessment, matches, rules, is_later=ties == 1)
    if held:
        showing = held.shown(showing, can_clear=ties == 1 and assessment.is_typical)
    alarm_state, event = state.alarm_state.after(
        showing, rules, is_sparse=reading.time - last_time >= rules.sparse, taught=reading.label
    )

    levels = tuple(levels_of(reading, assessment, matches, rules)) if channels else ()
    levels += tuple(new_levels(held, levels))
    latest = {**state.latest, reading.kind: (reading.time, ties)}
    state = _learn(replace(state, alarm_state=alarm_state, latest=latest), compared, levels, rules)

    forecast = _forecast(state)
    urgent = forecast is not None and forecast.earliest - reading.time < rules.urgent
    standing = [track for track in alarm_state.tracks if track.stands_at(reading.time, rules)]
    lasting = alarm_state.tracks if alarm_state.alarm else standing
    answer = condition = _answer(compared, alarm_state, standing, rules, urgent=urgent)
    if len(lasting) > len(standing):
        condition = _answer(compared, alarm_state, lasting, rules, urgent=urgent)
    serving = (one.baseline.typical_time for one in matches if one.comparison.same_condition)
    return Step(
        answer,
        state,
        condition,
        event,
        levels,
        baseline_time=next(serving, None),
        forecast=forecast,
        has_signs=any(sign.cleared_by is not ClearedBy.SENSOR for sign in showing.signs),
        indications=tuple(track.indication_at(reading.time) for track in lasting),
        hearing=hearing,
    )


def _compare(state: PointState, reading: Reading, rules: Rules) -> tuple[_Compared, PointState]:
    """The reading against the baselines, and the state that it was held against."""
    channels: tuple[Features, ...] = ()
    matches: list[Match] = []
    assessment, held = Assessment(reading.detection), None
    if reading.detection.unusable or reading.detection.standing:
        return _Compared(reading, channels, matches, held, assessment), state
    if reading.called_healthy:
        state = replace(state, alarm_state=replace(state.alarm_state, tracks=()), recent=())
    if reading.summary:
        channels = tuple(replace(one, load=reading.load) for one in features_of(reading.summary))
        state = _prepared(state, reading, channels, rules)
        matches = [one for c in channels if (one := baseline.match(state.baselines, c))]
        if not any(one.is_normal for one in matches):
            others = (baseline.match_other_kind(state.baselines, one) for one in channels)
            matches = [*filter(None, others), *matches]
        assessment = assess(reading, channels, matches, state, rules)
    if not assessment.detection.standing:
        held, state = hold_values(reading, state, matches, rules)
        assessment = held.assessed(reading, assessment, state) if held else assessment
    return _Compared(reading, channels, matches, held, assessment), state


def _signs(
    compared: _Compared,
    state: PointState,
    rules: Rules,
    neighbours: Callable[[], Mapping[str, Summary]],
    examples: Sequence[TaughtExample],
) -> tuple[list[Indication], Hearing | None]:
    """What is over its limit, placed among the machine's points, and the taught faults it is."""
    reading, channels, matches, _, assessment = compared
    indications, hearing = assessment.detection.indications, None
    signs = [one for one in indications if severity_of(one, rules.limits) != "ok"]
    if signs and channels:
        summary, risen_hz = channels[0].summary, _risen_hz(channels[0].summary, assessment)
        alike = {name: one for name, one in neighbours().items() if one.kind == summary.kind}
        lasting = (track for track in state.alarm_state.tracks if track.count >= rules.lasting)
        heard = [track.latest for track in lasting if Doubt.NEIGHBOUR in track.latest.doubts]
        signs, hearing = located(signs, reading.point, summary, alike, rules, risen_hz, heard)
    if reading.label or (reading.kind == "waveform" and channels):
        tracks, disturbed = state.alarm_state.tracks, not assessment.is_typical
        signs += taught_faults(reading, signs, examples, matches, tracks, disturbed=disturbed)
    return signs, hearing


def _learn(
    state: PointState, compared: _Compared, levels: Sequence[Level], rules: Rules
) -> PointState:
    """The state with what the reading teaches. Its alarm has followed the reading already."""
    reading, channels, matches, held, assessment = compared
    tracks = state.alarm_state.tracks
    baselines, value_baselines = state.baselines, state.value_baselines
    if assessment.is_typical and not reading.called_healthy and "change" not in assessment.noticed:
        baselines = _learned(baselines, reading, channels, matches, tracks, rules)
        if held and "temperature" not in assessment.noticed:
            faulty = any(_is_damage(track.peak, track.cleared_by) for track in tracks)
            value_baselines = held.learned(value_baselines, reading, faulty=faulty)
    margins = state.margins if tracks else {}
    if tracks and assessment.is_typical:
        margins = margins_after(margins, reading.time, levels)
    is_borne_out = any(one.is_normal and not one.before_repair for one in baselines)
    # Frequent values must not make a point forget what its last signals showed.
    recent = (*state.recent[-rules.lasting :], assessment.noticed) if channels else state.recent
    return replace(
        state,
        baselines=baselines,
        value_baselines=value_baselines,
        margins=margins,
        recent=recent,
        repaired=() if is_borne_out else state.repaired,
        time=reading.time,
    )


def _forecast(state: PointState) -> Forecast | None:
    """None at `danger`, and where the point only hears another's fault."""
    alarm, tracks = state.alarm_state.alarm, state.alarm_state.tracks
    is_heard = all(Doubt.NEIGHBOUR in track.peak.doubts for track in tracks)
    if not alarm or alarm.severity == "danger" or is_heard:
        return None
    return forecast_of(state.margins)


def _answer(
    compared: _Compared,
    alarm_state: AlarmState,
    shown: Sequence[Track],
    rules: Rules,
    *,
    urgent: bool,
) -> Diagnosis:
    """The reading's answer, with the tracks that are `shown` in the place of its signs."""
    time, detection = compared.reading.time, compared.assessment.detection
    untested = any(not track.quiet and track.last_time < time for track in alarm_state.tracks)
    if alarm_state.alarm and untested and compared.assessment.is_typical:
        detection = replace(detection, no_machine=(*detection.no_machine, Fact("no normal")))
    within_limits = (one for one in detection.indications if severity_of(one, rules.limits) == "ok")
    indications = (*(track.indication_at(time) for track in shown), *within_limits)
    return decide(
        compared.reading.file,
        replace(detection, indications=indications),
        limits=rules.limits,
        unchanged=compared.is_unchanged,
        urgent=urgent,
    )


def _prepared(
    state: PointState, reading: Reading, channels: Sequence[Features], rules: Rules
) -> PointState:
    """The state to hold the reading against, after a start or a user's word that it is healthy."""
    baselines = state.baselines
    if reading.called_healthy:
        shown = [one for one in reading.detection.indications if severity_of(one) != "ok"]
        for features in channels:
            baselines = baseline.learn_healthy(baselines, reading.time, features, shown, rules)
        if reading.flat_channels:
            baselines = tuple(b for b in baselines if b.channel not in reading.flat_channels)
    if not reading.detection.no_machine:
        for features in channels:
            baselines = baseline.without_silent(baselines, features, rules)
    return replace(state, baselines=baselines)


def _learned(
    baselines: tuple[Baseline, ...],
    reading: Reading,
    channels: Sequence[Features],
    matches: Sequence[Match],
    tracks: Sequence[Track],
    rules: Rules,
) -> tuple[Baseline, ...]:
    """The baselines after a reading that can be believed, and in which nothing has changed."""
    if reading.label and any(one.comparison.same_condition for one in matches):
        return baseline.marked_faulty(baselines, matches)
    detection: Detection = reading.detection
    suspicions = [one for one in detection.indications if one.basis in IMPACTS and not one.sure]
    by_row = {one.comparison.features.row: one for one in matches}
    for features in channels:
        baselines = baseline.learn(
            baselines,
            reading.time,
            features,
            by_row.get(features.row),
            rules,
            faulty=any(_is_damage(track.peak, track.cleared_by) for track in tracks),
            silent=bool(detection.no_machine),
            suspicions=suspicions,
        )
    return baselines


def _is_damage(indication: Indication, cleared_by: ClearedBy) -> bool:
    """A machine that only runs rough is judged by its standard, and can still have a baseline."""
    if cleared_by in (ClearedBy.BASELINE, ClearedBy.COMPARISON):
        return True
    if indication.basis in (Basis.MOTION_RISE, Basis.IMPACT_RISE, Basis.WARMING):
        return True
    if indication.basis in (Basis.LATE_STAGE, Basis.FRICTION):
        return indication.confirmed or severity_of(indication) != "watch"
    return indication.confirmed and indication.basis in (*IMPACTS, Basis.EXAMPLE)


def _risen_hz(summary: Summary, assessment: Assessment) -> float | None:
    """The clear envelope line that has risen most, if any has risen far."""
    if not assessment.line_rises.size:
        return None
    rises = assessment.line_rises * (summary.envelope_lines.prominence > CLEAR)
    return float(summary.envelope_lines.hz[rises.argmax()]) if rises.max() > LINE_RISE else None
