"""Checks on fault orders that were typed in, and the mending of the usual slips."""

import math
from dataclasses import replace

from faultshot.errors import InputError
from faultshot.machine.orders import FaultOrders

# Only slewing rings have the 150 rolling elements that a higher order needs.
_HIGHEST_ORDER = 75
# How far from a whole number of balls the orders may lead, when rounded to one decimal.
_BALLS_TOLERANCE = 0.15
# How far BSF and FTF may lie from what other, rounded orders imply.
_SPIN_TOLERANCE = 1.15
_CAGE_TOLERANCE = 0.05


def reconcile_orders(orders: FaultOrders) -> tuple[FaultOrders, tuple[str, ...]]:
    """Check orders against each other, mend the usual slips, and fill in those that follow.

    Also returns a sentence on each given value that was changed or is in doubt.
    """
    _refuse_impossible(orders)
    notes = []
    if orders.bpfo and orders.bpfi and orders.bpfo > orders.bpfi:
        notes.append(
            f"bpfo {orders.bpfo:g} is above bpfi {orders.bpfi:g}, which no bearing allows, "
            "so the two were swapped."
        )
        orders = replace(orders, bpfo=orders.bpfi, bpfi=orders.bpfo)
    bpfo, bpfi, ftf = orders.bpfo, orders.bpfi, orders.ftf
    # The cage's speed against the outer ring. FTF is above a half where that ring turns.
    cage = min(ftf, 1 - ftf) if ftf else None
    if bpfo and bpfi:
        balls = bpfo + bpfi
    elif cage and (bpfo or bpfi):
        balls = bpfo / cage if bpfo else (bpfi or 0) / (1 - cage)
    else:
        balls = None
    if balls is not None:
        if abs(balls - round(balls)) > _BALLS_TOLERANCE or round(balls) < 3:
            notes.append(
                f"The fault orders imply {balls:.2f} rolling elements, which no bearing has. "
                "Check them, unless the bearing is on another shaft than the one measured."
            )
            return orders, tuple(notes)
        bpfo = bpfo or round(balls) - (bpfi or 0)
        bpfi = bpfi or round(balls) - bpfo
        implied = bpfo / (bpfo + bpfi)
        if cage and abs(cage / implied - 1) > _CAGE_TOLERANCE:
            notes.append(f"ftf {ftf:g} does not fit bpfo and bpfi, which give {implied:.4g}.")
        cage = implied
        orders = replace(orders, bpfo=bpfo, bpfi=bpfi, ftf=ftf or implied)
    if orders.bsf and cage and cage < 0.49:
        orders, spin_notes = _reconcile_spin(orders, orders.bsf, ratio=1 - 2 * cage)
        notes += spin_notes
    return orders, tuple(notes)


def _refuse_impossible(orders: FaultOrders) -> None:
    given = {name: value for name, value in vars(orders).items() if value is not None}
    for name, value in given.items():
        if not 0 < value < math.inf:
            raise InputError(f"{name} is {value:g}. Give a positive order, or leave it empty.")
    # BPFI - BPFO is at most the balls' share of the pitch circle times pi.
    crowded = orders.bpfo and orders.bpfi and abs(orders.bpfi - orders.bpfo) > math.pi + 0.1
    if crowded or given.get("ftf", 0) >= 1 or max(given.values(), default=0) > _HIGHEST_ORDER:
        listed = ", ".join(f"{name} {value:g}" for name, value in given.items())
        raise InputError(
            f"No bearing has the fault orders {listed}. If they are in Hz or cycles a minute, "
            "divide them by the shaft speed at which they were worked out."
        )


def _reconcile_spin(
    orders: FaultOrders, bsf: float, *, ratio: float
) -> tuple[FaultOrders, list[str]]:
    """BSF is its value at zero contact angle times the angle's cosine, so it cannot exceed that."""
    highest = (1 - ratio**2) / (2 * ratio)
    if bsf <= highest * _SPIN_TOLERANCE:
        return orders, []
    if bsf <= 2 * highest * _SPIN_TOLERANCE:
        return replace(orders, bsf=bsf / 2), [
            f"bsf {bsf:g} is twice the ball spin that the other orders allow, as many tables "
            f"list it, so {bsf / 2:g} was used."
        ]
    raise InputError(
        f"bsf {bsf:g} does not fit the other orders, which allow at most {highest:.4g}. "
        "Give it in multiples of the shaft's speed, or leave it empty."
    )
