"""The detector of a motor's electrical faults: a tone at twice the line frequency.

The magnetic pull peaks twice in each cycle of the current. An uneven air gap, a damaged stator or
unequal phases make that pull shake the motor.
"""

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.findings import Detection
from faultshot.physics.tones import MAINS_DRIFT, explain_tones, twice_line_frequencies

HUM = 0.5
"""Beside a line at the supply's own frequency with this share of its height, it may be hum."""


def detect(summary: Summary) -> Detection:
    """A strong tone at twice the line frequency that is no harmonic of the shaft."""
    explained = explain_tones(summary)
    if not (worst := explained.worst(explained.of("motor"))):
        return Detection()
    hz = float(worst.hz[worst.sizes.argmax()])
    tones = summary.tones[summary.tones.row == worst.channel]
    supply, twice = tones.height @ tones.at(np.array([hz / 2, hz]), within=0)
    doubt = None
    if (
        not worst.orders.any()
        or supply > HUM * twice
        or all(abs(hz / own - 1) > MAINS_DRIFT for own in twice_line_frequencies(summary))
    ):
        doubt = "If it vanishes as soon as the power is cut, it is the motor's."
        doubt += " If it stays while the machine stands, it is hum in the sensor's cable."
    return explained.report(
        worst,
        "electrical",
        component="motor",
        seen=f"A tone stands at {hz:.1f} Hz, twice the line frequency",
        claim="The motor's magnetic pull {is} uneven.",
        doubt=doubt,
        action="Check the motor for a soft foot, an uneven air gap, and unequal phase currents.",
    )
