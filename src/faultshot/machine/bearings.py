"""From what the user types in `bearing` and the fault orders to a machine's bearings."""

import re
from collections.abc import Sequence
from dataclasses import replace

from faultshot.errors import InputError
from faultshot.machine.description import Bearing
from faultshot.machine.designations import look_up
from faultshot.machine.geometry import parse_geometry
from faultshot.machine.orders import FaultOrders
from faultshot.machine.reconcile import reconcile_orders


def split_bearings(text: str) -> tuple[str, ...]:
    """The parts of a text that joins several bearings with `+`."""
    return tuple(part.strip() for part in text.split("+") if part.strip())


def describe_bearings(
    given: Sequence[str | Bearing], *, stated: FaultOrders | None = None
) -> tuple[tuple[Bearing, ...], tuple[str, ...]]:
    """The bearings that were named, and a sentence on each value that is in doubt."""
    orders = {name: order for name, order in vars(stated or FaultOrders()).items() if order}
    bearings = []
    for part in given:
        try:
            if isinstance(part, Bearing):
                bearings.append(part)
            elif re.search(r"=|pitch", part, re.IGNORECASE):
                bearings.append(Bearing("", (parse_geometry(part).orders,)))
            else:
                bearings.append(look_up(part))
        except InputError:
            if bearings or not orders:
                raise
            bearings.append(Bearing("", (FaultOrders(),)))
    notes: tuple[str, ...] = ()
    if orders:
        first = bearings[0] if bearings else Bearing("", (FaultOrders(),))
        design, notes = reconcile_orders(replace(first.designs[0], **orders))
        bearings[:1] = [replace(first, designs=(design,), estimated=False)]
    return tuple(dict.fromkeys(bearings)), notes
