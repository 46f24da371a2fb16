"""A bearing's diagnosis from its fault orders and the shaft's speed, with no labelled example."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from faultshot.analysis.envelope import SHAFT_DRIFT, demodulate
from faultshot.analysis.lines import CLEAR
from faultshot.analysis.measurement import Measurement
from faultshot.arrays import FloatArray
from faultshot.findings import PARTS, SURE, SUSPECT, Detection, Evidence, Finding, Status, listing
from faultshot.machine.orders import FaultOrders
from faultshot.physics.attribution import DOUBTFUL, SLIGHT, Attribution, FaultLines
from faultshot.physics.blind_spots import HISS, TURNS_TO_NAME, blind_spot, is_hiss, too_short
from faultshot.physics.bursts import Bursts, Irregularity
from faultshot.physics.families import HARMONICS
from faultshot.physics.line_evidence import DOUBTS, describe_bursts, describe_lines
from faultshot.signals.rotation import Rotation
from faultshot.signals.spectra import Spectrum

LABELS = ("healthy", "inner", "outer", "ball", "cage")

# The depth of impacts at no known order from which a bearing is not cleared.
_STRANGE = 0.45
# A second fault must be this share as deep as the first to count as more than its side effect.
_SECOND = 0.4

Sign = FaultLines | Bursts


class _Strange(NamedTuple):
    depth: float
    order: float | None
    """Of the tallest line; None for impacts that make no line."""


@dataclass(frozen=True, eq=False)
class BearingFindings:
    """What the envelope of a recording says about one bearing."""

    status: Status
    verdict: str | None
    probabilities: dict[str, float]
    """For each of `LABELS`. They grade the evidence, and are fitted to no data."""
    novelty: float
    """From 0 to 1: how much of what was seen no fault of this bearing explains."""
    reason: str | None
    """Why there is no verdict."""
    strengths: dict[str, float]
    """From 0 to 1, for each fault with a known order: how surely it shows, on any machine."""
    evidence: tuple[Evidence, ...]
    spectrum: Spectrum
    """The envelope order spectrum that shows the finding best."""
    band: tuple[float, float]
    """The band of that envelope, in Hz."""
    channel: int
    """Its row of the signal, from 0."""


def examine_bearing(
    signal: FloatArray, *, sample_rate: float, rotation: Rotation, orders: FaultOrders
) -> BearingFindings:
    """Look for each fault's strikes in (channels, samples)."""
    top_strike = max([*orders.strikes.values(), 4])
    envelopes = demodulate(
        np.atleast_2d(signal),
        sample_rate=sample_rate,
        rotation=rotation,
        max_order=(HARMONICS + 0.5) * top_strike,
    )
    attribution = Attribution(envelopes, rotation, orders)
    irregularity = Irregularity(envelopes, orders)
    signs = _reconcile(attribution, irregularity)
    strengths = dict.fromkeys(orders.strikes, 0.0) | {s.fault: s.strength for s in signs}
    suspects = [sign for sign in signs if sign.strength >= SUSPECT]

    strange = _strangest(attribution, irregularity)
    blind = blind_spot(rotation, sample_rate=sample_rate, orders=orders)
    novelty = strange.depth**2 / (strange.depth**2 + _STRANGE**2)
    status: Status = "uncertain"
    verdict = None
    if suspects:
        verdict, reason = _name(suspects, rotation)
        novelty *= 1 - suspects[0].strength
    elif strange.depth > _STRANGE and rotation.total_turns >= TURNS_TO_NAME:
        status, reason = "unknown", _explain_strange(strange, rotation, blind)
    elif blind:
        reason = blind
    elif is_hiss(envelopes, rotation):
        status, reason, novelty = "unknown", HISS, 1.0
    else:
        verdict, reason = "healthy", None

    shaft_hz = rotation.rpm / 60
    evidence = [
        describe_lines(sign, envelopes, orders=orders, shaft_hz=shaft_hz)
        if isinstance(sign, FaultLines)
        else describe_bursts(sign, envelopes, orders=orders, shaft_hz=shaft_hz)
        for sign in suspects
    ]
    if not suspects and strengths:
        parts = listing([PARTS[fault] for fault in strengths])
        text = f"No band's envelope shows a family of lines at the orders of the {parts}."
        evidence.append(Evidence("no lines", text, {"faults": list(strengths)}))
    row = suspects[0].row if suspects else envelopes.most_telling(SHAFT_DRIFT[rotation.source])
    return BearingFindings(
        status="diagnosed" if verdict else status,
        verdict=verdict,
        probabilities=_probabilities(strengths, verdict, suspected=bool(suspects)),
        novelty=novelty,
        reason=reason,
        strengths=strengths,
        evidence=tuple(evidence),
        spectrum=envelopes.spectrum(row),
        band=(float(envelopes.bands[row, 0]), float(envelopes.bands[row, 1])),
        channel=int(envelopes.channels[row]),
    )


def _reconcile(attribution: Attribution, irregularity: Irregularity) -> list[Sign]:
    """One sign for each fault, strongest first, without those that another fault brings along."""
    signs: dict[str, Sign] = {sign.fault: sign for sign in attribution.faults}

    def hold(fault: str, ceiling: float) -> None:
        signs[fault] = replace(signs[fault], strength=min(signs[fault].strength, ceiling))

    if sure := [s.depth for s in signs.values() if s.strength >= SURE and s.fault != "cage"]:
        for sign in attribution.faults:
            if sign.depth < _SECOND * max(sure):
                hold(sign.fault, sign.strength / 4)
    elif (bursts := irregularity.bursts()) and (
        bursts.fault not in signs or bursts.strength > signs[bursts.fault].strength
    ):
        signs[bursts.fault] = bursts
        # A burst's interval is too rough to leave room for doubt about the speed as well.
        if attribution.rotation.source == "nominal":
            hold(bursts.fault, DOUBTFUL)

    # The cage carries the balls through the load, so their faults show its order too.
    if "cage" in signs:
        others = max((s.strength for s in signs.values() if s.fault != "cage"), default=0)
        if others >= SURE:
            hold("cage", SLIGHT)
        elif others >= SUSPECT or not attribution.orders.bsf or irregularity.echoes_ball():
            hold("cage", DOUBTFUL)
    return sorted(signs.values(), key=lambda sign: (-sign.strength, -sign.depth))


def _name(suspects: list[Sign], rotation: Rotation) -> tuple[str | None, str | None]:
    """The verdict, or the reason for giving none."""
    first = suspects[0]
    sure = [PARTS[sign.fault] for sign in suspects if sign.strength >= SURE]
    if rotation.total_turns < TURNS_TO_NAME:
        return None, too_short(rotation)
    if len(sure) > 1:
        return None, f"More than one fault shows: the {listing(sure)} each have deep lines."
    # A deeper family that is in doubt may be the real fault, and this one its side effect.
    doubted = [s for s in suspects if isinstance(s, FaultLines) and s.doubt == "speed"]
    if sure and all(sign.depth <= first.depth for sign in doubted):
        return first.fault, None
    first = doubted[0] if doubted else first
    parts = listing([PARTS[sign.fault] for sign in suspects])
    if isinstance(first, Bursts):
        return None, (
            f"Impacts come in bursts at about the interval of the {PARTS[first.fault]}, too "
            "irregularly to name a fault. Record for longer, and measure again soon."
        )
    if first.doubt:
        return None, f"There are lines at the order of the {parts}, but {DOUBTS[first.doubt]}."
    return None, (
        f"There are lines at the order of the {parts}, too shallow or too few to name a fault. "
        "This may be an early one: measure again soon, close to the bearing."
    )


def _strangest(attribution: Attribution, irregularity: Irregularity) -> _Strange:
    """The deepest sign of impacts that neither the shaft nor a suspected fault explains."""
    strays, envelopes = attribution.strays, attribution.envelopes
    strays = strays[(strays.prominence > CLEAR) & envelopes.whitened[strays.row]]
    depth = math.sqrt(strays.energy(len(envelopes.values)).max())
    if depth <= irregularity.depth:
        return _Strange(irregularity.depth, None)
    return _Strange(depth, float(strays.order[np.argmax(strays.height)]))


def _explain_strange(strange: _Strange, rotation: Rotation, blind: str | None) -> str:
    order = strange.order
    found = f"deep lines, led by {order:.2f} orders," if order else "strong, irregular impacts"
    advice = "Check the fault orders, and look at other bearings and gears nearby."
    if rotation.source != "tachometer":
        advice += " If the speed changes or differs from rpm, supply a tachometer."
    return f"The envelope has {found} that fit no known fault of this bearing. {blind or advice}"


def _probabilities(
    strengths: dict[str, float], verdict: str | None, *, suspected: bool
) -> dict[str, float]:
    """Each strength as odds against a healthy bearing, with a little left for every label."""
    unseen = 0.02 if verdict or suspected else 0.25
    odds = {"healthy": 1.0}
    for fault in LABELS[1:]:
        strength = strengths.get(fault, 0)
        odds[fault] = unseen + strength**2 / (1.02 - strength) ** 1.5
    total = sum(odds.values())
    return {label: 0.98 * odds[label] / total + 0.02 / len(LABELS) for label in LABELS}


def detect(measurement: Measurement) -> Detection:
    """The faults of the bearing, where the speed and its fault orders are known."""
    own, rotation = measurement.recording, measurement.rotation
    if not (rotation and own.orders and own.orders.strikes):
        text = "The bearing could not be checked. Set `rpm` and `bearing`."
        return Detection(not_checked=(text,), blind=text)
    seen = examine_bearing(
        own.signal, sample_rate=own.sample_rate, rotation=rotation, orders=own.orders
    )
    findings = tuple(
        Finding(
            fault,
            sure,
            "alert" if sure else "watch",
            "bearing",
            f"The {PARTS[fault]} of the bearing is damaged." if sure else seen.reason or "",
            "Plan to replace the bearing." if sure else "Measure again soon.",
            strength / SUSPECT,
        )
        for fault, strength in seen.strengths.items()
        if (sure := fault == seen.verdict) or (strength >= SUSPECT and not seen.verdict)
    )
    blind = None if findings else seen.reason
    unseen = (blind,) if blind else ()
    return Detection(findings, seen.evidence, unseen, blind, strengths=seen.strengths)
