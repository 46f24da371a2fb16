"""What an analyst would write about the lines and bursts in an envelope spectrum."""

import math

from faultshot.analysis.envelope import Envelopes
from faultshot.findings import PARTS, SURE, Evidence, listing
from faultshot.machine.orders import FaultOrders
from faultshot.physics.attribution import FaultLines
from faultshot.physics.bursts import Bursts

_SYMBOLS = {"outer": "BPFO", "inner": "BPFI", "ball": "2 x BSF", "cage": "FTF"}
DOUBTS = {
    "shaft": "they fall on harmonics of the shaft, which blades, lobes or a coupling also make",
    "mains": "they fall on a multiple of the mains frequency, which a motor also makes",
    "speed": "the stated speed could not be confirmed, and at another speed they fit another "
    "source. Supply a tachometer or a measured rpm",
    "beat": "they may be two tones that beat, not impacts",
    "unmodulated": "they lack the sidebands of a defect that turns through the load, and a motor "
    "drive can make such lines",
}


def describe_lines(
    sign: FaultLines, envelopes: Envelopes, *, orders: FaultOrders, shaft_hz: float
) -> Evidence:
    """Evidence of kind `line`."""
    expected = orders.strikes[sign.fault]
    decibels = 20 * math.log10(sign.family.prominence)
    numbers = [str(k) for k in sign.family.harmonics]
    text = (
        f"{'Harmonics' if len(numbers) > 1 else 'Harmonic'} {listing(numbers)} of "
        f"{sign.order:.3f} orders ({sign.order * shaft_hz:.1f} Hz, "
        f"{sign.order / expected - 1:+.1%} from {_SYMBOLS[sign.fault]}, the order of the "
        f"{PARTS[sign.fault]}) in the envelope of {_band(envelopes, sign.row)}: "
        f"{sign.depth:.0%} deep and {decibels:.0f} dB above the noise"
    )
    if sign.sidebands >= 2:
        text += f", with sidebands at the {'cage' if sign.fault == 'ball' else 'shaft'}'s speed"
    if sign.doubt:
        text += f". But {DOUBTS[sign.doubt]}"
    elif sign.strength < SURE:
        text += ". That is too little to name a fault"
    return Evidence(
        "line",
        f"{text}.",
        {
            **_common(sign, envelopes, expected=expected, shaft_hz=shaft_hz),
            "harmonics": list(sign.family.harmonics),
            "sidebands": sign.sidebands,
            "sideband_spacing": round(sign.spacing, 4) if sign.spacing else None,
            "prominence": round(decibels, 1),
        },
    )


def describe_bursts(
    bursts: Bursts, envelopes: Envelopes, *, orders: FaultOrders, shaft_hz: float
) -> Evidence:
    """Evidence of kind `bursts`."""
    expected = orders.strikes[bursts.fault]
    hz = bursts.order * shaft_hz
    text = (
        f"Impacts in {_band(envelopes, bursts.row)} come in bursts, {1000 / hz:.1f} ms apart "
        f"within each ({bursts.order:.2f} orders, {bursts.order / expected - 1:+.1%} from "
        f"{_SYMBOLS[bursts.fault]}, the order of the {PARTS[bursts.fault]}). In the envelope "
        "spectrum they make a hump, not a line."
    )
    values = _common(bursts, envelopes, expected=expected, shaft_hz=shaft_hz)
    return Evidence("bursts", text, {**values, "significance": round(bursts.significance, 1)})


def _band(envelopes: Envelopes, row: int) -> str:
    low, high = envelopes.bands[row]
    return f"{low:,.0f} to {high:,.0f} Hz"


def _common(
    sign: FaultLines | Bursts, envelopes: Envelopes, *, expected: float, shaft_hz: float
) -> dict[str, object]:
    return {
        "fault": sign.fault,
        "order": round(sign.order, 4),
        "expected_order": expected,
        "frequency": round(sign.order * shaft_hz, 2),
        "depth": round(sign.depth, 3),
        "strength": round(sign.strength, 2),
        "band": [round(float(hz)) for hz in envelopes.bands[sign.row]],
        "channel": int(envelopes.channels[sign.row]) + 1,
    }
