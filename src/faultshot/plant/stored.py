"""A stored reading as it is under its point's present description."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from importlib import metadata
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from faultshot.analysis.measurement import Measurement, measure
from faultshot.analysis.summary import Summary
from faultshot.analysis.values import Values, values_with_signal, with_stops
from faultshot.arrays import FloatArray
from faultshot.diagnosis.examination import examine_summary
from faultshot.errors import InputError
from faultshot.indications import Detection
from faultshot.machine.calibration import calibrate
from faultshot.physics.values import detect_values, with_values
from faultshot.plant import operation
from faultshot.plant.database import NotFound
from faultshot.plant.encoding import (
    digest_of,
    pack,
    setup_from_text,
    setup_to_text,
    unpack,
)
from faultshot.plant.judging import STATE_VERSION
from faultshot.plant.points import row_id
from faultshot.plant.stored_values import ValueTable, value_rows
from faultshot.recordings import Entry, Recording
from faultshot.recordings.columns import COLUMNS
from faultshot.recordings.setup import Setup

READ_WITH = tuple(column.name for column in COLUMNS if column.needs_the_file)
"""The columns that decide what is read from a file. A change to them needs the file again."""


@dataclass(frozen=True)
class Facts:
    """How a reading was taken from its file. The fields are part of the plant's format."""

    file: str
    path: str | None
    setup: str
    """The columns that it was measured with."""
    samples: int
    stated_units: dict[str, str | None]
    """Each channel's unit in the file."""
    calibrated: bool
    """Whether the samples came with a scale or a sensitivity applied."""
    reason: str | None
    problems: list[str]
    timeline: list[dict[str, Any]]
    focus: tuple[float, float]
    """The block that stands for the reading. The fields below describe it."""
    sample_rate: float
    channels: list[str]
    units: list[str | None]
    checksum: int
    sensor_faults: Sequence[str] = ()
    flat_channels: Sequence[str] = ()
    kind: str = "waveform"
    values: Sequence[Sequence[Any]] = ()
    """Those that came with the signal, each as its quantity, channel, unit and size."""

    @classmethod
    def of_values(cls, table: ValueTable) -> "Facts":
        return cls(
            file=table.file,
            path=None,
            setup=table.columns,
            samples=0,
            stated_units={},
            calibrated=False,
            reason=None,
            problems=[],
            timeline=[],
            focus=(0, 0),
            sample_rate=0,
            channels=[],
            units=[],
            checksum=0,
            kind="values",
        )


@lru_cache(maxsize=1024)
def basis_of(setup: str) -> str:
    """A stored detection holds for as long as this stays the same."""
    return digest_of(setup, _release(), STATE_VERSION)


@cache
def _release() -> str:
    return metadata.version("faultshot")


class Stored:
    """Each part is decoded when it is first used. Most raise InputError if the columns clash."""

    def __init__(self, db: Connection, number: int, values: Values | None = None) -> None:
        """A caller that has loaded the `values` of many readings at once can pass this one's."""
        self._db, self.number, self._values = db, row_id(number), values
        self._row = db.execute(
            "SELECT columns, facts, summary, setup, basis, detection, machine_key, point_key, "
            "time, value_table, numbers FROM readings JOIN points ON points.id = readings.point "
            "LEFT JOIN measurements ON measurements.reading = readings.id "
            "LEFT JOIN answers ON answers.reading = readings.id WHERE readings.id = ?",
            [row_id(number)],
        ).fetchone()
        if not self._row:
            raise NotFound(f"The plant has no reading number {number}.")
        self._table = None
        if self._row["value_table"]:
            self._table = ValueTable.load(db, self._row["value_table"])
            self.facts = Facts.of_values(self._table)
        else:
            self.facts = Facts(**json.loads(self._row["facts"]))

    @cached_property
    def values(self) -> Values | None:
        """The overall values that it holds, or that came with its signal."""
        if self._values:
            return self._values
        if self._table:
            tables = {self._row["value_table"]: self._table}
            return value_rows(self._db, self._row, [self._row], tables)[0]
        return values_with_signal(self.facts.values, self.setup)

    @property
    def setup(self) -> Setup:
        """The reading's own columns, with its point's filling in."""
        return setup_from_text(self._setup_text)

    @property
    def basis(self) -> str:
        return basis_of(self._setup_text)

    @property
    def is_measured(self) -> bool:
        """Whether it has a summary. Of the unusable readings, the clipped ones do."""
        return self._row["summary"] is not None

    @cached_property
    def summary(self) -> Summary:
        if not self.is_measured:
            raise InputError(self.facts.reason or "It holds only overall values.")
        summary = Summary.from_bytes(self._row["summary"])
        if self._setup_text == self.facts.setup:
            return summary
        if summary.kind != "envelope":
            summary = summary.rescaled(*self._calibration(summary.channels, summary.units))
        summary = summary.oriented(self.setup.direction)
        return summary.described(self.setup.description, rpm=self.setup.rpm)

    @cached_property
    def detection_bytes(self) -> bytes | None:
        """What its signal shows, if it has one."""
        if self._table:
            return None
        if self._row["detection"] and self._row["basis"] == self.basis:
            return bytes(self._row["detection"])
        detection = examine_summary(
            self.summary if self.is_measured else None,
            sensor_faults=self.facts.sensor_faults,
            unusable=self.facts.reason,
            running=self.setup.running,
        )
        return pack(detection.to_json())

    @cached_property
    def detection(self) -> Detection:
        if self.detection_bytes:
            return with_values(Detection.from_json(unpack(self.detection_bytes)), self.values)
        assert self.values
        return detect_values(self.values)

    def recording(self) -> Recording | None:
        """The block that stands for the reading. None if its waveform and its file are gone."""
        one = self._kept() or self._from_file()
        if one is None:
            return None
        factors, units = self._calibration(one.channels, one.units)
        signal = one.signal * factors[:, None].astype(np.float32)
        description, name = self.setup.description, self.facts.file
        return replace(
            one, signal=signal, units=units, rpm=self.setup.rpm, description=description, file=name
        )

    def waveform_from_file(self) -> bytes | None:
        one = self._from_file()
        return waveform_bytes(one) if one else None

    def measurement(self) -> Measurement | None:
        recording = self.recording()
        return measure(recording) if recording else None

    @cached_property
    def _measured(self) -> Setup:
        return setup_from_text(self.facts.setup)

    @cached_property
    def _setup_text(self) -> str:
        row, facts = self._row, self.facts
        rpm, load, running = with_stops(operation.served(self._db, row, np.array([row["time"]])))[0]
        served = Setup(
            rpm=None if np.isnan(rpm) else float(rpm),
            load=None if np.isnan(load) else float(load),
            running=None if np.isnan(running) else bool(running),
        )
        columns = row["columns"] or facts.setup
        return _filled(columns, served, row["setup"], facts.setup, facts.calibrated)

    def _calibration(
        self, channels: tuple[str, ...], units: tuple[str | None, ...]
    ) -> tuple[FloatArray, tuple[str | None, ...]]:
        """What turns the channels as they were measured into those of the present description."""
        old, new = (
            [
                calibrate(stated, unit=one.unit, scale=one.scale, sensitivity=one.sensitivity)
                for stated in map(self.facts.stated_units.get, channels)
            ]
            for one in (self._measured, self.setup)
        )
        factors = np.array([now.factor / then.factor for then, now in zip(old, new, strict=True)])
        return factors, units if old == new else tuple(one.unit for one in new)

    def _kept(self) -> Recording | None:
        query = "SELECT samples FROM waveforms WHERE reading = ?"
        if not (row := self._db.execute(query, [self.number]).fetchone()):
            return None
        facts = self.facts
        try:
            arrays = load(row[0])
        except SafetensorError:
            return None
        one = Recording(
            arrays["signal"],
            facts.sample_rate,
            tach=arrays.get("tach"),
            pulses_per_rev=self._measured.pulses_per_rev or 1,
            channels=facts.channels,
            units=facts.units,
            offset=facts.focus[0],
            chosen=bool(self._measured.channel),
        )
        return one if checksum(arrays["signal"]) == facts.checksum else None

    def _from_file(self) -> Recording | None:
        if not self.facts.path:
            return None
        try:
            one = Entry(Path(self.facts.path), self._measured).excerpt(*self.facts.focus)
        except InputError:
            return None
        return one if checksum(one.signal) == self.facts.checksum else None


@lru_cache(maxsize=1024)
def _filled(one: str, served: Setup, point: str, measured: str, calibrated: bool) -> str:
    defaults, then = setup_from_text(point), setup_from_text(measured)
    if calibrated:
        defaults = replace(defaults, scale=None, sensitivity=None)
    setup = setup_from_text(one).filled_in(served).filled_in(defaults)
    return setup_to_text(replace(setup, **{name: getattr(then, name) for name in READ_WITH}))


def waveform_bytes(recording: Recording) -> bytes:
    arrays = {"signal": recording.signal, "tach": recording.tach}
    return bytes(save({n: np.ascontiguousarray(a) for n, a in arrays.items() if a is not None}))


def checksum(signal: FloatArray, before: int = 0) -> int:
    return zlib.crc32(np.ascontiguousarray(signal).data, before)
