"""Which fault made which envelope lines, and what else could have made them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from faultshot.analysis.envelope import SHAFT_DRIFT, Envelopes
from faultshot.analysis.lines import CLEAR, Lines
from faultshot.arrays import BoolArray
from faultshot.findings import SURE, SUSPECT
from faultshot.machine.orders import FaultOrders
from faultshot.physics.families import (
    DEEPEST_BEAT,
    HARMONICS,
    SPREAD,
    Family,
    find_family,
    lie_at,
)
from faultshot.signals.harmonics import SPEED_SEARCH, is_mains
from faultshot.signals.rotation import Rotation

SLIP = 0.02
"""How far, as a share, rolling elements may slip from the order that their geometry gives."""
DOUBTFUL = 0.6
"""The most strength that a sign keeps if something other than its fault could have made it."""
SLIGHT = 0.2
"""The most strength that a sign keeps if something else more likely made it."""

# A family's share of the energy in all lines that nothing else explains, to strength. Slow shafts
# and belts crowd the orders around the cage's, so its family must be nearly alone there.
_SHARES, _CAGE_SHARES = ((0.1, 0.35), (0, 1)), ((0.3, 0.7), (0, 1))
# Sidebands on each side that a fault accounts for. An outer race has some under a turning load.
_SIDEBANDS = {"outer": 2, "inner": 4, "ball": 4, "cage": 0}
# A drive's electrical pulses reach nearly this depth on a sound machine.
_ELECTRICAL_DEPTH = 0.5
# A turning defect puts about as much into its sidebands as into its harmonics.
_WITH_SIDEBANDS = 1.5
# An inner race's sidebands can be this much taller than its own lines, and no more.
_LOPSIDED = 1.3
# No two balls are quite the same size, so a sound bearing shows its cage's order up to this depth.
_SOUND_CAGE = 0.1
# A cage knocks seldom and briefly, which spreads its depth over many harmonics. The next ones
# would include the outer race's order, which is the cage's times the number of balls.
_CAGE_HARMONICS = 6

Doubt = Literal["shaft", "mains", "speed", "beat", "unmodulated"]


@dataclass(frozen=True)
class FaultLines:
    """The family of lines that speaks most for one fault."""

    fault: str
    family: Family
    strength: float
    spacing: float | None
    """The order at which the defect passes through the load, which spaces its sidebands."""
    sidebands: int
    """Out of the four nearest to the first two harmonics."""
    doubt: Doubt | None = None

    @property
    def row(self) -> int:
        return self.family.row

    @property
    def order(self) -> float:
        return self.family.order

    @property
    def depth(self) -> float:
        return self.family.depth

    def explains(self, lines: Lines) -> BoolArray:
        """Which lines this fault accounts for, in any band."""
        top, spacing = lines.order.max(initial=0), self.spacing or 0
        orders = self.family.members(top=top, spacing=spacing, sidebands=_SIDEBANDS[self.fault])
        if self.fault == "ball":
            # Its strikes on the two races differ, which adds the odd multiples of its spin.
            halves = self.family.members(top=top, spacing=spacing, sidebands=2) - self.order / 2
            orders = np.concatenate([orders.ravel(), halves.ravel(), spacing * np.arange(1, 4)])
        return np.asarray(lie_at(lines, orders).any(axis=1))


@dataclass(frozen=True)
class Attribution:
    """Shares out the lines of `envelopes` among the shaft and the faults of one bearing."""

    envelopes: Envelopes
    rotation: Rotation
    orders: FaultOrders

    @cached_property
    def faults(self) -> list[FaultLines]:
        """At most one family for each fault. No line serves two of them."""
        left = self.envelopes.lines[~self._on_shaft]
        waiting = [fault for fault in self.orders.strikes if fault != "cage"]
        taken = []
        while found := [sign for fault in waiting if (sign := self._search(fault, left))]:
            best = max(found, key=self._claim)
            taken.append(best)
            waiting = [sign.fault for sign in found if sign is not best]
            left = left[~best.explains(left)]
        signs = [_among_rivals(self._beside_taller(sign), left, _SHARES) for sign in taken]

        # Every other fault is modulated by the cage, so its lines stay open to it.
        free = self.envelopes.lines[~self._on_shaft]
        if self.orders.ftf and (cage := self._search("cage", free)):
            cage = _among_rivals(cage, left[~cage.explains(left)], _CAGE_SHARES)
            signs = [_beside_cage(sign, cage) for sign in signs] + [cage]
        return [self._question(sign) for sign in signs]

    @cached_property
    def strays(self) -> Lines:
        """The lines that belong to neither the shaft, the mains nor a suspected fault."""
        lines, shaft_hz = self.envelopes.lines, self.rotation.rpm / 60
        known = self._on_shaft | is_mains(lines.order * shaft_hz, error=lines.error * shaft_hz)
        for sign in self.faults:
            if sign.strength >= SUSPECT:
                known |= sign.explains(lines)
        return lines[~known]

    @cached_property
    def _shaft_order(self) -> float:
        """Where the envelope itself puts the shaft: off 1 if a belt lets the tachometer slip."""
        lines = self.envelopes.lines
        near = lines[(np.abs(lines.order - 1) < SLIP) & (lines.prominence > 2 * CLEAR)]
        return float(near.order[np.argmax(near.prominence)]) if len(near) else 1

    @cached_property
    def _on_shaft(self) -> BoolArray:
        lines, drift = self.envelopes.lines, SHAFT_DRIFT[self.rotation.source]
        return lines.on_multiples(1, drift=drift) | lines.on_multiples(
            self._shaft_order, drift=drift
        )

    def _search(self, fault: str, lines: Lines) -> FaultLines | None:
        order = self.orders.strikes[fault]
        reach = SLIP + (SPEED_SEARCH if self.rotation.source == "nominal" else 0)
        harmonics = _CAGE_HARMONICS if fault == "cage" else HARMONICS
        family = find_family(lines, self.envelopes, order=order, reach=reach, harmonics=harmonics)
        sign = self._sign(fault, family) if family else None
        if fault != "cage" and not (sign and sign.strength >= SURE):
            return self._under_shaft(fault) or sign
        return sign

    def _sign(self, fault: str, family: Family) -> FaultLines:
        spacing = {"inner": self._shaft_order, "outer": self._shaft_order}.get(fault)
        if fault == "ball" and self.orders.ftf:
            spacing = self.orders.ftf * family.order / self.orders.strikes[fault]
        sidebands = family.count_sidebands(self.envelopes.lines, spacing) if spacing else 0
        strength = family.strength
        if fault == "ball" and sidebands == 4 and strength > 0.5:
            strength = min(1, _WITH_SIDEBANDS * strength)
        if fault == "cage" and family.depth < _SOUND_CAGE:
            strength = min(strength, SLIGHT)
        # A few chance knocks can make one line this low. Only a steady beat makes a row of them.
        if fault == "cage" and family.harmonics[:3] != (1, 2, 3):
            strength = min(strength, DOUBTFUL)
        return FaultLines(fault, family, strength, spacing, sidebands)

    def _under_shaft(self, fault: str) -> FaultLines | None:
        """A deep family that falls on the shaft's own harmonics, and tops those beside it."""
        shaft = self.envelopes.lines[self._on_shaft]
        family = find_family(shaft, self.envelopes, order=self.orders.strikes[fault], reach=SLIP)
        if family is None or family.strength < SURE:
            return None
        sign = self._sign(fault, family)
        # Sidebands at the cage's order are off the shaft's harmonics: only a bearing makes them.
        if fault == "ball" and sign.sidebands >= 3:
            return sign
        shaft = shaft[shaft.row == family.row]
        around = family.members(top=family.order, spacing=self._shaft_order, sidebands=1)[:2]
        heights = (shaft.height**2 @ lie_at(shaft, around)).reshape(around.shape).sum(axis=0)
        below, own, above = heights
        return replace(sign, doubt="shaft") if own > 1.2 * max(below, above) else None

    def _beside_taller(self, sign: FaultLines) -> FaultLines:
        """Weaken a family that is only the sideband of a taller line, one shaft order away."""
        lines = self.envelopes.lines[~self._on_shaft]
        lines = lines[lines.row == sign.row]
        around = sign.order + self._shaft_order * np.array([-1, 0, 1])
        below, own, above = np.sqrt(lines.height**2 @ lie_at(lines, around))
        if 0 < own < max(below, above) / _LOPSIDED:
            return replace(sign, strength=min(sign.strength, SLIGHT))
        return sign

    def _offset(self, sign: FaultLines, fault: str) -> float:
        return abs(sign.order / self.orders.strikes[fault] - 1)

    def _claim(self, sign: FaultLines) -> float:
        """Which fault takes lines that two could claim: the deeper, and the nearer its order."""
        favour = _LOPSIDED if sign.fault == "inner" and sign.sidebands >= 3 else 1
        distance = max(0, self._offset(sign, sign.fault) - SLIP)
        return favour * sign.depth * sign.strength / (1 + 10 * distance)

    def _question(self, sign: FaultLines) -> FaultLines:
        """Hold a sign below `SURE` if something other than its fault could have made it."""
        modest = sign.depth < _ELECTRICAL_DEPTH
        unmodulated = sign.fault in ("inner", "ball") and bool(sign.spacing) and sign.sidebands < 2
        far = self._offset(sign, sign.fault) > SLIP + self.envelopes.resolution / 4 / sign.order
        doubts: list[tuple[Doubt, bool, float]] = [
            ("shaft", sign.doubt == "shaft", DOUBTFUL),
            ("beat", not sign.family.broadband, SUSPECT),
            (
                "mains",
                sign.sidebands < 3 and self._is_hum(sign),
                SLIGHT if sign.strength < SURE else DOUBTFUL,
            ),
            ("unmodulated", unmodulated and modest, SLIGHT if far else DOUBTFUL),
            (
                "speed",
                self.rotation.source == "nominal" and self._is_ambiguous(sign, far),
                DOUBTFUL,
            ),
        ]
        ceiling, doubt = min(
            ((top, name) for name, holds, top in doubts if holds), default=(1, None)
        )
        return replace(sign, doubt=doubt, strength=ceiling) if sign.strength > ceiling else sign

    def _is_hum(self, sign: FaultLines) -> bool:
        """Whether it lies at the mains frequency, or at twice that, where magnetic forces pulse."""
        slowest, fastest = self.rotation.rpm_range
        shaft_hz = self.rotation.rpm / 60
        hz = np.array([sign.order * shaft_hz])
        hum = is_mains(hz, error=0.1 * self.envelopes.resolution * shaft_hz) & (hz < 125)
        return bool(hum[0]) and fastest < 1.01 * slowest

    def _is_ambiguous(self, sign: FaultLines, far: bool) -> bool:
        """Whether the lines would fit another source about as well, at another likely speed."""
        others = [self._offset(sign, fault) for fault in self.orders.strikes if fault != sign.fault]
        rival = min(others, default=1)
        if rival < SPEED_SEARCH and sign.sidebands < 3:
            return True
        whole = abs(sign.order / max(1, round(sign.order)) - 1)
        # Shafts and drives make modest families too, and some likely speed puts one at any order.
        if far and sign.sidebands < 3 and sign.depth < DEEPEST_BEAT:
            return True
        if sign.sidebands < 3 and (far or whole < SLIP / 4):
            rival = min(rival, whole)
        return sign.sidebands < 4 and rival < 2 * self._offset(sign, sign.fault) + SLIP


def _among_rivals(
    sign: FaultLines, left: Lines, shares: tuple[tuple[float, float], tuple[float, float]]
) -> FaultLines:
    """Weaken a family that is only a few of many like lines, as a damaged gear makes."""
    rivals = left[(left.row == sign.row) & (left.order < (HARMONICS + 0.5) * sign.order)]
    share = sign.depth**2 / (sign.depth**2 + np.sum(rivals.height**2))
    return replace(sign, strength=min(sign.strength, float(np.interp(share, *shares))))


def _beside_cage(sign: FaultLines, cage: FaultLines) -> FaultLines:
    """Weaken a shallow family that is only a high harmonic of a knocking cage."""
    multiple = sign.order / cage.order
    if (
        cage.strength > 0.5
        and sign.strength < SURE
        and abs(multiple / round(multiple) - 1) < SPREAD
    ):
        return replace(sign, strength=min(sign.strength, SLIGHT))
    return sign
