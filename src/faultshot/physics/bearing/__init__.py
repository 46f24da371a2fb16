"""The detector of rolling bearings: which part is damaged, how far, and what could not be seen."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from faultshot.analysis.speed import Speed
from faultshot.analysis.summary import Summary, summarise
from faultshot.arrays import FloatArray
from faultshot.findings import PARTS, Detection, Evidence, Finding, listing, worst_first
from faultshot.machine.description import Bearing
from faultshot.machine.orders import FaultOrders
from faultshot.physics.bearing.bursts import find_bursts
from faultshot.physics.bearing.lines import faint_families, find_strikes
from faultshot.physics.bearing.wear import find_late_stage
from faultshot.physics.bearing.wording import (
    bursts_finding,
    faint_strength,
    lines_finding,
    strength_of,
    with_late_stage,
)
from faultshot.recordings import Recording
from faultshot.signals.angular import even_out_speed
from faultshot.signals.demodulation import USUAL_SHAFT_HZ, analyse
from faultshot.signals.rotation import Rotation
from faultshot.signals.spectra import SAMPLES_A_PERIOD

TURNS_TO_CLEAR = 9
"""A cage carries a damaged ball through the load once in 2.5 turns, and must do so a few times."""
RINGING_HZ = 2500
"""Impacts ring from about this frequency up, so a narrower band clears no bearing. The race faults
of cwru, the narrowest set, ring from 2,500 to 4,000 Hz."""
FILTERED = 1e-5
"""Noise 50 dB under that of the lower band is what a low-pass filter has left."""
BAND_IN_STRIKES = 5
"""The band must also hold this many harmonics of the fastest strikes."""


def detect(summary: Summary) -> Detection:
    """The faults of the described bearings, or of any bearing where none is described."""
    findings = [lines_finding(summary, strikes) for strikes in find_strikes(summary)]
    long_enough = summary.seconds * _shaft_hz(summary) >= TURNS_TO_CLEAR
    named = any(finding.confirmed and finding.fault in PARTS for finding in findings)
    if long_enough and not named and (bursts := find_bursts(summary)):
        # A confirmed ball explains the hump that its bursts leave among the lines.
        findings = [bursts_finding(summary, bursts), *(() if bursts.confirmed else findings)]
    if late := find_late_stage(summary):
        findings = with_late_stage(summary, findings, late)
    findings = _each_once(findings)
    known = dict.fromkeys(_known_parts(summary.description.bearings), 0.0) if summary.speed else {}
    faint = {} if findings else faint_families(summary)
    strengths = known | {fault: faint_strength(own) for fault, own in faint.items()}
    strengths |= {f.fault: strength_of(f) for f in findings[::-1] if f.fault in PARTS}
    blind = _blind_spot(summary)
    evidence: tuple[Evidence, ...] = ()
    if known and not findings:
        parts = listing([PARTS[fault] for fault in known])
        text = f"No band's envelope shows a deep family of lines at the orders of the {parts}."
        if faint:
            text += (
                f" Faint ones show at that of the {listing([PARTS[fault] for fault in faint])}, as "
                "they do on many sound bearings. Only a trend tells whether they grow."
            )
        evidence = (Evidence("no lines", text, {"faults": list(known), "faint": list(faint)}),)
    return Detection(tuple(findings), evidence, (blind,) if blind else (), blind, None, strengths)


def _each_once(findings: list[Finding]) -> list[Finding]:
    """The confirmed findings or, with none, the one suspicion that says most."""
    ranked = worst_first(findings)
    confirmed = [finding for finding in ranked if finding.confirmed]
    named = [f for f in ranked if f.fault == "ball" or f.severity != "watch"]
    lines = [f for f in ranked if f.evidence[0].kind == "line"]
    return confirmed or [*named, *lines, *ranked][:1]


def _shaft_hz(summary: Summary) -> float:
    return summary.speed.hz if summary.speed else USUAL_SHAFT_HZ


def _known_parts(bearings: tuple[Bearing, ...]) -> list[str]:
    return [part for part in PARTS if any(part in own.designs[0].strikes for own in bearings)]


def _blind_spot(summary: Summary) -> str | None:
    """Why a fault could have gone unseen, if it could."""
    bearings = summary.description.bearings
    shaft_hz = _shaft_hz(summary)
    slowest = shaft_hz * min((own.shaft for own in bearings), default=1)
    if summary.seconds * slowest < TURNS_TO_CLEAR:
        return (
            "The recording is too short to clear a bearing: it holds too few turns of the shaft. "
            f"Record at least {math.ceil(30 / slowest)} s."
        )
    orders = [order for own in bearings for order in own.measured_designs[0].strikes.values()]
    needed = max(RINGING_HZ, BAND_IN_STRIKES * max(orders, default=0) * shaft_hz)
    if _top_hz(summary) < needed:
        rate = max(SAMPLES_A_PERIOD * needed, 12_000)
        return (
            f"The signal ends at {_top_hz(summary):,.0f} Hz, which is too low to show a bearing's "
            f"impacts. Record acceleration at a sample rate of {rate:,.0f} Hz or more, with "
            "no low-pass filter."
        )
    return None


def _top_hz(summary: Summary) -> float:
    """Where the signal ends: at the anti-alias filter, or at a lower one."""
    density = summary.noise / np.diff(summary.edges)
    usual = np.median(density[:, summary.frequencies < RINGING_HZ / 2], axis=1, keepdims=True)
    live = np.flatnonzero((density > FILTERED * usual).any(axis=0))
    top = float(summary.edges[live[-1] + 1]) if len(live) else 0
    return min(top, summary.sample_rate / SAMPLES_A_PERIOD)


@dataclass(frozen=True)
class BearingFindings:
    """What the envelope of a signal says about one bearing."""

    verdict: str | None
    """The worst confirmed fault, or `healthy`. None where there is a `reason`."""
    reason: str | None
    strengths: Mapping[str, float]
    """From 0 to 1, for each part with a known order: how surely its lines show."""
    findings: tuple[Finding, ...]


def examine_bearing(
    signal: FloatArray, *, sample_rate: float, rotation: Rotation, orders: FaultOrders
) -> BearingFindings:
    """Look at the bearing alone, in (samples,) or (channels, samples).

    rotation = find_rotation(signal, sample_rate=25_600, rpm=1480)
    seen = examine_bearing(signal, sample_rate=25_600, rotation=rotation, orders=orders)
    """
    recording = Recording(signal, sample_rate, orders=orders)
    steady = recording.signal
    if not rotation.is_steady:
        steady = even_out_speed(steady, sample_rate=sample_rate, rotation=rotation)
    spectra = analyse(steady, sample_rate=sample_rate, shaft_hz=rotation.rpm / 60)
    seen = Detection.joined(
        [detect(summarise(recording, spectra, Speed(rotation.rpm, rotation.source)))]
    )
    verdict = next((finding.fault for finding in seen.findings if finding.confirmed), None)
    reason = None if verdict else seen.findings[0].text if seen.findings else seen.blind
    return BearingFindings(
        verdict or (None if reason else "healthy"), reason, seen.strengths, seen.findings
    )
