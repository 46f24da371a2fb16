"""The detector of the overall level: a machine in zone C or D of ISO 20816-3."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.analysis.zones import FEWEST_PERIODS, Overall, velocity_weights
from faultshot.findings import SEVERITIES, Detection, Evidence, Finding, Severity, listing
from faultshot.physics.tones import MAIN_SHARE, Tones, explain_tones, on_channel, speed_doubt, when
from faultshot.signals.spectra import SAMPLES_A_PERIOD

GENERAL = ("level", "lubrication")
"""The faults that say only that the vibration is high, and so yield to one that says why."""
ACTION = "Find the cause, with readings in three directions at each bearing."


def detect(summary: Summary) -> Detection:
    """The zone of the roughest channel, whatever makes it rough."""
    overall = explain_tones(summary).overall
    not_checked, (low, high) = _not_checked(summary, overall), overall.band
    if not any(summary.motions) or low >= high:
        return Detection(not_checked=not_checked)
    row = max(
        (row for row, motion in enumerate(summary.motions) if motion),
        key=lambda row: overall.velocities[row],
    )
    zones, velocity = overall.zones, float(overall.velocities[row])
    seen = (
        f"The velocity from {low:.3g} to {high:,.0f} Hz is {velocity:.{1 + (velocity < 1)}f} mm/s "
        f"RMS{on_channel(summary, row)}, which is in {zones.describe(velocity)}"
    )
    values = {"velocity_rms": velocity, "zone": zones.zone(velocity), "band": [low, high]}
    values |= {"channel": row + 1, **zones.to_json()}
    fact = Evidence("level", seen, values)
    severity = zones.severity(velocity)
    slow = _under_band(summary, overall, severity)
    if slow or severity == "ok":
        return Detection(slow, (fact,), not_checked)
    hint, frequencies, drifts = _where(summary, overall, row)
    sure = velocity > zones.rough and not zones.outside and not drifts
    marks = {"frequencies": frequencies, "spectrum": "velocity", "channel": row + 1}
    finding = Finding(
        "level",
        sure,
        severity,
        "machine",
        f"The machine {'runs' if sure else 'may run'} too rough. {seen} {hint}",
        f"{ACTION} {when(severity)}",
        velocity / zones.limits[1],
        (Evidence("peak", hint, marks),),
    )
    return Detection((finding,), (fact,), not_checked)


def _under_band(summary: Summary, overall: Overall, within: Severity) -> tuple[Finding, ...]:
    """Tones under the band that are worse than the level `within` it, as a slow fan's may be."""
    each = (own[own.hz < overall.band[0]] for own, _ in explain_tones(summary).channels)
    measured = (own for own in each if summary.motions[own.channel])
    tones, zones = max(measured, key=lambda own: own.size, default=None), overall.zones
    severity = zones.severity(tones.size if tones else 0)
    if not tones or SEVERITIES.index(severity) <= SEVERITIES.index(within):
        return ()
    hint, frequencies = _highest(summary, tones)
    text = (
        f"The machine may run too rough. Tones under {overall.band[0]:.3g} Hz reach "
        f"{tones.size:.1f} mm/s RMS{on_channel(summary, tones.channel)}. The standard's band "
        f"leaves them out, but they would be in {zones.describe(tones.size)} A slower shaft, a "
        f"belt or a machine nearby may make them. {hint}"
    )
    marks = {"frequencies": frequencies, "spectrum": "velocity", "channel": tones.channel + 1}
    action, score = f"{ACTION} {when(severity)}", tones.size / zones.limits[1]
    evidence = (Evidence("peak", hint, marks),)
    return (Finding("level", False, severity, "machine", text, action, score, evidence),)


def without_explained(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """The findings, less the general ones that a named finding of their severity stands for.

    A named finding does so if it is confirmed or rests on the same spectrum. Beside a milder one,
    a general finding stays, but is not confirmed, so that the verdict names the cause.
    """
    named = [own for own in findings if own.fault not in GENERAL]

    def stands_for(other: Finding, general: Finding) -> bool:
        as_bad = SEVERITIES.index(other.severity) >= SEVERITIES.index(general.severity)
        shared = _spectra(other) & _spectra(general)
        # Shaking says nothing of friction, but a damaged part's impacts raise both.
        return as_bad and bool(shared or (other.confirmed and "envelope" in _spectra(other)))

    return tuple(
        replace(own, confirmed=False) if named and own.fault in GENERAL else own
        for own in findings
        if own.fault not in GENERAL or not any(stands_for(other, own) for other in named)
    )


def _spectra(finding: Finding) -> set[str]:
    return {item.values["spectrum"] for item in finding.evidence if "spectrum" in item.values}


def _where(summary: Summary, overall: Overall, row: int) -> tuple[str, list[float], bool]:
    """Where the velocity lies: in words, in Hz, and whether it looks like a sensor's drift."""
    velocity, (low, high) = overall.velocities[row], overall.band
    tones = next((own for own, _ in explain_tones(summary).channels if own.channel == row), None)
    tones = tones and tones[tones.hz >= low - 1 / summary.seconds]  # The edge may cut a tone.
    if tones and tones.size**2 >= MAIN_SHARE * velocity**2:
        return *_highest(summary, tones), False
    axis = summary.frequencies
    weights = velocity_weights(summary, axis) * ((axis >= low) & (axis <= high))
    peak = float(axis[(summary.power[row] * weights[row] ** 2 / np.diff(summary.edges)).argmax()])
    if summary.band_rms(low, 1.5 * low, weights)[row] ** 2 >= MAIN_SHARE * velocity**2:
        text = (
            "Most of it is noise at the lowest frequencies, which a loose, hot or overloaded "
            "sensor also makes. Mount the sensor again and repeat the reading to settle it."
        )
        return text, [round(peak, 2)], True
    text = f"Most of it is not in tones, but is broad, and highest near {peak:.0f} Hz."
    return f"{text} Flow, a rub or a changing speed may cause that.", [round(peak, 2)], False


def _highest(summary: Summary, tones: Tones) -> tuple[str, list[float]]:
    """The highest tone, with the way to name its cause: in words, and in Hz."""
    hz, order, size = (
        float(own[tones.sizes.argmax()]) for own in (tones.hz, tones.orders, tones.sizes)
    )
    text = f"The highest tone is {size:.1f} mm/s at {hz:.1f} Hz"
    if not order:
        way = "Record more turns" if summary.speed else "Set `rpm`"
        return f"{text}. {way} to name its cause.", [round(hz, 2)]
    own = summary.description
    unset = [f"`{name}`" for name in ("blades", "belt", "teeth") if not getattr(own, name)]
    way = f"Set {listing(unset, 'or')} if the machine has them." if unset else ""
    sentences = (f"{text}, or {order:.2f} orders.", speed_doubt(summary), way)
    return " ".join(filter(None, sentences)), [round(hz, 2)]


def _not_checked(summary: Summary, overall: Overall) -> tuple[str, ...]:
    unknown = [name for name, own in zip(summary.channels, summary.motions, strict=True) if not own]
    sentences = []
    if unknown:
        some = len(unknown) < len(summary.channels)
        where = f" on channel {listing(unknown)}" if some else ""
        sentences.append(
            f"The level was not checked{where}, nor unbalance or other faults that need it. Set "
            "`unit` to an acceleration or a velocity, or `sensitivity` for a signal in volts."
        )
        if not some:
            return tuple(sentences)
    (low, high), (lowest, highest) = overall.band, overall.wanted
    if low > lowest:
        seconds = math.ceil(2 * FEWEST_PERIODS / lowest) / 2
        sentences.append(
            f"The level under {low:.3g} Hz was not checked. Record {seconds:g} s or more."
        )
    if high < highest:
        sentences.append(
            f"The level above {high:,.0f} Hz was not checked. "
            f"Record at {SAMPLES_A_PERIOD * highest:,.0f} Hz or more."
        )
    if overall.zones.outside:
        sentences.append(
            f"The limits of ISO 20816-3 are only a guide {overall.zones.outside}. "
            "Follow the trend too."
        )
    return tuple(sentences)
