"""What the user says about one recording, and which value holds where several are given."""

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from faultshot.errors import InputError
from faultshot.machine.bearings import TeethNeeded, describe_bearings, is_sleeve
from faultshot.machine.calibration import Sensitivity
from faultshot.machine.description import Bearing, MachineDescription, MachineParts
from faultshot.machine.directions import Direction
from faultshot.machine.orders import FaultOrders
from faultshot.machine.units import parse_unit
from faultshot.recordings.bearing_table import read_bearing_table

ORDERS = ("bpfo", "bpfi", "bsf", "ftf")
# The columns that say which reading this is.
NAMING = ("label", "condition", "specimen", "machine", "point", "type", "time")
# The columns that a `Recording` keeps as they are.
CARRIED = (*NAMING, "load", "running")
# The columns that a `MachineDescription` keeps as they are.
PARTS = tuple(part.name for part in fields(MachineParts))


@dataclass(frozen=True)
class Setup(MachineParts):
    """The parsed value of each column. None and () mean not given."""

    label: str | None = None
    condition: str | None = None
    specimen: str | None = None
    sample_rate: float | None = None
    channel: tuple[str, ...] = ()
    direction: tuple[Direction, ...] = ()
    unit: str | None = None
    scale: float | None = None
    sensitivity: Sensitivity | None = None
    rpm: float | None = None
    load: float | None = None
    running: bool | None = None
    tach_channel: str | None = None
    pulses_per_rev: float | None = None
    bpfo: float | None = None
    bpfi: float | None = None
    bsf: float | None = None
    ftf: float | None = None
    bearing: tuple[str | Bearing, ...] = ()
    bearing_table: Path | None = None
    machine: str | None = None
    point: str | None = None
    type: str | None = None
    time: datetime | None = None
    start: float | None = None
    stop: float | None = None
    notes: tuple[str, ...] = ()
    """Doubts about where the values came from, which become mild problems of the recording."""

    @property
    def description(self) -> MachineDescription:
        """The machine that these values describe. Raises InputError where they cannot."""
        parts = {name: getattr(self, name) for name in PARTS}
        sleeve = any(is_sleeve(name) and "@" not in str(name) for name in self.bearing)
        return MachineDescription(self._bearings()[0], sleeve=sleeve, **parts)

    @property
    def orders(self) -> FaultOrders | None:
        """The first bearing's likeliest orders."""
        return self.description.orders

    @property
    def doubts(self) -> tuple[str, ...]:
        """`notes`, and a sentence on each fault order that was mended or is in doubt."""
        return (*self._bearings()[1], *self.notes)

    @property
    def keywords(self) -> dict[str, Any]:
        """What a `Recording` of the chosen samples takes from here."""
        names = (*CARRIED, "unit", "scale", "sensitivity", "description")
        return {name: getattr(self, name) for name in names}

    def filled_in(self, defaults: "Setup") -> "Setup":
        """These values, with `defaults` where there is none. Raises InputError where they clash."""
        lacking = {name for name, value in vars(self).items() if value is None or value == ()}
        # A recording that describes its own bearing or sensor must not get parts of another.
        if self.bearing:
            lacking -= set(ORDERS)
        if not lacking.issuperset(ORDERS):
            lacking -= {"bearing", *(ORDERS if defaults.bearing else ())}
        if self.sensitivity and parse_unit(defaults.unit):
            lacking -= {"unit", "scale"}
        stated = vars(defaults)
        given = {name: stated[name] for name in lacking if stated[name] not in (None, ())}
        setup = replace(self, **given) if given else self
        if setup.stop is not None and setup.stop <= (setup.start or 0):
            raise InputError(
                f"`stop` ({setup.stop:g} s) must come after `start` ({setup.start or 0:g} s)."
            )
        if setup.tach_channel in setup.channel:
            raise InputError(
                f"Channel {setup.tach_channel} cannot be both vibration and tachometer."
            )
        with suppress(TeethNeeded):  # The teeth may yet come from a plant's machine.
            setup._bearings()
        return setup

    def _bearings(self) -> tuple[tuple[Bearing, ...], tuple[str, ...]]:
        stated = FaultOrders(self.bpfo, self.bpfi, self.bsf, self.ftf)
        listed = read_bearing_table(self.bearing_table).find if self.bearing_table else None
        return _describe(self.bearing, stated=stated, teeth=self.teeth, listed=listed)


_describe = lru_cache(maxsize=4096)(describe_bearings)


def bearing_column(description: MachineDescription) -> tuple[str | Bearing, ...]:
    """The value of `bearing` that gives the bearings of `description`."""
    return (*description.bearings, "sleeve") if description.sleeve else description.bearings
