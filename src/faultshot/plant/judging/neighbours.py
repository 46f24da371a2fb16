"""At which point of a machine a fault is strongest. A sound bearing hears a damaged one nearby."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.findings import PARTS, Evidence, Finding
from faultshot.plant.judging.alarms import Sighting
from faultshot.plant.judging.changes import ALERT_RISE
from faultshot.plant.judging.features import gains_of
from faultshot.signals.lines import CLEAR

LOUDER = 1.5
"""A point where the same lines are this many times as high is their source. On ims the damaged
bearing's are at least twice as high as its neighbours'. Two mountings differ by less than this."""
SAME_RATE = 0.01
"""The share by which the speed may move between two readings of one round."""

Place = tuple[str, float]
"""The other point where something is highest, and its level there as a multiple of that here."""


def line_hz(finding: Finding) -> float | None:
    """The rate of the strikes behind a bearing's finding."""
    if finding.fault in (*PARTS, "bearing"):
        return next((e.values["frequency"] for e in finding.evidence if e.kind == "line"), None)
    return None


def line_level(summary: Summary, hz: float, *, clear: bool = False) -> float:
    """The level of a family's first two harmonics, in the band where that is highest."""
    bands, lines = summary.bands, summary.envelope_lines
    here = lines.at(np.array([hz, 2 * hz]), within=SAME_RATE).any(axis=1)
    if clear and not (lines.prominence[here] > CLEAR).any():
        return 0
    # Where no line stands out, the spectrum says how high one could be.
    cell = np.searchsorted(summary.envelope_edges[1:-1], hz)
    squares = np.bincount(lines.row[here], lines.height[here] ** 2, len(bands.level))
    depths = np.maximum(np.sqrt(squares), summary.envelope[:, cell])
    return float((depths * bands.level * gains_of(summary)[bands.channel]).max())


def located(
    sightings: list[Sighting], summary: Summary, others: Mapping[str, Summary]
) -> list[Sighting]:
    """The sightings, each with the point where it is strongest. Echoes are no longer confirmed."""
    others = {
        name: others[name] for name in sorted(others) if _kind(others[name]) == _kind(summary)
    }
    if not others:
        return sightings
    by_lines = [_by_lines(own.hz, summary, others) if own.hz else None for own in sightings]
    source = max(filter(None, by_lines), key=lambda place: place[1], default=None)
    placed = []
    for own, place in zip(sightings, by_lines, strict=True):
        if own.finding.fault != "change":
            heard = bool(place and place[1] >= LOUDER)
        elif heard := bool(source and source[1] >= LOUDER and own.level < ALERT_RISE):
            place = source  # A neighbour's fault lifts the bands too, but not by much.
        else:
            place = None
        place = place or _by_band(own.finding, summary, others)
        placed.append(_placed(own, *place, heard=heard) if place else own)
    return placed


def _kind(summary: Summary) -> set[str | None]:
    """Levels compare only where they are of one quantity, or have the same word for a unit."""
    pairs = zip(summary.motions, summary.units, strict=True)
    return {motion.quantity if motion else unit for motion, unit in pairs}


def _by_lines(hz: float, summary: Summary, others: Mapping[str, Summary]) -> Place | None:
    there = {
        name: line_level(other, hz * _speed_ratio(other, summary), clear=True)
        for name, other in others.items()
    }
    return _highest(there, line_level(summary, hz))


def _by_band(finding: Finding, summary: Summary, others: Mapping[str, Summary]) -> Place | None:
    if not (edges := _band(finding)):
        return None
    here, *there = (
        float((own.band_rms(*edges) * gains_of(own)).max()) for own in (summary, *others.values())
    )
    return _highest(dict(zip(others, there, strict=True)), here)


def _highest(there: Mapping[str, float], here: float) -> Place | None:
    name = max(there, key=lambda name: there[name])
    return (name, there[name] / here) if here else None


def _band(finding: Finding) -> tuple[float, float] | None:
    for values in (
        item.values for item in finding.evidence if item.values.get("spectrum") != "envelope"
    ):
        if band := values.get("band"):
            return band[0], band[1]
        if hz := values.get("frequencies"):
            return 0.97 * hz[0], 1.03 * hz[0]
    return None


def _speed_ratio(other: Summary, summary: Summary) -> float:
    """Only a measured speed tells that the machine ran faster at the other point's reading."""
    there, here = other.speed, summary.speed
    if there and here and there.source == here.source and abs(there.rpm / here.rpm - 1) < 0.1:
        return there.rpm / here.rpm
    return 1


def _placed(own: Sighting, name: str, ratio: float, *, heard: bool) -> Sighting:
    finding, elsewhere = own.finding, ratio >= LOUDER
    if elsewhere:
        text = f"It is strongest at '{name}', where it is {ratio:.1f} times as high."
    elif ratio * LOUDER <= 1:
        text = "Of the machine's points, it is strongest at this one."
    else:
        text = f"It is about as strong at '{name}'."
    fact = Evidence(
        "place", text, {"strongest_at": name if elsewhere else None, "ratio": round(ratio, 2)}
    )
    finding = replace(finding, text=f"{finding.text} {text}", evidence=(*finding.evidence, fact))
    if not heard:
        return own._replace(finding=finding)
    seen = finding.text if finding.fault == "change" else f"This point hears a bearing. {text}"
    echo = replace(
        finding,
        confirmed=False,
        severity="watch",
        text=f"{seen} The fault is probably there, and not here.",
        action=f"Look at '{name}' first. Measure here again after its repair.",
    )
    return own._replace(finding=echo, second_hand=True)
