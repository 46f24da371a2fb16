"""Judging each reading of a point against that point's past. Nothing here reads or writes a file.

state = PointState()
for reading in readings_in_time_order:
    step = judge(state, reading)
    state = step.state
"""

from faultshot.plant.judging.alarms import Alarm, Event
from faultshot.plant.judging.forecast import Forecast
from faultshot.plant.judging.lesson import Lesson, lesson_bytes
from faultshot.plant.judging.limits import Level, Limits
from faultshot.plant.judging.reading import Reading
from faultshot.plant.judging.state import STATE_VERSION, PointState
from faultshot.plant.judging.step import Step, judge

__all__ = [
    "STATE_VERSION",
    "Alarm",
    "Event",
    "Forecast",
    "Lesson",
    "Level",
    "Limits",
    "PointState",
    "Reading",
    "Step",
    "judge",
    "lesson_bytes",
]
