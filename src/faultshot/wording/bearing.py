"""Words for the faults of rolling bearings."""

from faultshot.findings import PARTS, listing
from faultshot.grading import Cause
from faultshot.indications import BEARING_FAULTS, Basis, Doubt
from faultshot.wording.phrases import (
    Actions,
    Claims,
    Doubts,
    Facts,
    Values,
    band_of,
    is_or_may_be,
    joined,
)

_SYMBOLS = {"outer": "BPFO", "inner": "BPFI", "ball": "BSF or twice that", "cage": "FTF"}
_WHY_UNNAMED = {
    "rival speed": "The vibration suggests {rival:.0f} rpm, so check `rpm` to name the part.",
    "estimated speed": "Set `rpm` to name the part.",
    "other sidebands": "Its sidebands show another speed than the stated one, so check `rpm`.",
    "no fit": "That fits no part of the stated bearing. Check `bearing`, `rpm` and other bearings.",
    "no bearing": "Set `bearing` to name the part.",
}
_TERMS = {
    "depth": ("the lines are deep", "the lines are shallow"),
    "clarity": ("they stand clear of the noise", "they hardly stand out of the noise"),
    "lead": ("they top unrelated lines", "unrelated lines top them"),
    "noise": ("noise makes them look shallower than they are", ""),
    "ringing": ("", "they are weak where the machine rings"),
    "level": ("they are high in g", "they are low in g"),
    "fit": ("they lie at the order of a part", "they miss the orders of the stated bearing"),
    "past": ("they have risen over the baseline", ""),
    "odd rate": ("", "few bearings strike at that rate"),
    "motor": ("", "a motor pulses near that rate"),
    "mains": ("", "the mains has that rate"),
    "beats": ("", "tones that beat may make them"),
    "comb": ("", "they may be harmonics of something slower"),
    "other shaft": ("", "a slower line has that harmonic"),
    "pounding": ("", "the shaft pounds too"),
    "slow sensor": ("", "the sample rate is low"),
    "no speed": ("", "the speed is not known"),
}
"""What each term of the score says when it is for damage, and when it is against."""


def _line(values: Values) -> str:
    numbers, order = [str(number) for number in values["harmonics"]], values["order"]
    text = (
        f"{'Harmonics' if len(numbers) > 1 else 'Harmonic'} {listing(numbers)} of "
        f"{values['frequency']:.1f} Hz{f' ({order:.3f} orders)' if order else ''} in the envelope "
        f"of {band_of(values)}: {values['prominence']:.0f} dB above the noise, with a depth of "
        f"{values['depth']:.0%}."
    )
    if expected := values.get("expected_order"):
        fault, miss = values["fault"], order / expected - 1
        text += f" That is {miss:+.1%} from the order of the {PARTS[fault]} ({_SYMBOLS[fault]})."
        if values["estimated"]:
            text += " That order is estimated from the bearing's size."
        if values["sidebands"] >= 2:
            text += f" It has sidebands at the {'cage' if fault == 'ball' else 'shaft'}'s speed."
    return text


def _score(values: Values) -> str:
    terms = {name: value for name, value in values["terms"].items() if name in _TERMS}
    ranked = sorted(terms, key=lambda name: -abs(terms[name]))
    text = f"The probability of damage is {min(values['probability'], 0.99):.0%}."
    for side, sign in (("For", 1), ("Against", -1)):
        words = [
            f"{_TERMS[n][sign < 0]} ({terms[n]:+.1f})" for n in ranked if sign * terms[n] >= 0.3
        ]
        if words:
            text += f" {side} it: {listing(words)}."
    return text


def _something_strikes(values: Values) -> str:
    order = values["order"]
    rate = f"{order:.2f} times a turn" if order else f"{values['frequency']:.1f} times a second"
    return f"Something strikes {rate}."


def _no_lines(values: Values) -> str:
    parts = listing([PARTS[fault] for fault in values["faults"]])
    text = f"No band's envelope shows a deep family of lines at the orders of the {parts}."
    if values["faint"]:
        text += (
            f" Faint ones show at that of the {listing([PARTS[f] for f in values['faint']])}, as "
            "they do on many healthy bearings. Only a trend tells whether they grow."
        )
    return text


def _impacts(values: Values) -> str:
    return f"Impacts in {band_of(values)} have a depth of {values['depth']:.0%}, and make no line."


def _bursts(values: Values) -> str:
    return (
        f"Impacts in {band_of(values)} come in bursts, {1000 / values['frequency']:.1f} ms apart "
        f"within each ({values['order']:.2f} orders, the interval of a ball). In the envelope "
        "spectrum they make a hump, not a line."
    )


def _late_stage(values: Values) -> str:
    return (
        f"Harmonics {listing([str(k) for k in values['harmonics']])} of {values['frequency']:.1f} "
        f"Hz ({values['order']:.3f} orders) stand in the velocity spectrum, with "
        f"{values['velocity_rms']:.2g} mm/s RMS together."
    )


def _part_is(cause: Cause, state: str) -> str:
    verb = is_or_may_be(cause, "are" if cause.fault == "ball" else "is")
    if cause.fault in PARTS:
        return f"The {PARTS[cause.fault]} of the {cause.lead.component} {verb} {state}"
    return f"A bearing {verb} {state}"


def _strikes(cause: Cause) -> str:
    lead, text = cause.lead, _part_is(cause, "damaged")
    if lead.fault in PARTS:
        return f"{text}."
    rate = f"{lead.order:.2f} times a turn" if lead.order else f"{lead.hz:.1f} times a second"
    values = lead.facts[0].values if lead.sure and lead.facts else {}
    advice = _WHY_UNNAMED.get(values.get("unnamed", ""), "").format_map(values)
    return joined(f"{text}: something strikes {rate}.", advice)


def _irregular(cause: Cause) -> str:
    if cause.fault == "ball":
        return _strikes(cause)
    return (
        "There are impacts with no steady rhythm. Cavitation, debris and loose parts make them, "
        "and so does a damaged ball."
    )


def _worn(cause: Cause) -> str:
    if cause.lead.sure:
        return f"{_part_is(cause, 'badly damaged')}: the bearing is in the last stage of its life."
    return f"A bearing may be badly worn: the machine shakes {cause.lead.order:.2f} times a turn."


def _action(cause: Cause) -> str:
    if cause.severity == "danger":
        return "Stop the machine as soon as you can, and replace the bearing."
    if cause.confirmed:
        return "Plan to replace the bearing. Measure at least weekly until then."
    if cause.severity == "alert":
        return "Look at the bearings within days."
    return "Measure again within two weeks, close to the bearing."


FACTS: Facts = {
    "line": _line,
    "no lines": _no_lines,
    "score": _score,
    "plain lines": lambda values: (
        f"{_something_strikes(values)} That is too little for a finding, "
        "and too much to clear the bearing. Measure again within a month, closer to the bearing."
    ),
    "whole order": lambda values: (
        f"{_something_strikes(values)} Vanes, lobes, gears or a coupling "
        "do that, but so may a race. Set `bearing`, `blades` or `teeth` to settle it."
    ),
    "slow strikes": lambda values: (
        f"{_something_strikes(values)} A slow gear, a belt or the "
        "process does that, but so may a cage. Set `bearing`, `teeth` or `belt` to settle it."
    ),
    "other strikes": lambda values: (
        f"{_something_strikes(values)} That is hardly a bearing, but it "
        "may hide one. Describe the gears and other shafts, or measure closer to the bearing."
    ),
    "buried": "Broadband noise covers the machine's resonances, so a damaged bearing may not show. "
    "Record for longer, closer to the bearing, or at a quieter moment.",
    "impacts": _impacts,
    "faint impacts": lambda values: (
        f"There are faint impacts in {band_of(values)}. That is too little for a finding, but a "
        "damaged ball may make them. Measure again within a month."
    ),
    "bursts": _bursts,
    "late stage": _late_stage,
    "strike level": "The lines are {level:.2g} g high.",
    "displacement": "A displacement cannot show the impacts of a rolling bearing. Record "
    "acceleration to clear one.",
    "too few turns": "The recording is too short to clear a bearing: it holds too few turns of the "
    "shaft. Record at least {seconds} s.",
    "too narrow": "The signal ends at {hz:,.0f} Hz, which is too low to show a bearing's impacts. "
    "Record acceleration at a sample rate of {sample_rate:,.0f} Hz or more, with no low-pass "
    "filter.",
}
DOUBTS: Doubts = {
    Doubt.SHALLOW: "The lines are shallow, as an early fault's are. If they grow, that settles it.",
    Doubt.SIDE_EFFECT: "Another fault may make these lines too. The next readings will settle it.",
    Doubt.SINGLE_LINE: "Only one line shows, and impacts make several. A recording closer to the "
    "bearing will settle it.",
    Doubt.UNCLEAR: "The lines hardly stand out of the noise and of other lines. A longer "
    "recording, closer to the bearing, will settle it.",
    Doubt.SLOW_SENSOR: "A recording at a higher sample rate will settle it.",
    Doubt.ON_SHAFT: "The lines fall on harmonics of the shaft, which vanes, lobes or a coupling "
    "also make. A reading under another load will settle it.",
    Doubt.MOTOR_PULSES: "A motor or its drive also pulses at this rate. If the lines vanish as "
    "soon as the power is cut, they are electrical.",
    Doubt.SLOW: "A gear, a belt or a rub also strikes this slowly. Set `teeth` or `belt` if the "
    "machine has one, or look at the grease for debris.",
    Doubt.FOREIGN: "No usual bearing of this shaft strikes at that rate. Look at the other shafts, "
    "and set `teeth` if there are gears.",
    Doubt.NO_SPEED: "The shaft or a gear may strike at this rate too. Set `rpm` to settle it.",
    Doubt.FEW_BURSTS: "A longer recording will settle it.",
    Doubt.OTHER_SHAFT: "Another shaft may turn at that rate too. Set `bearing` or `teeth` to "
    "settle it.",
}
CLAIMS: Claims = {
    Basis.STRIKES: _strikes,
    Basis.STRIKE_LEVEL: _strikes,
    Basis.BURSTS: _irregular,
    Basis.LATE_STAGE: _worn,
}
ACTIONS: Actions = {
    "impacts": "Listen to the machine. Look at the suction, the guards and the grease.",
    **dict.fromkeys(BEARING_FAULTS, _action),
}
