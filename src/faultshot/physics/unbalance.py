"""The detector of unbalance: a shaft whose own tone outweighs all of its harmonics."""

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.findings import Detection
from faultshot.machine.gears import shaft_speeds
from faultshot.physics.tones import ExplainedTones, Tones, counted_speed, explain_tones


def detect(summary: Summary) -> Detection:
    """Unbalance of the measured shaft, or of another shaft of its gear train."""
    explained = explain_tones(summary)
    if not counted_speed(summary):
        way = "Record more turns." if summary.speed else "Set `rpm`."
        missing = (f"Unbalance and other faults of the shaft were not checked. {way}",)
        return Detection(not_checked=missing if any(summary.motions) else ())
    alone = [
        tones[tones.orders < 1.5]
        for tones in explained.of("shaft")
        if tones.harmonics()[0] > np.linalg.norm(tones.harmonics()[1:])
    ]
    shafts = {"shaft": alone}
    for number, order in enumerate(shaft_speeds(summary.description.teeth)[1:], 2):
        each = explained.of("other shaft")
        shafts[f"shaft {number}"] = [own[np.abs(own.orders / order - 1) < 0.1] for own in each]
    worst = {name: explained.worst(each) for name, each in shafts.items()}
    return Detection.joined([_report(explained, own, name) for name, own in worst.items() if own])


def _report(explained: ExplainedTones, tones: Tones, shaft: str) -> Detection:
    name = "the shaft" if shaft == "shaft" else shaft
    return explained.report(
        tones,
        "unbalance",
        component=shaft,
        seen=f"The 1x line of {name} dominates",
        claim=f"The rotor on {name} {{is}} out of balance.",
        doubt="A bent shaft or a resonance looks the same. Phase readings will settle it.",
        action="Look for dirt, wear or lost parts on the rotor, and balance it.",
    )
