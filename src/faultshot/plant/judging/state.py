"""All that is remembered of a point between two readings."""

import json
from dataclasses import dataclass, replace

from faultshot.findings import Finding
from faultshot.plant.judging.alarms import Alarm

STATE_VERSION = 1
"""A state is only a cache. One saved under another number is rebuilt from the readings."""


@dataclass(frozen=True)
class PointState:
    """It is never changed in place, and its size is bounded."""

    levels: tuple[tuple[float, float], ...] = ()
    alarm: Alarm | None = None

    @property
    def baseline_times(self) -> tuple[float, ...]:
        """The times of the readings that its baselines are made of."""
        return tuple(time for time, _ in self.levels)

    def acknowledged(self) -> "PointState":
        """The state after a user has acknowledged the alarm."""
        return replace(self, alarm=self.alarm and replace(self.alarm, acknowledged=True))

    def repaired(self) -> "PointState":
        """The state after a repair: no alarm, and no baseline."""
        return PointState()

    def to_bytes(self) -> bytes:
        alarm = self.alarm and vars(self.alarm) | {
            "findings": [finding.to_json() for finding in self.alarm.findings]
        }
        return json.dumps([self.levels, alarm]).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "PointState":
        levels, alarm = json.loads(data)
        if alarm:
            alarm = Alarm(**alarm | {"findings": tuple(map(Finding.from_json, alarm["findings"]))})
        return cls(tuple(map(tuple, levels)), alarm)
