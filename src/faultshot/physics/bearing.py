"""The detector of rolling bearings: which part is damaged, how far, and what could not be seen."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from faultshot.analysis.families import describe_family
from faultshot.analysis.speed import Speed
from faultshot.analysis.summary import Summary, summarise
from faultshot.arrays import FloatArray
from faultshot.findings import PARTS, SURE, SUSPECT, Detection, Evidence, Finding, listing
from faultshot.machine.description import Bearing
from faultshot.machine.orders import FaultOrders
from faultshot.physics.bearing_lines import FAULT_DEPTH, SUSPECT_DEPTH, Doubt, Strikes, find_strikes
from faultshot.recordings import Recording
from faultshot.signals.angular import even_out_speed
from faultshot.signals.demodulation import USUAL_SHAFT_HZ, analyse
from faultshot.signals.rotation import Rotation

TURNS_TO_CLEAR = 9
"""A cage carries a damaged ball through the load once in 2.5 turns, and must do so a few times."""
TURNS_TO_CONFIRM = 5
"""With fewer turns, a line is too wide to be told from the shaft's harmonics."""
RINGING_HZ = 2500
"""Impacts ring from about this frequency up, so a narrower band clears no bearing. The race faults
of cwru, the narrowest set, ring from 2,500 to 4,000 Hz."""
BAND_IN_STRIKES = 5
"""The band must also hold this many harmonics of the fastest strikes."""

REPLACE = "Plan to replace the bearing. Measure weekly until then."
MEASURE_AGAIN = "Measure again within two weeks, close to the bearing."
_SYMBOLS = {"outer": "BPFO", "inner": "BPFI", "ball": "2 x BSF", "cage": "FTF"}
_DOUBTS: dict[Doubt, str] = {
    "shallow": "The lines are still shallow, as those of an early fault are. A rise will settle it.",
    "single": "Only one line shows. A longer recording, closer to the bearing, will settle it.",
    "shaft": "The lines fall on harmonics of the shaft, which vanes, lobes or a coupling also "
    "make. A reading under another load will settle it.",
    "motor": "A motor or its drive also pulses at this rate. If the lines vanish as soon as the "
    "power is cut, they are electrical.",
    "slow": "A gear, a belt or a rub also strikes this slowly. Set `teeth` or `belt` if the "
    "machine has one, or look at the grease for debris.",
    "foreign": "No usual bearing of this shaft strikes at that rate. Look at the other shafts, "
    "and set `teeth` if there are gears.",
    "no speed": "The shaft or a gear may strike at this rate too. Set `rpm` to settle it.",
}


def detect(summary: Summary) -> Detection:
    """The faults of the described bearings, or of any bearing where none is described."""
    findings = [_finding(summary, strikes) for strikes in find_strikes(summary)]
    known = dict.fromkeys(_known_parts(summary.description.bearings), 0.0) if summary.speed else {}
    strengths = known | {f.fault: _strength(f) for f in findings[::-1] if f.fault in PARTS}
    blind = _blind_spot(summary)
    evidence = ()
    if known and not findings:
        parts = listing([PARTS[fault] for fault in known])
        text = f"No band's envelope shows a deep family of lines at the orders of the {parts}."
        evidence = (Evidence("no lines", text, {"faults": list(known)}),)
    return Detection(tuple(findings), evidence, (blind,) if blind else (), blind, None, strengths)


def name_of(bearing: Bearing | None) -> str:
    return (bearing and bearing.name) or "bearing"


def _finding(summary: Summary, strikes: Strikes) -> Finding:
    family, fault, speed = strikes.family, strikes.fault, summary.speed
    doubt = strikes.doubt and _DOUBTS[strikes.doubt]
    if not doubt and speed and summary.seconds * speed.hz < TURNS_TO_CONFIRM:
        doubt = "The recording holds too few turns to be sure. A longer one will settle it."
    component = name_of(strikes.bearing)
    rate = (
        f"{family.hz / speed.hz:.2f} times a turn" if speed else f"{family.hz:.1f} times a second"
    )
    verb = "may be" if doubt else "are" if fault == "ball" else "is"
    remark, values = "", {}
    if strikes.expected and speed:
        text = f"The {PARTS[fault]} of the {component} {verb} damaged."
        miss = family.hz / speed.hz / strikes.expected - 1
        remark = f"That is {miss:+.1%} from {_SYMBOLS[fault]}, the order of the {PARTS[fault]}."
        if strikes.bearing and strikes.bearing.estimated:
            remark += " That order is estimated from the bearing's size."
        if strikes.sidebands >= 2:
            remark += f" It has sidebands at the {'cage' if fault == 'ball' else 'shaft'}'s speed."
        values = {"expected_order": strikes.expected, "sidebands": strikes.sidebands}
        values["sideband_spacing"] = strikes.spacing and round(strikes.spacing / speed.hz, 4)
    else:
        text = f"A bearing {verb} damaged: something strikes {rate}. {'' if doubt else _why_unnamed(summary, strikes)}"
    finding = Finding(
        fault,
        not doubt,
        "watch" if doubt else "alert",
        component,
        f"{text.strip()} {doubt or ''}".strip(),
        MEASURE_AGAIN if doubt else REPLACE,
        family.depth / SUSPECT_DEPTH,
    )
    values |= {"fault": fault, "strength": round(_strength(finding), 2)}
    return replace(finding, evidence=(describe_family(summary, family, remark, **values),))


def _why_unnamed(summary: Summary, strikes: Strikes) -> str:
    speed = summary.speed
    if speed and speed.rival:
        return f"The vibration suggests {speed.rival:.0f} rpm, so check `rpm` to name the part."
    if (
        speed
        and speed.source == "estimated"
        and (strikes.contradicted or summary.description.bearings)
    ):
        return "Set `rpm` to name the part."
    if strikes.contradicted:
        return "Its sidebands show another speed than the stated one, so check `rpm`."
    if summary.description.bearings:
        return "That fits no one part of the stated bearing. Check `bearing` and `rpm`, and the bearings nearby."
    return "Set `bearing` to name the part."


def _strength(finding: Finding) -> float:
    """From 0 to 1, how surely a part's lines show. It is `SURE` or more only once confirmed."""
    depth = finding.score * SUSPECT_DEPTH
    if finding.confirmed:
        return float(np.interp(depth, (FAULT_DEPTH, 1.5 * FAULT_DEPTH), (SURE, 1)))
    return float(np.interp(depth, (SUSPECT_DEPTH, FAULT_DEPTH), (SUSPECT + 0.05, SURE - 0.15)))


def _known_parts(bearings: tuple[Bearing, ...]) -> list[str]:
    return [part for part in PARTS if any(part in own.designs[0].strikes for own in bearings)]


def _blind_spot(summary: Summary) -> str | None:
    """Why a fault could have gone unseen, if it could."""
    bearings = summary.description.bearings
    shaft_hz = summary.speed.hz if summary.speed else USUAL_SHAFT_HZ
    slowest = shaft_hz * min((own.shaft for own in bearings), default=1)
    if summary.seconds * slowest < TURNS_TO_CLEAR:
        return (
            "The recording is too short to clear a bearing: it holds too few turns of the shaft. "
            f"Record at least {math.ceil(30 / slowest)} s."
        )
    orders = [order for own in bearings for order in own.measured_designs[0].strikes.values()]
    needed = max(RINGING_HZ, BAND_IN_STRIKES * max(orders, default=0) * shaft_hz)
    if _top_hz(summary) < needed:
        return (
            f"The signal ends at {_top_hz(summary):,.0f} Hz, which is too low to show a bearing's "
            f"impacts. Record acceleration at a sample rate of {max(2.56 * needed, 12_000):,.0f} "
            "Hz or more, with no low-pass filter."
        )
    return None


def _top_hz(summary: Summary) -> float:
    """Where the signal ends: at half the sample rate, or where a filter has left only rounding."""
    density = summary.noise / np.diff(summary.edges)
    usual = np.median(density[:, summary.frequencies < RINGING_HZ / 2], axis=1, keepdims=True)
    live = np.flatnonzero((density > FILTERED * usual).any(axis=0))
    return float(summary.edges[live[-1] + 1]) if len(live) else 0


FILTERED = 1e-5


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
