"""All that is remembered of a point between two readings."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from faultshot.findings import SEVERITIES, Finding, Severity
from faultshot.plant.judging.alarms import Alarm, Track, Watch
from faultshot.plant.judging.baseline import Baseline
from faultshot.plant.judging.features import Layout
from faultshot.plant.judging.trend import Trend

STATE_VERSION = 4
"""A state is only a cache. One saved under another number is rebuilt from the readings."""
_PLAIN = "plain"


@dataclass(frozen=True, eq=False)
class PointState:
    """It is never changed in place, and its size is bounded."""

    baselines: tuple[Baseline, ...] = ()
    watch: Watch = field(default_factory=Watch)
    recent: tuple[tuple[str, ...], ...] = ()
    """What was noticed in each of the last few readings, whether or not it was reported."""
    margins: Mapping[str, Trend] = field(default_factory=dict)
    """While there are findings, the dB of each level over its `danger` limit."""
    time: float | None = None
    """Of the last reading that was judged."""

    @property
    def alarm(self) -> Alarm | None:
        return self.watch.alarm

    @property
    def baseline_times(self) -> tuple[float, ...]:
        """The times of the first and of the most typical reading of each baseline."""
        each = ((float(own.times[0]), own.typical_time) for own in self.baselines)
        return tuple(sorted({time for times in each for time in times}))

    def noticed(self, what: str) -> int:
        """In how many of the last few readings."""
        return sum(what in own for own in self.recent)

    @property
    def changes(self) -> list[Severity]:
        """The severity of each change from the baseline in the last few readings."""
        return [own for recent in self.recent for own in SEVERITIES if f"change: {own}" in recent]

    def acknowledged(self) -> "PointState":
        """The state after a user has acknowledged the alarm."""
        return replace(self, watch=self.watch.acknowledged())

    def repaired(self) -> "PointState":
        """The state after a repair: no alarm, and no baseline."""
        return PointState(time=self.time)

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {}
        baselines = []
        for number, baseline in enumerate(self.baselines):
            own = {part.name: getattr(baseline, part.name) for part in fields(baseline)}
            names = [name for name, value in own.items() if isinstance(value, np.ndarray)]
            arrays |= {f"{number}/{name}": np.ascontiguousarray(own.pop(name)) for name in names}
            baselines.append(own)
        plain = json.dumps(vars(self) | {"baselines": baselines}, default=_plain)
        return bytes(save(arrays | {_PLAIN: np.frombuffer(plain.encode(), np.uint8)}))

    @classmethod
    def from_bytes(cls, data: bytes) -> "PointState":
        arrays = load(data)
        own = json.loads(arrays.pop(_PLAIN).tobytes())
        for key, array in arrays.items():
            number, name = key.split("/")
            own["baselines"][int(number)][name] = array
        return cls(
            tuple(Baseline(**b | {"layout": Layout(*b["layout"])}) for b in own["baselines"]),
            _watch(own["watch"]),
            tuple(map(tuple, own["recent"])),
            {name: _trend(trend) for name, trend in own["margins"].items()},
            own["time"],
        )


def _plain(value: Any) -> Any:
    if isinstance(value, Finding):
        return value.to_json() | {"score": value.score}
    return value.item() if isinstance(value, np.generic) else vars(value)


def _watch(own: dict[str, Any]) -> Watch:
    tracks = tuple(
        Track(
            **track
            | {"finding": Finding.from_json(track["finding"]), "trend": _trend(track["trend"])}
            | {"severities": tuple(track["severities"])}
        )
        for track in own["tracks"]
    )
    if alarm := own["alarm"]:
        findings = tuple(map(Finding.from_json, alarm["findings"]))
        alarm = Alarm(**alarm | {"findings": findings, "faults": tuple(alarm["faults"])})
    return Watch(tracks, alarm, own["patience"], own["calm"])


def _trend(own: dict[str, Any]) -> Trend:
    return Trend(tuple(map(tuple, own["points"])))
