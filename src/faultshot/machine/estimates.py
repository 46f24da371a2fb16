"""A bearing's fault orders, estimated from its type, its bore and its outer diameter.

With n elements, bpfo + bpfi = n, and bpfi - bpfo = pi x fill x cos(contact angle), where the fill
is the share of the pitch circle that the elements cover. Makers fill a type of bearing alike, so
that difference is nearly a constant of the type. They differ in n, so each likely n is a design.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from faultshot.machine.orders import FaultOrders

# Two designs whose race orders agree within this share cannot be told apart, since elements slip.
_SAME = 0.015
# The inner race's order with n elements is about the outer race's with n + 4 (balls) or n + 5
# (rollers). More designs than this would give an inner race's line to an outer race.
_MOST_DESIGNS = 5


@dataclass(frozen=True)
class Build:
    """How makers fill one type of bearing."""

    count: float
    """Elements in a row for each unit of (outer + bore) / (outer - bore), beyond `base`."""
    fill: float
    """The share of the pitch circle that the elements cover."""
    angle: float = 0
    """The contact angle in degrees."""
    spread: float = 0.08
    """The share by which makers' counts lie either side of the typical one."""
    base: float = 0
    ends: int = 0
    """1 where the elements go in side by side on one arc, which n of them span with n - 1 steps."""

    def counts(self, bore: float, outer: float) -> list[tuple[float, int]]:
        """Each likely count of elements, after its distance from the typical one."""
        typical = self.base + self.count * (outer + bore) / (outer - bore)
        reach = max(1, self.spread * typical)
        likely = range(math.ceil(typical - reach), math.floor(typical + reach) + 1)
        return [(abs(count - typical), count) for count in likely]

    def orders(self, count: int) -> FaultOrders:
        """The orders with `count` elements."""
        size = math.pi * self.fill / (count - self.ends)
        ratio = size * math.cos(math.radians(self.angle))
        return FaultOrders(
            bpfo=count / 2 * (1 - ratio),
            bpfi=count / 2 * (1 + ratio),
            bsf=(1 - ratio**2) / (2 * size),
            ftf=(1 - ratio) / 2,
        )


# Chosen on makers' orders for 84 bearings of the series 60, 62, 63, 72, 73, NU 2, NU 3, 222, 223.
DEEP_GROOVE = Build(2.6, 0.516, spread=0.1, base=1.1, ends=1)
DEEP_GROOVE_LIGHT = Build(3.1, 0.535, ends=1)
DEEP_GROOVE_REINFORCED = Build(2.75, 0.54, ends=1)
ANGULAR_CONTACT = Build(4.15, 0.89, 40, base=1.1)
CYLINDRICAL = Build(4.55, 0.715)
CYLINDRICAL_REINFORCED = Build(4.7, 0.815)
SPHERICAL_222 = Build(1.75, 0.87, 10, spread=0.14, base=12.6)
SPHERICAL_223 = Build(0, 0.875, 13, spread=0.11, base=14.55)
# From the usual proportions of these types. No table of makers' orders was at hand to check them.
SPHERICAL = Build(5.45, 0.87, 12, spread=0.13)
DEEP_GROOVE_NARROW = Build(3.6, 0.535, spread=0.1, ends=1)
DOUBLE_ROW_ANGULAR = Build(3.4, 0.64, 30, spread=0.15)
SELF_ALIGNING = Build(5.3, 0.8, 9, spread=0.13)
SELF_ALIGNING_WIDE = Build(4.6, 0.8, 14, spread=0.13)
TAPERED = Build(5.8, 0.84, 14, spread=0.09)
TAPERED_STEEP = Build(5.8, 0.84, 27, spread=0.09)


def estimate_designs(builds: Sequence[Build], bore: float, outer: float) -> tuple[FaultOrders, ...]:
    """The distinct designs of a bearing that has one of `builds`, likeliest first."""
    candidates = sorted(
        (distance, place, count)
        for place, build in enumerate(builds)
        for distance, count in build.counts(bore, outer)
    )
    return distinct([builds[place].orders(count) for _, place, count in candidates])


def distinct(designs: Sequence[FaultOrders]) -> tuple[FaultOrders, ...]:
    """The first few of `designs` that a spectrum can tell apart."""
    kept: list[FaultOrders] = []
    for design in designs:
        if all(distance(design, other) > _SAME for other in kept):
            kept.append(design)
    return tuple(kept[:_MOST_DESIGNS])


def distance(design: FaultOrders, other: FaultOrders) -> float:
    """The largest share by which the two differ, among the orders that both have."""
    races = ((design.bpfo, other.bpfo), (design.bpfi, other.bpfi))
    elements = ((design.bsf, other.bsf), (design.ftf, other.ftf))
    for pairs in (races, elements):
        if shares := [abs(a / b - 1) for a, b in pairs if a and b]:
            return max(shares)
    return math.inf
