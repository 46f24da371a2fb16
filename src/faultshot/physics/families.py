"""Families of envelope lines: the harmonics of a fault's order with one slip, and their sidebands."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from faultshot.arrays import BoolArray, FloatArray
from faultshot.physics.envelope import SHAFT_DRIFT, Envelopes
from faultshot.physics.lines import Lines
from faultshot.physics.orders import FaultOrders
from faultshot.signals.harmonics import SPEED_SEARCH, is_mains
from faultshot.signals.rotation import Rotation

HARMONICS = 4
SLIP = 0.02
"""How far, as a share, rolling elements may slip from the order that their geometry gives."""
SURE = 0.75
"""The strength from which a fault is named."""
SUSPECT = 0.35
"""The strength from which a bearing is not cleared."""

# The harmonics of one family agree on their order to within this share.
_SPREAD = 0.002
# Depth to strength. Tones that beat reach a depth of 0.2 on sound bearings, and impacts that
# stand clear of the noise pass 0.35. Once tones are removed, a shallow family counts for half.
_PLAIN_DEPTHS = ((0.2, 0.36), (0, 1))
_WHITE_DEPTHS = ((0.04, 0.08, 0.22, 0.36), (0, 0.45, 0.55, 1))
# Bits of surprise to strength. A search tries about 2 ** 12 places, and no line counts for more
# than the cap: alone, it may belong to anything.
_BITS, _MOST_BITS = ((18, 30, 44), (0, 0.55, 1)), 28
# A family's share of the energy in all lines that nothing else explains, to strength.
_SHARES = ((0.1, 0.35), (0, 1))
# Two tones that beat give a second harmonic of a fifth of the first. Impacts give more.
_BEAT = 0.27
_SIDEBANDS = 4

Doubt = Literal["shaft", "mains", "speed", "beat"]


@dataclass(frozen=True)
class Family:
    """The best sign of one fault among the lines."""

    fault: str
    order: float
    """As found, slip included."""
    row: int
    harmonics: tuple[int, ...]
    depth: float
    """The root sum of squares of the harmonics, as a share of the mean envelope."""
    prominence: float
    """Of the clearest harmonic, over the median noise."""
    strength: float
    sidebands: int = 0
    doubt: Doubt | None = None
    """What else could have made these lines."""


def find_families(envelopes: Envelopes, *, rotation: Rotation, orders: FaultOrders) -> list[Family]:
    """At most one family for each fault, strongest first. No line serves two of them."""
    lines = envelopes.lines
    strikes = orders.strikes
    reach = SLIP + (SPEED_SEARCH if rotation.source == "nominal" else 0)
    shaft = lines.on_multiples(1, drift=SHAFT_DRIFT[rotation.source])
    left = lines[~shaft]
    families: list[Family] = []
    while waiting := [f for f in strikes if f != "cage" and f not in {k.fault for k in families}]:
        found = [
            _search(left, envelopes, fault, strikes[fault], reach)
            or _among_shaft(lines, envelopes, fault, orders, shaft)
            for fault in waiting
        ]
        if not any(found):
            break
        best = max(filter(None, found), key=lambda family: _claim(family, strikes))
        families.append(best)
        left = left[~_belongs(left, best, orders)]
    families = [_weigh(family, left, lines, orders) for family in families]

    if orders.ftf and (cage := _search(left, envelopes, "cage", orders.ftf, reach)):
        families.append(_weigh(cage, left[~_belongs(left, cage, orders)], lines, orders))
    families = [_question(family, envelopes, rotation, strikes) for family in families]
    return sorted(families, key=lambda family: (-family.strength, -family.depth))


def unexplained(
    envelopes: Envelopes, families: list[Family], *, rotation: Rotation, orders: FaultOrders
) -> Lines:
    """The lines that belong to neither the shaft, the mains nor a suspected fault."""
    lines = envelopes.lines
    shaft_hz = rotation.rpm / 60
    known = lines.on_multiples(1, drift=SHAFT_DRIFT[rotation.source])
    known |= is_mains(lines.order * shaft_hz, error=lines.error * shaft_hz)
    for family in families:
        if family.strength >= SUSPECT:
            known |= _belongs(lines, family, orders)
    return lines[~known]


def carrier(fault: str, orders: FaultOrders) -> float | None:
    """The order at which a defect passes through the load, which spaces its sidebands."""
    return {"inner": 1.0, "outer": 1.0, "ball": orders.ftf}.get(fault)


def _search(
    lines: Lines, envelopes: Envelopes, fault: str, order: float, reach: float
) -> Family | None:
    """The strongest family whose first harmonic lies within the share `reach` of `order`."""
    firsts = lines[np.abs(lines.order - order) <= reach * order + lines.error]
    if not len(firsts):
        return None
    lines = lines[lines.order < (HARMONICS + 0.5) * order * (1 + reach)]
    first, line = np.nonzero(firsts.row[:, None] == lines.row)
    number = np.rint(lines.order[line] / firsts.order[first]).astype(np.int64)
    leeway = lines.error[line] + number * (firsts.error[first] + _SPREAD * order)
    fits = np.abs(lines.order[line] - number * firsts.order[first]) <= leeway
    fits &= (number >= 1) & (number <= HARMONICS)
    first, members, number = first[fits], lines[line[fits]], number[fits]

    power, prominence = np.zeros((2, len(firsts), HARMONICS))
    np.add.at(power, (first, number - 1), members.height**2 * (1 - members.prominence**-2))
    np.maximum.at(prominence, (first, number - 1), members.prominence)
    depth = np.sqrt(power.sum(axis=1))
    clarity = np.interp(np.minimum(prominence**2, _MOST_BITS).sum(axis=1), *_BITS)
    white = envelopes.whitened[firsts.row]
    grade = np.where(white, np.interp(depth, *_WHITE_DEPTHS), np.interp(depth, *_PLAIN_DEPTHS))
    strength = np.minimum(grade, clarity)
    merit = strength + 0.01 * depth * np.log(prominence.clip(1)).sum(axis=1)
    best = int(np.argmax(merit))

    own = first == best
    weights = number[own] * members.prominence[own] ** 2
    found = float(weights @ members.order[own] / (weights @ number[own]))
    same = np.abs(firsts.order - found) <= firsts.error + _SPREAD * order
    sharp = power[best, 1:].sum() > _BEAT**2 * power[best, 0]
    impacts = sharp or (clarity[same & white] >= SUSPECT).any()
    return (
        Family(
            fault,
            found,
            int(firsts.row[best]),
            tuple(int(k) + 1 for k in np.flatnonzero(prominence[best])),
            float(depth[best]),
            float(prominence[best].max()),
            float(strength[best]),
            doubt=None if impacts else "beat",
        )
        if strength[best] > 0
        else None
    )


def _among_shaft(
    lines: Lines, envelopes: Envelopes, fault: str, orders: FaultOrders, shaft: BoolArray
) -> Family | None:
    """A deep family that falls on the shaft's own harmonics, and stands out among them."""
    family = _search(lines[shaft], envelopes, fault, orders.strikes[fault], SLIP)
    if family is None or family.strength < SURE:
        return None
    # Sidebands at the cage's order are off the shaft's harmonics, so only a bearing makes them.
    if fault == "ball" and _count_sidebands(lines[~shaft], family, orders) >= 3:
        return family
    others = lines[shaft & (lines.row == family.row)]
    others = others[~others.on_multiples(family.order, drift=_SPREAD)]
    if np.sum(others.height**2) > family.depth**2:
        return None
    return replace(family, doubt="shaft")


def _claim(family: Family, strikes: dict[str, float]) -> float:
    """Which family takes the lines that two could claim: the deeper, and the nearer its order."""
    # An inner race's sidebands can be as tall as its own lines, and pass for another fault's.
    favour = 1.3 if family.fault == "inner" else 1
    offset = abs(family.order / strikes[family.fault] - 1)
    return favour * family.depth * family.strength / (1 + 10 * max(0, offset - SLIP))


def _sideband_orders(family: Family, orders: FaultOrders, *, top: float, most: int) -> FloatArray:
    """(harmonics, 2 x `most` + 1) orders, with the harmonics themselves in the middle column."""
    spacing = carrier(family.fault, orders) or 0
    if family.fault == "ball":
        spacing *= family.order / orders.strikes["ball"]
    harmonics = family.order * np.arange(1, top / family.order + 2)
    return harmonics[:, None] + spacing * np.arange(-most, most + 1)


def _matches(lines: Lines, targets: FloatArray) -> BoolArray:
    """(lines, targets): which lines lie at which orders."""
    leeway = lines.error + _SPREAD * lines.order
    near: BoolArray = np.abs(lines.order[:, None] - targets.ravel()) <= leeway[:, None]
    return near


def _belongs(lines: Lines, family: Family, orders: FaultOrders) -> BoolArray:
    """Which lines this family explains, in any band."""
    most = {"cage": 0, "outer": 2}.get(family.fault, _SIDEBANDS)
    targets = _sideband_orders(family, orders, top=lines.order.max(initial=0), most=most).ravel()
    if family.fault == "ball":
        # A ball's strikes on the two races differ, and it passes the load once a turn of the cage.
        halves = targets - family.order / 2
        targets = np.concatenate(
            [targets, halves[np.abs(np.arange(len(halves)) % (2 * most + 1) - most) <= 2]]
        )
    own: BoolArray = _matches(lines, targets).any(axis=1)
    return own


def _count_sidebands(lines: Lines, family: Family, orders: FaultOrders) -> int:
    """How many of the first sidebands around the first two harmonics show, out of four."""
    if not carrier(family.fault, orders):
        return 0
    tall = lines[(lines.row == family.row) & (lines.height > 0.1 * family.depth)]
    targets = _sideband_orders(family, orders, top=family.order, most=1)[:2, ::2]
    return int(_matches(tall, targets).any(axis=0).sum())


def _weigh(family: Family, left: Lines, lines: Lines, orders: FaultOrders) -> Family:
    """Weaken a family that is only a few of many like lines, as a damaged gear or cage makes."""
    rivals = left[(left.row == family.row) & (left.order < (HARMONICS + 0.5) * family.order)]
    if family.fault == "ball" and orders.ftf:
        rivals = rivals[rivals.order > 3.5 * orders.ftf]
    share = family.depth**2 / (family.depth**2 + np.sum(rivals.height**2))
    return replace(
        family,
        strength=min(family.strength, float(np.interp(share, *_SHARES))),
        sidebands=_count_sidebands(lines, family, orders),
    )


def _question(
    family: Family, envelopes: Envelopes, rotation: Rotation, strikes: dict[str, float]
) -> Family:
    """Hold a family below `SURE` if something other than its fault could have made it."""
    doubt = family.doubt
    slowest, fastest = rotation.rpm_range
    hz = family.order * rotation.rpm / 60
    leeway = 0.1 * envelopes.resolution * rotation.rpm / 60
    # Magnetic forces pulse at twice the mains frequency.
    if fastest < 1.01 * slowest and hz < 125 and is_mains(np.array([hz]), error=leeway)[0]:
        doubt = doubt or (None if family.sidebands >= 3 else "mains")
    if rotation.source == "nominal":
        offsets = {fault: abs(family.order / order - 1) for fault, order in strikes.items()}
        own = offsets.pop(family.fault)
        rival = min([*offsets.values(), 1])
        if own > SLIP + envelopes.resolution / 4 / family.order:
            rival = min(rival, abs(family.order / max(1, round(family.order)) - 1))
        if rival < 2 * own + SLIP or (rival < SPEED_SEARCH and family.sidebands < 3):
            doubt = doubt or "speed"
    ceiling = {None: 1, "beat": 0.4}.get(doubt, 0.6)
    return replace(family, doubt=doubt, strength=min(family.strength, ceiling))
