"""What is known of a machine, as seen from the shaft that is measured."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

from faultshot.machine.assembly import attached, check_belt, next_name
from faultshot.machine.orders import Bearing, FaultOrders
from faultshot.machine.train import Planetary, Shaft, Train, parts_from_json, parts_to_json

__all__ = ["ONLY_SHAFT", "Bearing", "MachineDescription", "MachineParts"]

ONLY_SHAFT = "shaft"
"""The name of the measured shaft, where the machine's shafts have no names."""


@dataclass(frozen=True, kw_only=True)
class MachineParts:
    """A machine as it was stated, without its bearings. None and () mean not given."""

    teeth: tuple[int, ...] = ()
    """Tooth counts from the measured shaft on: driver, driven, driver, driven, ..."""
    blades: int | None = None
    """Vanes, blades or lobes on the measured shaft."""
    belt: float | None = None
    """The belt's pass frequency, in orders of the measured shaft."""
    poles: int | None = None
    """The motor's poles, not pairs of poles."""
    line_frequency: float | None = None
    """The frequency of the motor's supply, in Hz."""
    power: float | None = None
    """In kW."""
    foundation: Literal["rigid", "flexible"] | None = None
    pulleys: tuple[float, ...] = ()
    """The diameters of the measured shaft's pulley and of the other one."""
    belt_length: float | None = None
    ratio: float | None = None
    """Another shaft's speed over the measured one's."""
    planetary: Planetary | None = None
    """A stage whose sun is on the measured shaft."""
    shafts: Train | None = None
    """The machine's named shafts, seen from the measured one."""
    shaft_height: float | None = None
    """A motor's, in mm."""
    pump_category: int | None = None
    """1 or 2, for a pump that is judged by ISO 10816-7."""


@dataclass(frozen=True)
class MachineDescription(MachineParts):
    """`train` joins all that turns, however it was stated. Detectors read that."""

    bearings: tuple[Bearing, ...] = ()
    """Those of the point itself."""
    sleeve: bool = False
    """Whether the point is at a plain bearing, which has no races and so is not in `bearings`."""

    @property
    def orders(self) -> FaultOrders | None:
        """The first bearing's likeliest design, in multiples of the measured shaft's speed."""
        return self.bearings[0].measured_designs[0] if self.bearings else None

    @cached_property
    def train(self) -> Train:
        """`shafts`, with all that the other parts add. An undescribed machine has one shaft.

        >>> MachineDescription(teeth=(20, 80)).train.orders
        {'shaft': 1.0, 'shaft 2': 0.25}
        """
        return _train_of(self)

    @cached_property
    def other_bearings(self) -> tuple[Bearing, ...]:
        """The bearings of the machine's other points, whose orders none of `bearings` has."""
        here = {bearing.measured_designs for bearing in self.bearings}
        return tuple(other for other in self.train.bearings if other.measured_designs not in here)

    def filled_in(self, defaults: "MachineDescription") -> "MachineDescription":
        """This description, with `defaults` where it has no value. Bearings are never mixed."""
        lacking = [item.name for item in fields(self) if not getattr(self, item.name)]
        if self.bearings or self.sleeve:
            lacking = [name for name in lacking if name not in ("bearings", "sleeve")]
        return replace(self, **{name: getattr(defaults, name) for name in lacking})

    def to_json(self) -> dict[str, Any]:
        """What is given, as plain data for `json.dumps`."""
        return parts_to_json({item.name: getattr(self, item.name) or None for item in fields(self)})

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "MachineDescription":
        """The description that `to_json` gave `data` for."""
        return cls(**parts_from_json(data))


@lru_cache(maxsize=256)
def _train_of(stated: MachineDescription) -> Train:
    train = stated.shafts or Train((Shaft(ONLY_SHAFT),), ONLY_SHAFT)
    here = train[train.measured]
    train = train.with_shaft(
        replace(here, blades=stated.blades or here.blades, belt=stated.belt or here.belt)
    )
    driver = here.name
    for first in range(0, len(stated.teeth), 2):
        pair = stated.teeth[first : first + 2]
        if len(pair) == 1:
            train = train.with_shaft(replace(train[driver], pinion=pair[0]))
        else:
            train = attached(train, Shaft(next_name(train), driver, teeth=pair))
            driver = train.shafts[-1].name
    belted = Shaft("", here.name, pulleys=stated.pulleys, belt_length=stated.belt_length)
    check_belt(belted)
    geared = Shaft("", here.name, planetary=stated.planetary)
    for shaft in (belted, geared, Shaft("", here.name, ratio=stated.ratio)):
        if not shaft.is_coupled:
            train = train.with_shaft(replace(shaft, name=next_name(train)))
    if stated.poles:
        # Measured on the larger pulley, the motor is at the other end of the belt.
        belts = (each for each in train.shafts if each.pulleys and each.step > 1)
        first_shaft = train.shafts[0] if stated.shafts else next(belts, train.shafts[0])
        train = train.with_shaft(replace(train.motor or first_shaft, poles=stated.poles))
    for order in (bearing.shaft for bearing in stated.bearings):
        known = (abs(order / o - 1) <= train.leeway(n) + 1e-9 for n, o in train.orders.items())
        if not any(known):
            train = train.with_shaft(Shaft(f"{order:g}x shaft", here.name, ratio=order))
    return train
