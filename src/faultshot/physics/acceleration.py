"""The detector of very high acceleration above the band of ISO 20816-3: friction, or a whine.

No standard limits it, and it depends on the sensor's band and mounting. So the limits are high,
and nothing here is confirmed.
"""

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.analysis.zones import BAND
from faultshot.findings import Detection, Evidence, Finding, Severity
from faultshot.machine.gears import gear_meshes
from faultshot.physics.tones import on_channel, when

FRICTION_G, FRICTION_RPM = 1.0, 1500
"""The limit of the noise in g RMS up to this speed, above which it grows with the speed's root.
The sound bearings of adi, femto and ims stay under 0.7 of it."""
UNKNOWN_RPM = 2250
"""Where no speed is known, the limit is that midway between four-pole and two-pole motors."""
TONAL = 2
"""Tones may be this many times as high as noise, because sound gears and drives make them."""
ALERT = 4
"""From this many times its limit, the severity is `alert`."""


def detect(summary: Summary) -> Detection:
    """Noise that suggests dry running, and tones that are too loud for any sound part."""
    scale = np.array([motion.in_g(1) if motion else 0 for motion in summary.motions])
    speed = summary.speed
    limit = FRICTION_G * max(1, (speed.rpm if speed else UNKNOWN_RPM) / FRICTION_RPM) ** 0.5
    if not (scale * summary.rms > limit).any():
        return Detection()
    high = summary.frequencies > BAND[1]
    whole, lines = summary.power[:, high].sum(axis=1), summary.tones
    lines = lines[lines.hz > BAND[1]]
    tonal = np.bincount(lines.row, lines.height**2 / 2, len(scale))
    noise = scale * np.sqrt(np.minimum(summary.noise[:, high].sum(axis=1), whole))
    # Whatever is no noise counts as tones, though a wandering speed may have smeared them.
    tones = np.sqrt(np.maximum(scale**2 * whole - noise**2, 0)) * (tonal > 0)
    findings = []
    if noise.max() > limit:
        findings.append(_friction(summary, int(noise.argmax()), float(noise.max()), limit))
    if tones.max() > TONAL * limit and tones.max() > noise[tones.argmax()]:
        findings.append(_whine(summary, int(tones.argmax()), float(tones.max()), TONAL * limit))
    return Detection(tuple(findings))


def _friction(summary: Summary, row: int, level: float, limit: float) -> Finding:
    density = summary.noise[row] / np.diff(summary.edges) * (summary.frequencies > BAND[1])
    hz = float(summary.frequencies[density.argmax()])
    seen = f"Noise above {BAND[1]:,} Hz reaches {level:.1f} g RMS{on_channel(summary, row)}"
    text = (
        f"A bearing may be running dry. {seen}. Cavitation, a leak or a worn bearing sounds the "
        "same. If the noise falls after greasing and stays low, that settles it."
    )
    severity = _severity(level / limit)
    action = f"Check the lubricant, and on a pump the suction. {when(severity)}"
    evidence = _evidence("lubrication", seen, row, hz, level, limit)
    return Finding("lubrication", False, severity, "bearing", text, action, level / limit, evidence)


def _whine(summary: Summary, row: int, level: float, limit: float) -> Finding:
    lines, speed = summary.tones, summary.speed
    lines = lines[(lines.row == row) & (lines.hz > BAND[1])]
    tallest = lines[lines.height == lines.height.max()]
    hz, fault, component = float(tallest.hz[0]), "level", "machine"
    cause = "Gears, a motor's bars or its drive, or a resonance of the sensor may make it."
    for mesh in gear_meshes(summary.description.teeth) if speed else ():
        if speed and tallest.at(mesh.order * speed.hz * np.arange(1, 5), within=speed.error).any():
            fault, component = "gear", f"gear stage {mesh.stage}"
            cause = f"That is the mesh of {component}, which may be worn or out of line."
    seen = (
        f"Tones above {BAND[1]:,} Hz reach {level:.1f} g RMS{on_channel(summary, row)}, the "
        f"highest at {hz:,.0f} Hz{f' ({hz / speed.hz:.2f} orders)' if speed else ''}"
    )
    text = f"The machine whines. {seen}. {cause} Readings at other points will settle it."
    severity = _severity(level / limit)
    action = f"Check the sensor's mounting, and find where the tone is loudest. {when(severity)}"
    evidence = _evidence("whine", seen, row, hz, level, limit)
    return Finding(fault, False, severity, component, text, action, level / limit, evidence)


def _severity(excess: float) -> Severity:
    return "alert" if excess >= ALERT else "watch"


def _evidence(
    kind: str, seen: str, row: int, hz: float, level: float, limit: float
) -> tuple[Evidence]:
    values = {"acceleration_rms": level, "limit": limit, "frequencies": [round(hz, 2)]}
    text = f"{seen}. The limit at this speed is {limit:.1f} g."
    return (Evidence(kind, text, values | {"spectrum": "acceleration", "channel": row + 1}),)
