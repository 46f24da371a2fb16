"""One reading judged against its point's past."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from faultshot.analysis.summary import Summary
from faultshot.diagnosis.answer import Diagnosis
from faultshot.diagnosis.rules import decide
from faultshot.findings import SEVERITIES, Finding
from faultshot.plant.judging.alarms import Alarm, Event
from faultshot.plant.judging.forecast import Forecast
from faultshot.plant.judging.limits import Level, Limits
from faultshot.plant.judging.reading import Reading
from faultshot.plant.judging.state import PointState
from faultshot.plant.judging.taught import Lesson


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
    detection, rms = reading.detection, float(reading.summary.rms.max())
    if detection.standing:
        return Step(decide(reading.file, detection), state, None)
    usual = statistics.median(level for _, level in state.levels) if state.levels else None
    if usual and rms > 2 * usual:
        text = "The vibration has doubled."
        change = Finding("change", False, "watch", "machine", text, "Find the cause.")
        detection = replace(detection, findings=(*detection.findings, change))
    answer = decide(reading.file, detection)
    alarm, old = None, state.alarm
    event: Event | None = "cleared" if old else None
    if answer.findings:
        severity = answer.findings[0].severity
        worse = not old or SEVERITIES.index(severity) > SEVERITIES.index(old.severity)
        event = None if not worse else "worsened" if old else "raised"
        since, seen = (old.since, old.acknowledged) if old else (reading.time, False)
        alarm = Alarm(severity, since, answer.findings, seen and not worse)
    levels = state.levels if alarm else (*state.levels, (reading.time, rms))[:20]
    level = Level("overall", reading.summary.units[0] or "", rms, usual, usual and 2 * usual)
    return Step(
        answer, PointState(levels, alarm), answer, event, (level,), levels[0][0] if levels else None
    )
