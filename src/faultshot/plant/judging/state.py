"""All that is remembered of a point between two readings."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import takewhile
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from faultshot.comparison import Reference
from faultshot.comparison.features import Layout
from faultshot.indications import Indication
from faultshot.plant.judging.alarms import Alarm, AlarmState, Notice
from faultshot.plant.judging.baseline import Baseline, after_repair
from faultshot.plant.judging.repeats import Repeats
from faultshot.plant.judging.tracks import ClearedBy, Reach, Track
from faultshot.plant.judging.trend import Trend

STATE_VERSION = 7
"""A state is only a cache. One saved under another number is rebuilt from the readings."""
_PLAIN = "plain"


@dataclass(frozen=True, eq=False)
class PointState:
    """It is never changed in place, and its size is bounded."""

    baselines: tuple[Baseline, ...] = ()
    alarm_state: AlarmState = field(default_factory=AlarmState)
    recent: tuple[frozenset[str], ...] = ()
    """What was noticed in each of the last few readings, whether or not it was reported."""
    margins: Mapping[str, Trend] = field(default_factory=dict)
    """While there are findings, the dB of each level over its `danger` limit."""
    repaired: tuple[Indication, ...] = ()
    """What the last repair was to remove, until the repaired machine has a healthy baseline."""
    time: float | None = None
    """Of the last reading that was judged."""
    latest: Mapping[str, tuple[float, int]] = field(default_factory=dict)
    """For each kind of reading, the time of the last one, and how many have had that time."""
    value_baselines: tuple[Baseline, ...] = ()
    """Those of its overall values."""
    repeats: Repeats = field(default_factory=Repeats)

    @property
    def alarm(self) -> Alarm | None:
        return self.alarm_state.alarm

    @property
    def baseline_times(self) -> tuple[float, ...]:
        """The times of the first and of the most typical reading of each baseline."""
        return tuple(
            sorted({t for one in self.baselines for t in (one.times[0], one.typical_time)})
        )

    def times_noticed(self, what: str) -> int:
        """In how many of the last few readings."""
        return sum(what in noticed for noticed in self.recent)

    def noticed_in_a_row(self, what: str) -> int:
        """In how many of the last few readings, counted back from the latest."""
        return len(list(takewhile(lambda noticed: what in noticed, reversed(self.recent))))

    def after_acknowledgement(self, shown: Notice) -> "PointState":
        return replace(self, alarm_state=self.alarm_state.acknowledged(shown))

    def after_repair(self) -> "PointState":
        """A repair ends the alarm. It is a claim, which the next readings must bear out."""
        repaired = tuple(track.peak for track in self.alarm_state.tracks)
        return PointState(
            after_repair(self.baselines),
            repaired=repaired,
            time=self.time,
            latest={kind: (time, 0) for kind, (time, _) in self.latest.items()},
            value_baselines=after_repair(self.value_baselines),
        )

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {}

        def plain(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                arrays[name := str(len(arrays))] = np.ascontiguousarray(value)
                return {"array": name}
            if isinstance(value, Indication):
                return value.to_json()
            if isinstance(value, frozenset):
                return sorted(value)
            if isinstance(value, np.generic):
                return value.item()
            return {f.name: getattr(value, f.name) for f in fields(value) if f.name != "thresholds"}

        text = json.dumps(self, default=plain)
        return zlib.compress(save(arrays | {_PLAIN: np.frombuffer(text.encode(), np.uint8)}), 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> "PointState":
        arrays = load(zlib.decompress(data))
        plain = json.loads(
            arrays[_PLAIN].tobytes(),
            object_hook=lambda table: arrays[table["array"]] if "array" in table else table,
        )
        return cls(
            tuple(map(_baseline, plain["baselines"])),
            _alarm_state(plain["alarm_state"]),
            tuple(map(frozenset, plain["recent"])),
            {name: _trend(trend) for name, trend in plain["margins"].items()},
            _indications(plain["repaired"]),
            plain["time"],
            {kind: (time, ties) for kind, (time, ties) in plain["latest"].items()},
            tuple(map(_baseline, plain["value_baselines"])),
            Repeats(tuple(plain["repeats"][0]), *plain["repeats"][1:]),
        )


def _baseline(plain: dict[str, Any]) -> Baseline:
    layout = Layout(*plain["reference"]["layout"])
    typed: dict[str, Any] = {
        "reference": Reference(**plain["reference"] | {"layout": layout}),
        "times": tuple(plain["times"]),
        "usual": _indications(plain["usual"]),
        "accepted": _indications(plain["accepted"]),
    }
    return Baseline(**plain | typed)


def _alarm_state(plain: dict[str, Any]) -> AlarmState:
    if alarm := plain["alarm"]:
        severity, notified, faults = alarm["notice"]
        alarm = Alarm(**alarm | {"notice": Notice(severity, notified, tuple(faults))})
    return AlarmState(tuple(map(_track, plain["tracks"])), alarm, plain["patience"], plain["calm"])


def _track(plain: dict[str, Any]) -> Track:
    typed: dict[str, Any] = {
        "latest": Indication.from_json(plain["latest"]),
        "peak": Indication.from_json(plain["peak"]),
        "cleared_by": ClearedBy(plain["cleared_by"]),
        "reach": Reach(*plain["reach"])._replace(holds=tuple(plain["reach"][-1])),
        "trend": _trend(plain["trend"]),
        "companions": tuple(plain["companions"]),
    }
    return Track(**plain | typed)


def _indications(plain: list[dict[str, Any]]) -> tuple[Indication, ...]:
    return tuple(map(Indication.from_json, plain))


def _trend(plain: dict[str, Any]) -> Trend:
    return Trend(tuple(map(tuple, plain["points"])))
