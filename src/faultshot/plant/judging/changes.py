"""The finding `change`: a spectrum that has risen, or taken another shape, since the baseline."""

from collections.abc import Sequence

from faultshot.analysis.summary import Summary
from faultshot.analysis.zones import BAND, Overall
from faultshot.findings import SEVERITIES, Evidence, Finding, Severity
from faultshot.plant.judging.baseline import MOST_LIMIT
from faultshot.plant.judging.comparison import Comparison
from faultshot.plant.judging.features import BAND_EDGES, BANDS
from faultshot.plant.judging.limits import Limits, severity_by
from faultshot.plant.judging.strikes import MANY_LINES_RISE

ALERT_RISE, DANGER_RISE = 14.0, 20.0
"""In dB: five times the baseline, and ten times."""
STEP = 4.0
"""The least dB from the limit of one severity to that of the next."""
HYSTERESIS = 0.8
"""A severity that was reached holds until the change is under this share of its limit."""
SERIOUS = 1.3
"""A change that lasts is an `alert` from this many times its limit."""
SIGNIFICANT_VELOCITY = 0.25
"""ISO 20816-1 calls a change significant from this share of the velocity at which zone B ends."""
SHAFT_HZ = 250
"""Bands under this frequency are the shaft's, and their size is judged as a velocity."""
_ACTIONS = {
    "watch": "Find the cause, and measure again soon.",
    "alert": "Find the cause, and repair it at the next chance.",
    "danger": "Look at the machine now.",
}
_OR_NORMAL = "If this is a new normal, such as another load, confirm the reading as healthy."


def rise_limits(seen: Comparison | None, limits: Limits) -> dict[str, float]:
    """The rise in dB from which each severity starts in a single reading."""
    watch = seen.limit if seen else MOST_LIMIT
    usual = {"watch": watch, "alert": max(ALERT_RISE, watch + STEP), "danger": DANGER_RISE}
    if seen and not seen.same_speed:
        usual |= {"alert": watch + STEP, "danger": watch + 3 * STEP}
    own = limits.values.get("rise", {})
    # The limits that a user did not set keep their order with the others.
    for name, value in own.items():
        for other in usual.keys() - own.keys():
            higher = list(usual).index(other) > list(usual).index(name)
            usual[other] = max(usual[other], value + STEP) if higher else min(usual[other], value)
    return usual | dict(own)


def find_change(
    summary: Summary,
    seen: Comparison,
    overall: Overall,
    limits: Limits,
    *,
    before: Sequence[Severity],
    lines: Evidence | None,
) -> Finding | None:
    """`before` has the severity of each recent reading that showed a change too, and `lines`
    are the `risen_lines`.
    """
    steps, own = rise_limits(seen, limits), limits.values.get("rise", {})
    excess, shape = seen.excess * seen.limit / steps["watch"], seen.shape or 0
    strikes = lines.values["rise"] / MANY_LINES_RISE if lines else 0
    if "watch" in own:
        shape = strikes = 0  # A user who says which rise matters is not told of less.
    score = max(excess, shape, strikes)
    reached = SEVERITIES[: SEVERITIES.index(before[-1]) + 1] if before else ()
    ease: dict[str, float] = {name: HYSTERESIS if name in reached else 1 for name in SEVERITIES}
    severity = severity_by(seen.rise, {name: ease[name] * step for name, step in steps.items()})
    if severity in ("ok", "watch") and score < ease["watch"]:
        return None
    lasting = len(before) >= 2
    if severity in ("ok", "watch"):
        serious = lasting and score >= ease["alert"] * SERIOUS and "alert" not in own
        severity = "alert" if serious else "watch"
    if not own and max(shape, strikes) < 1 and _is_slight(summary, seen, overall):
        severity = "watch"
    if excess >= min(1, score):
        text, fact = _rise(summary, seen, steps["watch"])
    elif lines and strikes >= min(1, score):
        text, fact = "There are regular impacts that the baseline does not have.", lines
    else:
        text = "The spectrum has changed its shape since the baseline, as it does with a worn gear."
        values = {"shape": round(shape, 2), "baseline_readings": len(seen.baseline)}
        fact = Evidence(
            "shape",
            f"The fine detail of the spectrum is {shape:.1f} times its limit away from the nearest "
            f"of the {len(seen.baseline)} readings of the baseline.",
            values,
        )
    if not lasting:
        text += " More readings will tell whether it lasts."
    action = f"{_ACTIONS[severity]} {_OR_NORMAL}"
    return Finding("change", lasting, severity, "machine", text, action, max(score, 1), (fact,))


def _rise(summary: Summary, seen: Comparison, limit: float) -> tuple[str, Evidence]:
    (low, high), rise = seen.hz, float(seen.rises[seen.channel, seen.band])
    channel = f" on channel {summary.channels[seen.channel]}" * (len(summary.channels) > 1)
    whose = (
        "its baseline" if seen.same_speed else "the baseline of other readings leads one to expect"
    )
    text = (
        f"The vibration from {low:,.0f} to {high:,.0f} Hz{channel} is {10 ** (rise / 20):.1f} "
        f"times {'' if seen.same_speed else 'what '}{whose}."
    )
    values = {
        "rise": round(rise, 1),
        "limit": round(limit, 1),
        "band": [round(low, 1), round(high, 1)],
        "channel": seen.channel + 1,
        "spectrum": "velocity"
        if high <= BAND[1] and summary.motions[seen.channel]
        else "acceleration",
        "baseline_readings": len(seen.baseline),
    }
    fact = (
        f"From {low:,.0f} to {high:,.0f} Hz{channel} it is {rise:.1f} dB over the baseline. The "
        f"limit is {limit:.1f} dB."
    )
    return text, Evidence("rise", fact, values)


def _is_slight(summary: Summary, seen: Comparison, overall: Overall) -> bool:
    """Whether only the shaft's bands have risen, and the velocity is still too small to matter."""
    higher = seen.rises[:, :BANDS][:, BAND_EDGES[1:] > SHAFT_HZ]
    if (higher > seen.limit).any() or not all(summary.motions) or overall.zones.outside:
        return False
    return bool(overall.velocities.max() < SIGNIFICANT_VELOCITY * overall.zones.limits[1])
