"""The columns of a manifest, options and keys: one table of all that is known of them."""

import difflib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from faultshot.errors import InputError, UsageError
from faultshot.machine.calibration import parse_sensitivity
from faultshot.machine.train import Train
from faultshot.recordings import parsers
from faultshot.recordings.dates import parse_time
from faultshot.recordings.names import as_text
from faultshot.recordings.parsers import Quantity
from faultshot.recordings.setup import Setup

_NO_VALUE = frozenset({"na", "n/a", "#n/a", "nan", "null", "-", "\u2013", "\u2014"})


@dataclass(frozen=True)
class Column:
    """All that is known of a setting: a column, an option, a key of plant.toml and a field."""

    name: str
    metavar: str
    help: str
    kind: Quantity | Callable[[object], Any] = as_text
    repeatable: bool = False
    """Whether the option may be given several times, to make a list."""
    group: str | None = None
    """Its heading in the form that describes a machine. With none, that form leaves it out."""
    title: str = ""
    """What pages call it, where that is not `name` in words."""
    of_one_reading: bool = False
    """Whether it differs from reading to reading, so that plant.toml does not take it."""
    needs_the_file: bool = False
    """Whether it decides what is read, so that a plant needs the file again after a change."""

    @property
    def label(self) -> str:
        """What pages call it, in sentences and beside its field."""
        return self.title or self.name.replace("_", " ")

    @property
    def is_text(self) -> bool:
        """Whether a value that looks like a number, such as 6205, is a name."""
        return self.kind in (
            as_text,
            parsers.as_unit,
            parsers.as_bearings,
            parsers.as_path,
            parsers.as_channels,
            parsers.as_one_channel,
        )

    @property
    def option(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def is_path(self) -> bool:
        """Whether the value is a path, which in a file is relative to that file's folder."""
        return self.kind is parsers.as_path

    def parse(self, value: object, decimal: str | None) -> Any:
        """The value of a cell, or None if it has none. A ValueError says what is wrong."""
        text = as_text(value)
        if text in (None, "()", "[]") or (
            self.name != "label" and str(text).casefold() in _NO_VALUE
        ):
            return None
        if isinstance(self.kind, Quantity):
            return self.kind.parse(value, decimal)
        return self.kind(value)

    def parse_given(self, given: object) -> Any:
        """The value of an option or a key. Raises UsageError."""
        try:
            if isinstance(given, Train) and self.kind is parsers.as_shafts:
                return given  # Its text would take long to make.
            if isinstance(given, bool | Mapping) and self.kind not in (
                parsers.as_truth,
                parsers.as_planetary,
            ):
                raise ValueError("must be a number or a text")
            return self.parse(given, None if "," in str(given) else ".")
        except ValueError as error:
            raise UsageError(f"`{self.name}` {given!r} {error}.") from None


SENSOR_GROUP = "Sensor and files"
_of_a_reading = partial(Column, of_one_reading=True)
_of_the_machine = partial(Column, group="Machine")
_of_the_bearings = partial(Column, group="Bearings")
_of_the_drive = partial(Column, group="Drive")
_of_the_sensor = partial(Column, group=SENSOR_GROUP)
_of_the_file = partial(Column, group=SENSOR_GROUP, needs_the_file=True)

COLUMNS = (
    _of_a_reading("label", "TEXT", "The state to learn, such as healthy or outer."),
    _of_a_reading("condition", "TEXT", "A name shared by recordings at one speed and load."),
    _of_a_reading("specimen", "TEXT", "A name shared by recordings of one physical part."),
    _of_a_reading("machine", "NAME", "The machine on which the reading was taken."),
    _of_a_reading("point", "NAME", "Where on the machine, such as 'motor DE H'."),
    _of_a_reading("time", "DATE", "When it was taken, such as '2024-03-01 14:30'.", parse_time),
    _of_the_machine(
        "type", "NAME", "A name shared by machines of one build.", title="machine type"
    ),
    _of_the_machine(
        "rpm",
        "RPM",
        "The shaft's speed in rpm. The nameplate's will do.",
        parsers.RPM,
        title="shaft speed",
    ),
    _of_the_machine(
        "power", "KW", "The machine's power in kW, which chooses its limits.", parsers.POWER
    ),
    _of_the_machine(
        "foundation", "KIND", "rigid or flexible, for the same limits.", parsers.as_foundation
    ),
    _of_the_machine(
        "shaft_height", "MM", "A motor's frame size in mm, such as 315.", parsers.HEIGHT
    ),
    _of_the_machine(
        "pump_category", "N", "1 or 2, for the limits of ISO 10816-7.", parsers.as_pump_category
    ),
    _of_the_machine(
        "poles", "N", "The motor's poles, such as 4.", parsers.as_poles, title="motor poles"
    ),
    _of_the_machine(
        "line_frequency", "HZ", "The motor's supply; 50 or 60 Hz if not given.", parsers.SUPPLY
    ),
    Column(
        "load", "NUMBER", "How hard the machine works, such as kW, flow or percent.", parsers.LOAD
    ),
    Column("running", "BOOL", "false where the machine is known to stand.", parsers.as_truth),
    _of_the_bearings(
        "bearing",
        "NAME",
        "A designation such as 6205, a geometry, or sleeve. Join several with +.",
        parsers.as_bearings,
        repeatable=True,
    ),
    _of_the_bearings(
        "bpfo", "ORDER", "The outer race's ball pass, in orders.", parsers.ORDER, title="BPFO"
    ),
    _of_the_bearings(
        "bpfi", "ORDER", "The inner race's ball pass, in orders.", parsers.ORDER, title="BPFI"
    ),
    _of_the_bearings("bsf", "ORDER", "The balls' spin, in orders.", parsers.ORDER, title="BSF"),
    _of_the_bearings("ftf", "ORDER", "The cage's speed, in orders.", parsers.ORDER, title="FTF"),
    Column(
        "bearing_table", "FILE", "Your own table of bearings, in CSV or Excel.", parsers.as_path
    ),
    _of_the_drive(
        "blades",
        "N",
        "Vanes, blades or lobes on the shaft.",
        parsers.BLADES,
        title="number of blades",
    ),
    _of_the_drive(
        "teeth",
        "LIST",
        "Tooth counts from this shaft on: 32,96,48,80.",
        parsers.as_teeth,
        title="gear teeth",
    ),
    _of_the_drive(
        "pulleys", "LIST", "Pulley diameters from this shaft on: 180,410.", parsers.as_pulleys
    ),
    _of_the_drive(
        "belt_length", "MM", "The belt's length, in the unit of the pulleys.", parsers.SIZE
    ),
    _of_the_drive(
        "belt",
        "ORDER",
        "Or else the belt's pass frequency, in orders.",
        parsers.BELT,
        title="belt order",
    ),
    _of_the_drive(
        "ratio",
        "RATIO",
        "The driven shaft's speed over this one's: 0.08, 12.5:1.",
        parsers.as_ratio,
        title="speed ratio",
    ),
    _of_the_drive(
        "planetary", "TEETH", "A stage such as 'sun=21 ring=99 planets=3'.", parsers.as_planetary
    ),
    _of_the_sensor(
        "unit", "UNIT", "Such as g, mm/s or um, if the file states none.", parsers.as_unit
    ),
    _of_the_sensor("sensitivity", "MV/G", "For volts, such as '100 mV/g'.", parse_sensitivity),
    _of_the_sensor(
        "scale",
        "FACTOR",
        "What to multiply the samples by to get the unit.",
        parsers.SCALE,
        title="scale factor",
    ),
    _of_the_file("sample_rate", "HZ", "Samples a second, if the file states none.", parsers.RATE),
    _of_the_file(
        "channel", "LIST", "Channels by name or number from 1: 1,2.", parsers.as_channels, True
    ),
    _of_the_sensor(
        "direction", "LIST", "H, V or A for each channel: H,V,A.", parsers.as_directions
    ),
    _of_the_file(
        "tach_channel",
        "NAME",
        "A tachometer's channel.",
        parsers.as_one_channel,
        title="tachometer channel",
    ),
    _of_the_file(
        "pulses_per_rev",
        "N",
        "Its pulses in one turn; 1 if not given.",
        parsers.PULSES,
        title="pulses per turn",
    ),
    Column("start", "SECONDS", "The second to start at.", parsers.SECONDS, needs_the_file=True),
    Column("stop", "SECONDS", "The second to stop at.", parsers.SECONDS, needs_the_file=True),
)
PLANT_COLUMNS = (
    Column("area", "NAME", "The part of the plant that it stands in.", group="Machine"),
    Column("shaft", "NAME", "The shaft that a point is on, such as motor.", group="Drive"),
    Column(
        "interval_days",
        "DAYS",
        "The days between readings. It tells when one is overdue.",
        Quantity({"days": 1, "day": 1, "d": 1}, 0, 1e6),
        group=SENSOR_GROUP,
        title="days between readings",
    ),
)
"""The keys that only plant.toml has."""
COLUMN_NAMED = {column.name: column for column in COLUMNS}
KEYWORDS = COLUMN_NAMED | {
    "shafts": Column("shafts", "", "From describe_shafts.", parsers.as_shafts)
}
"""The columns, and what only a program can give."""


def parse_values(options: Mapping[str, object]) -> dict[str, Any]:
    """The options that were given, each parsed on its own."""
    values = {}
    for name, given in options.items():
        if name not in KEYWORDS:
            close = difflib.get_close_matches(name, COLUMN_NAMED, n=1) or COLUMN_NAMED
            raise UsageError(f"There is no column named {name}. Use {', '.join(close)}.")
        if given is None:
            continue
        column = KEYWORDS[name]
        value = column.parse_given(given)
        if value is not None:
            values[name] = value.absolute() if column.is_path else value
        elif given != "" and isinstance(column.kind, Quantity):
            raise UsageError(f"`{name}` {given!r} is not a number.")
    return values


def parse_options(options: Mapping[str, object]) -> dict[str, Any]:
    """The options that were given, parsed and checked against each other."""
    values = parse_values(options)
    try:
        _ = replace(make_setup({}, values), bearing=()).description.train
    except InputError as error:
        raise UsageError(str(error)) from None
    return values


def make_setup(row: Mapping[str, Any], defaults: Mapping[str, Any]) -> Setup:
    """A row's parsed values, with `defaults` filling in. Raises InputError where they clash."""
    return Setup(**row).filled_in(Setup(**defaults))
