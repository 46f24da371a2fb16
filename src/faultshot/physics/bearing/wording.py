"""What an analyst would write about a bearing: each finding, its evidence and its action."""

from dataclasses import replace

import numpy as np

from faultshot.analysis.families import Family, describe_family
from faultshot.analysis.summary import Summary
from faultshot.findings import (
    PARTS,
    SURE,
    SUSPECT,
    Evidence,
    Finding,
    listing,
)
from faultshot.machine.description import Bearing
from faultshot.physics.bearing.bursts import IRREGULAR_DEPTH, Bursts
from faultshot.physics.bearing.lines import FAULT_DEPTH, SUSPECT_DEPTH
from faultshot.physics.bearing.naming import Doubt, Strikes
from faultshot.physics.bearing.wear import WORN_VELOCITY, LateStage

TURNS_TO_CONFIRM = 5
"""With fewer turns, a line is too wide to be told from the shaft's harmonics."""
_REPLACE = "Plan to replace the bearing. Measure at least weekly until then."
_MEASURE_AGAIN = "Measure again within two weeks, close to the bearing."
_SYMBOLS = {"outer": "BPFO", "inner": "BPFI", "ball": "BSF or twice that", "cage": "FTF"}
_DOUBTS: dict[Doubt, str] = {
    "shallow": "The lines are shallow, as an early fault's are. If they grow, that settles it.",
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


def _name_of(bearing: Bearing | None) -> str:
    return (bearing and bearing.name) or "bearing"


def lines_finding(summary: Summary, strikes: Strikes) -> Finding:
    """The finding for a family of envelope lines."""
    family, fault, speed = strikes.family, strikes.fault, summary.speed
    doubt = strikes.doubt and _DOUBTS[strikes.doubt]
    if not doubt and speed and summary.seconds * speed.hz < TURNS_TO_CONFIRM:
        doubt = "The recording holds too few turns to be sure. A longer one will settle it."
    component = _name_of(strikes.bearing)
    rate = (
        f"{family.hz / speed.hz:.2f} times a turn"
        if speed and not speed.in_doubt
        else f"{family.hz:.1f} times a second"
    )
    verb = "may be" if doubt else "are" if fault == "ball" else "is"
    remark, values = "", dict[str, object]()
    if strikes.expected and speed:
        text = f"The {PARTS[fault]} of the {component} {verb} damaged."
        miss = family.hz / speed.hz / strikes.expected - 1
        remark = f"That is {miss:+.1%} from the order of the {PARTS[fault]} ({_SYMBOLS[fault]})."
        if strikes.bearing and strikes.bearing.estimated:
            remark += " That order is estimated from the bearing's size."
        if strikes.sidebands >= 2:
            remark += f" It has sidebands at the {'cage' if fault == 'ball' else 'shaft'}'s speed."
        values = {"expected_order": strikes.expected, "sidebands": strikes.sidebands}
        values["sideband_spacing"] = strikes.spacing and round(strikes.spacing / speed.hz, 4)
    else:
        advice = "" if doubt else _why_unnamed(summary, strikes)
        text = f"A bearing {verb} damaged: something strikes {rate}. {advice}"
    finding = Finding(
        fault,
        not doubt,
        "watch" if doubt else "alert",
        component,
        f"{text.strip()} {doubt or ''}".strip(),
        _MEASURE_AGAIN if doubt else _REPLACE,
        family.depth / SUSPECT_DEPTH,
    )
    values |= {"fault": fault, "strength": round(strength_of(finding), 2)}
    return replace(finding, evidence=(describe_family(summary, family, remark, **values),))


def bursts_finding(summary: Summary, bursts: Bursts) -> Finding:
    """Impacts that make no line: a ball's bursts, or knocks with no rhythm at all."""
    bands, component = summary.bands, _name_of(bursts.bearing)
    band = [round(float(edge[bursts.row])) for edge in (bands.low, bands.high)]
    values = {
        "band": band,
        "channel": int(bands.channel[bursts.row]) + 1,
        "spectrum": "envelope",
        "whitened": True,
        "depth": round(bursts.depth, 3),
    }
    seen = f"Impacts in {band[0]:,} to {band[1]:,} Hz"
    if not (bursts.bearing and summary.speed):
        text = (
            "There are impacts with no steady rhythm. A damaged ball or dirt in a bearing makes "
            "them, and so do cavitation and knocks on the sensor. Another reading will tell."
        )
        fact = Evidence("impacts", f"{seen} are {bursts.depth:.0%} deep, and make no line.", values)
        return Finding(
            "bearing",
            False,
            "watch",
            component,
            text,
            _MEASURE_AGAIN,
            bursts.depth / IRREGULAR_DEPTH,
            (fact,),
        )
    order = bursts.hz / summary.speed.hz
    fact = Evidence(
        "bursts",
        f"{seen} come in bursts, {1000 / bursts.hz:.1f} ms apart within each ({order:.2f} orders, "
        "the interval of a ball). In the envelope spectrum they make a hump, not a line.",
        values
        | {
            "fault": "ball",
            "order": round(order, 3),
            "frequency": round(bursts.hz, 1),
            "frequencies": [round(bursts.hz, 1)],
            "expected_order": bursts.expected,
            "significance": round(bursts.significance, 1),
        },
    )
    score = bursts.depth / SUSPECT_DEPTH
    if bursts.confirmed:
        text = f"The balls of the {component} are damaged."
        return Finding("ball", True, "alert", component, text, _REPLACE, score, (fact,))
    text = f"The balls of the {component} may be damaged. A longer recording will settle it."
    return Finding("ball", False, "watch", component, text, _MEASURE_AGAIN, score, (fact,))


def with_late_stage(summary: Summary, findings: list[Finding], late: LateStage) -> list[Finding]:
    """`findings`, with a bearing whose harmonics stand in the velocity spectrum."""
    assert summary.speed
    order, component = late.hz / summary.speed.hz, _name_of(late.bearing)
    fact = Evidence(
        "late stage",
        f"Harmonics {listing([str(k) for k in late.harmonics])} of {late.hz:.1f} Hz ({order:.3f} "
        f"orders) stand in the velocity spectrum, with {late.velocity:.2g} mm/s RMS together.",
        {
            "fault": late.fault,
            "order": round(order, 4),
            "velocity_rms": round(late.velocity, 3),
            "frequencies": [round(k * late.hz, 2) for k in late.harmonics],
            "spectrum": "velocity",
            "channel": late.channel + 1,
        },
    )
    same = [
        f
        for f in findings
        if f.confirmed and abs(f.evidence[0].values["frequency"] / late.hz - 1) < 0.01
    ]
    score = late.velocity / WORN_VELOCITY
    if not (same or late.bearing):
        text = (
            f"A bearing may be badly worn: the machine shakes {order:.2f} times a turn. Another "
            "shaft may turn at that rate too. Set `bearing` or `teeth` to settle it."
        )
        action = "Look at the bearings within days."
        return [
            *findings,
            Finding("bearing", False, "alert", component, text, action, score, (fact,)),
        ]
    part = f"The {PARTS[late.fault]} of the {component}" if late.bearing else "A bearing"
    text = f"{part} is badly damaged: the bearing is in the last stage of its life."
    action = "Stop the machine as soon as you can, and replace the bearing."
    evidence = (*(item for finding in same for item in finding.evidence), fact)
    worn = Finding(late.fault, True, "danger", component, text, action, max(score, 2), evidence)
    return [worn, *(finding for finding in findings if finding.confirmed and finding not in same)]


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
        return "That fits no part of the stated bearing. Check `bearing`, `rpm` and other bearings."
    return "Set `bearing` to name the part."


def strength_of(finding: Finding) -> float:
    """From 0 to 1, how surely a part's lines show. It is `SURE` or more only once confirmed."""
    depth = finding.score * SUSPECT_DEPTH
    if finding.confirmed:
        return float(np.interp(depth, (FAULT_DEPTH, 1.5 * FAULT_DEPTH), (SURE, 1)))
    return float(np.interp(depth, (SUSPECT_DEPTH, FAULT_DEPTH), (0.5, 0.6)))


def faint_strength(family: Family) -> float:
    """The same for lines that are no finding. A model asks whether they have grown."""
    # Lines this faint seldom show in a second band, but a row of harmonics is no beat.
    depth = max(family.depth, family.height / 3 * (len(family.harmonics) > 2))
    return float(np.interp(depth, (0.02, 0.06, SUSPECT_DEPTH), (0, SUSPECT + 0.05, 0.5)))
