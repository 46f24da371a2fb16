"""One reading judged against its point's past."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from faultshot.analysis.summary import Summary
from faultshot.diagnosis.answer import Diagnosis
from faultshot.diagnosis.rules import decide
from faultshot.findings import Detection, Finding
from faultshot.plant.judging.alarms import LASTING, Event, follow
from faultshot.plant.judging.comparison import compare, why_standing
from faultshot.plant.judging.examination import examine
from faultshot.plant.judging.features import features_of
from faultshot.plant.judging.forecast import Forecast, forecast_of, margins_after
from faultshot.plant.judging.learning import confirm_normal, learn, without_silent
from faultshot.plant.judging.lesson import Lesson
from faultshot.plant.judging.limits import Level, Limits
from faultshot.plant.judging.naming import with_taught
from faultshot.plant.judging.neighbours import located
from faultshot.plant.judging.reading import Reading
from faultshot.plant.judging.state import PointState
from faultshot.plant.judging.trend import DAY

URGENT = 7 * DAY
"""The usual action is to measure weekly, which is too late where danger may come sooner."""
SPARSE = DAY / 2
"""Where readings are this many seconds apart, an alarm does not wait for the next one."""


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
    summary, own = reading.summary, features_of(reading.summary)
    standing = reading.detection.standing
    if reading.called_healthy and not standing:
        state = confirm_normal(state, reading, own)
    state = without_silent(state, reading, own)
    seen = compare(state.baselines, own)
    if standing := standing or (seen and not reading.label and why_standing(summary, seen)) or None:
        return Step(decide(reading.file, Detection(standing=standing)), state, None)

    found = examine(reading, own, seen, state, limits or Limits())
    sightings, watch = found.sightings, state.watch
    if sightings:
        sightings = located(sightings, summary, neighbours())
    if not found.doubt:
        sightings, watch = with_taught(sightings, watch, reading, lessons, seen)
    sparse = state.time is None or reading.time - state.time >= SPARSE
    watch, findings, event = follow(
        watch, reading.time, sightings, proofs=found.proofs, sparse=sparse
    )

    baselines, margins = state.baselines, state.margins if watch.tracks else {}
    if found.is_typical and not reading.called_healthy:
        baselines = learn(state, reading, own, seen, watch, changed=found.changed)
    if watch.tracks and not found.doubt:
        margins = margins_after(margins, reading.time, found.levels)
    recent = (*state.recent[-LASTING:], found.noticed)

    alarm, forecast = watch.alarm, None
    if alarm and alarm.severity != "danger" and not all(own.second_hand for own in watch.tracks):
        forecast = forecast_of(margins)
    if alarm and forecast and forecast.earliest - reading.time < URGENT:
        findings, alarm = _hurried(findings), replace(alarm, findings=_hurried(alarm.findings))
        watch = replace(watch, alarm=alarm)
    known = replace(found.detection, findings=findings)
    answer = condition = decide(reading.file, known)
    if alarm and alarm.findings != findings:
        condition = decide(reading.file, replace(known, findings=alarm.findings))
    return Step(
        answer,
        PointState(baselines, watch, recent, margins, reading.time),
        condition,
        event,
        found.levels,
        seen.baseline.typical_time if seen and seen.same_speed else None,
        forecast,
    )


def _hurried(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    """The findings, with an action for the worst that suits a near forecast."""
    action = "It may reach danger within a week. Repair it soon, and measure daily until then."
    return (*(replace(own, action=action) for own in findings[:1]), *findings[1:])
