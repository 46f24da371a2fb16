"""Words for what a point's past and its neighbours show."""

from datetime import datetime

from faultshot.findings import listing
from faultshot.grading import Cause
from faultshot.indications import Basis, Doubt
from faultshot.plurals import counted
from faultshot.recordings.dates import DAY
from faultshot.wording.phrases import (
    Actions,
    Claims,
    Doubts,
    Facts,
    Values,
    band_of,
    duration,
    joined,
    on_channel,
)
from faultshot.wording.shafts import shaking_claim


def _rise(values: Values) -> str:
    usual = "its baseline" if values["same_speed"] else "what other readings lead one to expect"
    return (
        f"The vibration from {band_of(values)}{on_channel(values)} is "
        f"{10 ** (values['rise'] / 20):.1f} times {usual}."
    )


def _growth(values: Values) -> str:
    line = {
        "harmonic": f"The shaft's {values['harmonic']}x line",
        "half": "The level of the shaft's half orders",
        "mesh": "The tone of the mesh",
        "sidebands": "The level of the mesh's sidebands",
        "blades": "The tone at which the vanes or blades pass",
        "belt": "The tone of the belt",
    }[values["line"]]
    return f"{line}{on_channel(values)} is {10 ** (values['rise'] / 20):.1f} times its baseline."


def _has_grown(cause: Cause) -> str:
    return f"{shaking_claim(cause)} {_growth(cause.lead.facts[0].values)}"


def _risen_lines(values: Values) -> str:
    rates = listing([f"{hz:.1f}" for hz in values["frequencies"]])
    return (
        f"The envelope's lines at {rates} Hz are {values['rise']:.0f} dB or more over the baseline."
    )


def _baseline(values: Values) -> str:
    if values["settled"]:
        return f"It was compared with a baseline of {counted(values['readings'], 'reading')}."
    if values["faulty"]:
        return (
            "The point has had a fault since its first reading at this speed, so it has no normal."
        )
    count, needed = values["readings"], values["needed"]
    return f"The baseline for this speed has {count} of the {needed} readings that it needs."


def _usual(values: Values) -> str:
    why = {
        "accepted": "a reading that was confirmed as healthy has them too",
        "always": "they are faint, and the point has had them from its first readings",
        "passing": "nothing has risen over the baseline, and they do not keep showing",
    }
    return f"There are signs of '{values['fault']}', but {why[values['why']]}."


def _history(values: Values) -> str:
    count, growth, since = values["readings"], values["decibels_per_day"], values["since"]
    when = since[:16].replace("T", " ") if values["days"] < 2 else since[:10]
    sentences = [f"It has shown in {count:,} readings since {when}." if count > 1 else None]
    if growth:
        verb = "doubles" if growth > 0 else "halves"
        sentences.append(f"Its level {verb} in about {duration(6.02 / abs(growth) * DAY)}.")
    elif values["has_trend"]:
        sentences.append("Its level has no clear trend.")
    if values["missing"]:
        sentences.append("The last reading did not show it.")
    if values["missing"] and values["permanent"]:
        sentences.append("A damaged race does not heal, so record the repair once it is done.")
    return joined(*sentences) or "It is new."


def forecast_sentence(earliest: datetime, latest: datetime, now: datetime) -> str:
    form = "%Y-%m-%d %H:%M" if (latest - earliest).days < 3 else "%Y-%m-%d"
    span = f"between {earliest:{form}} and {latest:{form}}"
    if latest < now:
        return f"Danger was expected {span}. That time has passed, so take a reading now."
    if earliest < now:
        return f"At this rate, danger comes {span}. That time has begun."
    return f"At this rate, danger comes {span}."


def _place(values: Values) -> str:
    if values["strongest_at"]:
        return "It is strongest at '{other}', where it is {ratio:.1f} times as high.".format_map(
            values
        )
    if values["strongest_here"]:
        return "Of the machine's points, it is strongest at this one."
    return f"It is about as strong at '{values['other']}'."


def _action(cause: Cause) -> str:
    if cause.lead.basis in (Basis.LOUDER, Basis.UNLIKE_HEALTHY):
        return "Find the cause, and measure again soon. Then enrol it under the right label."
    first = {
        "watch": "Find the cause, and measure again soon.",
        "alert": "Find the cause, and repair it at the next chance.",
        "danger": "Look at the machine now.",
    }[cause.severity]
    return f"{first} If this is a new normal, such as another load, confirm the reading as healthy."


def _has_risen(cause: Cause) -> str:
    return _rise(cause.lead.facts[0].values)


FACTS: Facts = {
    "rise": _rise,
    "growth": _growth,
    "shape": "The fine detail of the spectrum is {shape:.1f} times its limit away from the nearest "
    "of the {baseline_readings} readings of the baseline.",
    "risen lines": _risen_lines,
    "line rise": "These lines are {rise:.0f} dB higher than in the baseline's first readings.",
    "baseline": _baseline,
    "usual": _usual,
    "history": _history,
    "place": _place,
    "repaired": "It was there before the repair, which has not removed it.",
    "no normal": "The point is in alarm, and this reading could not have shown the cause. Record a "
    "repair, or confirm a reading as healthy.",
}
DOUBTS: Doubts = {
    Doubt.NEIGHBOUR: "The fault is probably at another point, and is only heard here.",
    Doubt.NOT_RISEN: "Nothing has risen over the baseline, so the next reading will settle it.",
    Doubt.OTHER_SENSOR: "A resonance has gone, as with another sensor or another mounting.",
    Doubt.NOT_LASTING: "More readings will tell whether it lasts.",
}
CLAIMS: Claims = {
    Basis.LOW_RISE: _has_risen,
    Basis.HIGH_RISE: _has_risen,
    Basis.SLIGHT_RISE: _has_risen,
    Basis.GROWTH: _has_grown,
    Basis.SHAPE: lambda _: (
        "The spectrum has changed its shape since the baseline, as it does with a worn gear."
    ),
    Basis.RISEN_LINES: lambda _: "There are regular impacts that the baseline does not have.",
}
ACTIONS: Actions = {"change": _action}
