"""A bearing's fault orders from its name or geometry."""

from faultshot.errors import InputError
from faultshot.machine.bearings import describe_bearings, split_bearings
from faultshot.machine.orders import FaultOrders


def bearing_orders(text: str) -> FaultOrders:
    """The orders of one bearing, in multiples of its own shaft's speed.

    Where a designation leaves several designs open, these are the likeliest one's.

    >>> round(bearing_orders("SKF 6205-2RS").bpfo, 3)
    3.585
    >>> round(bearing_orders("balls=9 ball=7.94 pitch=39.04").bpfi, 3)
    5.415
    """
    bearings, _ = describe_bearings(split_bearings(text))
    if len(bearings) != 1:
        cause = "names several bearings" if bearings else "names no bearing"
        raise InputError(f"{text!r} {cause}. Name one, such as 6205.")
    return bearings[0].designs[0]
