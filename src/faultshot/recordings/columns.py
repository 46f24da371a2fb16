"""The columns of a manifest, which are also options: their table, and how each is parsed."""

import difflib
import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from faultshot.errors import InputError, UsageError
from faultshot.machine.orders import FaultOrders
from faultshot.physics.kinematics import bearing_orders, reconcile_orders
from faultshot.recordings.limits import MAX_SAMPLE_RATE
from faultshot.recordings.names import RPM_UNITS, SECONDS_IN, as_text, unit_key
from faultshot.recordings.readers.cells import GROUPED, plain

_ORDERS = ("bpfo", "bpfi", "bsf", "ftf")
_NO_VALUE = frozenset({"na", "n/a", "#n/a", "nan", "null", "-", "\u2013", "\u2014"})


@dataclass(frozen=True)
class Setup:
    """What the user says about one recording. None and () stand for not given."""

    label: str | None = None
    condition: str | None = None
    specimen: str | None = None
    sample_rate: float | None = None
    channel: tuple[str, ...] = ()
    unit: str | None = None
    rpm: float | None = None
    tach_channel: str | None = None
    pulses_per_rev: float | None = None
    orders: FaultOrders | None = None
    teeth: tuple[int, ...] = ()
    start: float | None = None
    stop: float | None = None
    notes: tuple[str, ...] = ()
    """Doubts about the values above, which become mild problems of the recording."""


@dataclass(frozen=True)
class Quantity:
    """How to read a column of numbers."""

    units: Mapping[str, float]
    """The units that may follow the number, and what each multiplies it by."""
    thousands: bool = False
    """Whether values of 1,000 and more are usual, so that a mark may group digits."""
    zero: bool = False
    most: float = math.inf

    def parse(self, value: object, decimal: str | None) -> float:
        """`value` as a number. `decimal` is its table's decimal mark, where that is known."""
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            number = float(value)
        else:
            text = plain(str(value).strip())
            match = re.fullmatch(r"([-+]?[\d.,]*\d[.,]?(?:[eE][-+]?\d+)?)\s*(.*)", text)
            if not match or (match[2] and unit_key(match[2]) not in self.units):
                raise ValueError(f"is not a number of {next(iter(self.units))}")
            factor = self.units.get(unit_key(match[2]), 1)
            number = self._digits(match[1], decimal, self.thousands and factor == 1) * factor
        if not (math.isfinite(number) and (number > 0 or (self.zero and number == 0))):
            raise ValueError("must be 0 or more" if self.zero else "must be above 0")
        if number > self.most:
            raise ValueError(f"is over the limit of {self.most:g}")
        return number

    @staticmethod
    def _digits(text: str, decimal: str | None, thousands: bool) -> float:
        for mark, other in (",.", ".,"):
            match = re.fullmatch(GROUPED % re.escape(mark) + rf"({re.escape(other)}\d*)?", text)
            if not match:
                continue
            if match[1] or text.count(mark) > 1 or (thousands and decimal == other):
                text = text.replace(mark, "")
            elif thousands and decimal is None:
                raise ValueError(
                    f"could be {text.replace(mark, '')} or {float(text.replace(',', '.')):g}; "
                    "write it without a thousands separator, or with a fourth decimal"
                )
        try:
            return float(text.replace(",", "."))
        except ValueError:
            raise ValueError("is not a number") from None


def _items(value: object, separators: str) -> list[str]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [item for part in value for item in _items(part, separators)]
    parts = re.split(separators, (as_text(value) or "").strip("[]" if "," in str(value) else ""))
    return [re.sub(r"^(\d+)\.0+$", r"\1", part.strip()) for part in parts if part.strip()]


def _channels(value: object) -> tuple[str, ...]:
    names = _items(value, r"[,;]" if re.search(r"[^\d\s,;]", str(value)) else r"[,;\s]")
    if not names or "0" in names:
        raise ValueError("is not a channel; channels are counted from 1")
    if len(set(names)) < len(names):
        raise ValueError("names a channel twice")
    return tuple(names)


def _one_channel(value: object) -> str:
    first, *others = _channels(value)
    if others:
        raise ValueError("must be one channel")
    return first


def _teeth(value: object) -> tuple[int, ...]:
    counts = _items(value, r"[,;:/\s()-]")
    if not counts or not all(count.isdecimal() and int(count) > 0 for count in counts):
        raise ValueError("must be whole numbers, such as 32,96,48,80")
    return tuple(map(int, counts))


@dataclass(frozen=True)
class Column:
    """A column of a manifest, and the option that fills in for rows without a value."""

    name: str
    metavar: str
    help: str
    kind: Quantity | Callable[[object], Any] = as_text

    @property
    def option(self) -> str:
        return "--" + self.name.replace("_", "-")

    def parse(self, value: object, decimal: str | None) -> Any:
        """The value of a cell, or None if it has none. A ValueError says what is wrong."""
        text = as_text(value)
        if text is None or (self.name != "label" and text.casefold() in _NO_VALUE):
            return None
        if isinstance(self.kind, Quantity):
            return self.kind.parse(value, decimal)
        return self.kind(value)


_RATE = Quantity({"hz": 1, "s/s": 1, "khz": 1e3, "ks/s": 1e3}, thousands=True, most=MAX_SAMPLE_RATE)
_RPM = Quantity({"rpm": 1} | dict.fromkeys(RPM_UNITS, 1), thousands=True)
_PULSES = Quantity({"pulses": 1, "ppr": 1}, thousands=True)
_ORDER = Quantity({"orders": 1, "order": 1, "x": 1})
_TIME = Quantity({"seconds": 1} | SECONDS_IN, zero=True)

COLUMNS = (
    Column("label", "TEXT", "The state to learn, such as healthy or outer."),
    Column("condition", "TEXT", "A name shared by recordings at one speed and load."),
    Column("specimen", "TEXT", "A name shared by recordings of one physical part."),
    Column("sample_rate", "HZ", "Samples a second, for a file that does not state it.", _RATE),
    Column("channel", "LIST", "Vibration channels by name or number from 1: 1,2.", _channels),
    Column("unit", "UNIT", "The signal's unit, such as g or mm/s, if the file states none."),
    Column("rpm", "RPM", "Nominal shaft speed, which may be some percent off.", _RPM),
    Column("tach_channel", "NAME", "The channel of a tachometer or encoder.", _one_channel),
    Column("pulses_per_rev", "N", "Tachometer pulses in one turn; 1 if not given.", _PULSES),
    Column("bpfo", "ORDER", "Ball pass frequency of the outer race, in shaft orders.", _ORDER),
    Column("bpfi", "ORDER", "Ball pass frequency of the inner race, in shaft orders.", _ORDER),
    Column("bsf", "ORDER", "Ball spin frequency, in shaft orders.", _ORDER),
    Column("ftf", "ORDER", "Cage frequency, in shaft orders.", _ORDER),
    Column("bearing", "NAME", "A catalogue name, such as 6205, or a geometry, for the orders."),
    Column("teeth", "LIST", "Tooth counts from the measured shaft on: 32,96,48,80.", _teeth),
    Column("start", "SECONDS", "Where in the file to start.", _TIME),
    Column("stop", "SECONDS", "Where in the file to stop.", _TIME),
)
COLUMN_NAMED = {column.name: column for column in COLUMNS}


def parse_options(options: Mapping[str, object]) -> dict[str, Any]:
    """The options that were given, parsed and checked against each other."""
    values = {}
    for name, given in options.items():
        if name not in COLUMN_NAMED:
            close = difflib.get_close_matches(name, COLUMN_NAMED, n=1) or COLUMN_NAMED
            raise UsageError(f"There is no column named {name}. Use {', '.join(close)}.")
        column = COLUMN_NAMED[name]
        try:
            value = column.parse(given, None if "," in str(given) else ".")
        except ValueError as error:
            raise UsageError(f"{column.option} {given!r} {error}.") from None
        if value is not None:
            values[name] = value
        elif given not in (None, "") and isinstance(column.kind, Quantity):
            raise UsageError(f"{column.option} {given!r} is not a number.")
    try:
        make_setup({}, values)
    except InputError as error:
        raise UsageError(str(error)) from None
    return values


def make_setup(own: Mapping[str, Any], defaults: Mapping[str, Any]) -> Setup:
    """A row's parsed values, with `defaults` filling in. Raises InputError where they clash."""
    # A row that describes its own bearing must not get parts of another.
    other = _ORDERS if "bearing" in own else ("bearing",) if own.keys() & _ORDERS else ()
    values = {name: value for name, value in defaults.items() if name not in other} | dict(own)
    given = FaultOrders(*(values.pop(name, None) for name in _ORDERS))
    orders, notes = _orders(given, values.pop("bearing", None))
    setup = Setup(**values, orders=orders, notes=notes)
    if setup.stop is not None and setup.stop <= (setup.start or 0):
        raise InputError(f"stop ({setup.stop:g} s) must come after start ({setup.start or 0:g} s).")
    if setup.tach_channel in setup.channel:
        raise InputError(f"Channel {setup.tach_channel} cannot be both vibration and tachometer.")
    return setup


@lru_cache(maxsize=256)
def _orders(given: FaultOrders, bearing: str | None) -> tuple[FaultOrders | None, tuple[str, ...]]:
    stated = {name: order for name in _ORDERS if (order := getattr(given, name))}
    if bearing:
        try:
            given = replace(bearing_orders(bearing), **stated)
        except InputError:
            if not stated:  # Beside stated orders, an unknown name is only the user's note.
                raise
    elif not stated:
        return None, ()
    orders, notes = reconcile_orders(given)
    return orders, tuple(notes)
