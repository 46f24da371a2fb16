"""A stretch of vibration in memory, with what is known about the machine behind it."""

from collections.abc import Set
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faultshot.arrays import FloatArray
from faultshot.errors import InputError, UsageError
from faultshot.machine.calibration import calibrate
from faultshot.machine.description import Bearing, MachineDescription
from faultshot.machine.directions import Direction, directions_named, housings_of
from faultshot.machine.orders import FaultOrders
from faultshot.recordings.columns import KEYWORDS, parse_values
from faultshot.recordings.limits import MAX_CHANNELS
from faultshot.recordings.names import as_text, label_key, listed
from faultshot.recordings.precision import to_float32
from faultshot.recordings.problems import Problem
from faultshot.recordings.setup import CARRIED, PARTS, Setup

_UNDESCRIBED = MachineDescription()

_NOTHING = Setup()


@dataclass(frozen=True, eq=False, init=False)
class Recording:
    """Vibration from one machine in one state.

    `Recording(array, 25600, rpm=1480, unit="g", bearing="6205")` takes any array or list of
    numbers, with one or two dimensions; the longer one is time. An offset that dwarfs the signal
    is removed.

    The keywords are the fields below, and every column of a manifest. Columns that are not fields
    take effect once: `scale` changes `signal`, for example, and `bearing` goes into `description`.
    """

    signal: FloatArray
    """(channels, samples), float32, vibration channels only."""
    sample_rate: float
    _: KW_ONLY
    label: str | None = None
    condition: str | None = None
    specimen: str | None = None
    machine: str | None = None
    point: str | None = None
    type: str | None = None
    time: datetime | None = None
    rpm: float | None = None
    load: float | None = None
    """Any number that tells how hard the machine works."""
    running: bool | None = None
    """What the user knows of the machine's state. None where nothing was said."""
    tach: FloatArray | None = None
    """(samples,) of a tachometer, encoder or key phase, at the same sample rate."""
    pulses_per_rev: float = 1
    description: MachineDescription = _UNDESCRIBED
    channels: tuple[str, ...] = ()
    """A name for each row of `signal`. An unnamed channel goes by its number, from 1."""
    units: tuple[str | None, ...] = ()
    """A unit for each row of `signal`."""
    directions: tuple[Direction | None, ...] = ()
    """H, V, A or None for each row of `signal`: from `direction`, or else from the names."""
    housings: tuple[int, ...] = ()
    """For each row of `signal`, the bearing housing that it is on, from 0 along the shaft."""
    file: str = "array"
    offset: float = 0
    """Seconds from the start of the file to the first sample."""
    chosen: bool = False
    """Whether the user or a model asked for just these channels, so that none may be dropped."""
    calibrated: bool = False
    """Whether `scale` or `sensitivity` was applied, so that no default may apply them again."""
    dead: tuple[str, ...] = ()
    """Names of channels that were left out for being flat."""
    problems: tuple[Problem, ...] = ()
    """Flaws found while reading. `screen` reports them with those of the signal itself."""

    def __init__(self, signal: ArrayLike, sample_rate: float, **keywords: Any) -> None:
        columns = {name: keywords.pop(name) for name in keywords.keys() & KEYWORDS.keys()}
        orders = keywords.pop("orders", ...)
        if unknown := keywords.keys() - self.__dataclass_fields__.keys():
            raise TypeError(f"Recording has no keyword {min(unknown)!r}.")
        self._set(**keywords)
        self._set(file=str(self.file), problems=tuple(self.problems))
        try:
            given = parse_values(columns | {"sample_rate": sample_rate})
            setup = Setup(**given).filled_in(_NOTHING)
            if not setup.sample_rate:
                raise InputError("Give `sample_rate`, in Hz.")
            self._set(
                **{name: getattr(setup, name) for name in (*CARRIED, "sample_rate", "rpm")},
                pulses_per_rev=setup.pulses_per_rev or 1.0,
                description=self._describe(setup, orders, columns.keys()),
            )
            self._take(_numbers("signal", signal, self.channels), setup)
        except (InputError, UsageError) as error:
            raise InputError(f"{self.file}: {error}") from None

    @property
    def seconds(self) -> float:
        return float(self.signal.shape[-1] / self.sample_rate)

    @property
    def start(self) -> float:
        """Seconds from the start of the file to the first sample."""
        return self.offset

    @property
    def orders(self) -> FaultOrders | None:
        """The first bearing's likeliest fault orders. `description` has all the bearings."""
        return self.description.orders

    @property
    def teeth(self) -> tuple[int, ...]:
        """Tooth counts from the measured shaft on: driver, driven, driver, driven, ..."""
        return self.description.teeth

    def as_chosen(self) -> "Recording":
        """The same recording, none of whose channels may be dropped. Nothing is checked again."""
        twin = copy(self)
        twin._set(chosen=True)
        return twin

    def _set(self, **values: Any) -> None:
        vars(self).update(values)

    def _describe(self, setup: Setup, orders: Any, named: Set[str]) -> MachineDescription:
        """`description`, with each part that a keyword names in its place."""
        if not isinstance(self.description, MachineDescription):
            raise InputError("`description` must be a MachineDescription.")
        described = self.description
        if parts := {name: getattr(setup, name) for name in named & set(PARTS)}:
            described = replace(described, **parts)
        if setup.teeth != described.teeth:
            setup = replace(setup, teeth=described.teeth)
        if setup.bearing:
            described = replace(described, bearings=(), sleeve=setup.description.sleeve)
        if bearings := setup.description.bearings:
            if orders not in (None, ...):
                raise InputError("Give either `orders` or the columns that describe the bearing.")
            self._set(problems=(*self.problems, *map(Problem, setup.doubts)))
        elif isinstance(orders, FaultOrders):
            parse_values(vars(orders))
            bearings = (Bearing("", (orders,)),)
        elif orders is ...:
            bearings = described.bearings
        elif orders is not None:
            raise InputError("`orders` must be a FaultOrders, such as FaultOrders(bpfo=3.58).")
        if bearings is not described.bearings:
            described = replace(described, bearings=bearings)
        _ = described.train  # One that cannot be is refused here, with the file's name.
        return described

    def _take(self, values: NDArray[Any], setup: Setup) -> None:
        """Keep the channels and the stretch of (channels, samples) that `setup` chooses."""
        given = _each("channels", self.channels, len(values))
        names = [name or str(row + 1) for row, name in enumerate(given)]
        units = _each("units", self.units, len(values))
        tach = None if self.tach is None else _numbers("tach", np.ravel(self.tach))
        if tach is not None and tach.size != values.shape[1]:
            raise InputError(f"`tach` has {tach.size} samples, and the signal {values.shape[1]}.")
        rows = [_row(name, names) for name in setup.channel] or list(range(len(names)))
        if setup.channel or setup.tach_channel:
            if setup.tach_channel:
                row = _row(setup.tach_channel, names)
                tach, rows = values[[row]], [other for other in rows if other != row]
            if not rows:
                raise InputError("It holds only the tachometer's channel. Check `tach_channel`.")
            values, names, units = values[rows], [names[r] for r in rows], [units[r] for r in rows]
        self._orient(setup.direction, names, rows, len(given))
        span = self._span(values.shape[1], setup)
        values, units = self._calibrate(values[:, span], names, units, setup)
        signal, powers = to_float32(values)
        rescaled = (
            Problem(f"Channel {name} has extreme values, so its levels are in units of 1e{power}.")
            for name, power in zip(names, powers, strict=True)
            if power
        )
        self._set(
            signal=signal,
            tach=None if tach is None else to_float32(tach[:, span])[0][0],
            channels=tuple(names),
            units=tuple(None if power else unit for unit, power in zip(units, powers, strict=True)),
            offset=self.offset + span.start / self.sample_rate,
            chosen=self.chosen or bool(setup.channel),
            problems=tuple(dict.fromkeys((*self.problems, *rescaled))),
        )

    def _orient(
        self, stated: tuple[Direction, ...], names: list[str], rows: list[int], among: int
    ) -> None:
        """Set the directions of the channels `names`, which are `rows` of `among` channels."""
        directions: tuple[Direction | None, ...] = tuple(stated or self.directions)
        housings = tuple(() if stated else self.housings) or housings_of(directions)
        if len(directions) == among and not (stated and len(stated) == len(rows)):
            directions = tuple(directions[row] for row in rows)
            housings = tuple(housings[row] for row in rows)
        if stated and len(directions) != len(rows):
            text = (
                f"The direction {','.join(stated)} was not used, because the channels are "
                f"{listed(names)}. Set `direction` to one letter for each."
            )
            self._set(problems=(*self.problems, Problem(text)))
        if len(directions) != len(rows) or not any(directions):
            directions = directions_named(self.point, names)
            housings = housings_of(directions)
        self._set(directions=directions, housings=housings)

    def _span(self, samples: int, setup: Setup) -> slice:
        first = max(0, round(((setup.start or 0) - self.offset) * self.sample_rate))
        last = samples if setup.stop is None else (setup.stop - self.offset) * self.sample_rate
        if first >= min(round(last), samples):
            end = self.offset + samples / self.sample_rate
            raise InputError(
                f"It runs from {self.offset:g} to {end:g} s. Correct `start` and `stop`."
            )
        return slice(first, round(last))

    def _calibrate(
        self, values: NDArray[Any], names: list[str], units: list[str | None], setup: Setup
    ) -> tuple[NDArray[Any], list[str | None]]:
        each = [
            calibrate(stated, unit=setup.unit, scale=setup.scale, sensitivity=setup.sensitivity)
            for stated in units
        ]
        doubts = (
            Problem(f"Channel {name} {calibration.doubt}.")
            for name, calibration in zip(names, each, strict=True)
            if calibration.doubt
        )
        self._set(
            problems=(*self.problems, *doubts),
            calibrated=self.calibrated or bool(setup.scale or setup.sensitivity),
        )
        factors = np.array([[calibration.factor] for calibration in each])
        if (factors != 1).any():
            with np.errstate(over="ignore"):
                values = values * factors
        return values, [calibration.unit for calibration in each]


def _numbers(name: str, given: Any, channels: object = ()) -> NDArray[Any]:
    """`given` as (channels, samples), in its own type."""
    try:
        values = np.asarray(given)
        if values.dtype == object or (hasattr(given, "mask") and np.ma.is_masked(given)):
            values = np.ma.filled(np.ma.asarray(given, np.float64), np.nan)
    except (TypeError, ValueError):
        raise InputError(f"`{name}` must be numbers, in rows of one length.") from None
    if values.dtype.kind not in "biuf":
        hint = " To open a file, use faultshot.read." if isinstance(given, str) else ""
        raise InputError(f"`{name}` must be real numbers, not {values.dtype.name}.{hint}")
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(
            f"`{name}` has the shape {values.shape}. Give (samples,) or (channels, samples)."
        )
    values = np.atleast_2d(values)
    if values.shape[0] > values.shape[1] and values.shape[0] != np.size(np.asarray(channels)):
        values = values.T
    if len(values) > MAX_CHANNELS:
        raise InputError(
            f"`{name}` has the shape {values.shape}, which is over {MAX_CHANNELS} channels. "
            "If its rows are separate windows, make a Recording of each."
        )
    return values


def _each(name: str, given: Any, count: int) -> list[str | None]:
    """One text for each channel. A single unit stands for all."""
    if isinstance(given, str):
        given = [given] * (count if name == "units" else 1)
    texts = [] if given is None else [as_text(value) for value in given]
    if texts and len(texts) != count:
        raise InputError(f"`{name}` has {len(texts)} entries for {count} channels.")
    return texts or [None] * count


def _row(wanted: str, names: list[str]) -> int:
    """The row of the channel with this name, or with this number from 1."""
    keys = [label_key(name) for name in names]
    if label_key(wanted) in keys:
        return keys.index(label_key(wanted))
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise InputError(f"It has no channel {wanted}. Its channels are {listed(names)}.")
