"""The detector of gears: a wheel that knocks once a turn, or a mesh that shakes the machine."""

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.findings import Detection, Evidence, Finding, Severity, listing
from faultshot.machine.gears import Mesh, gear_meshes
from faultshot.physics.knocks import LONE_DEPTH, SIDEBANDS, Knock, find_knocks, find_mesh_line
from faultshot.physics.tones import explain_tones, speed_doubt, when

BROKEN_DEPTH = 1.2
"""From this depth a knock is confirmed. Eccentric wheels and bent shafts on phm2009 reach 1.0."""
LEADS = 2
"""Of two wheels on one shaft, one is named where its sidebands are this many times the other's."""


def detect(summary: Summary) -> Detection:
    """Faults of the gears that `teeth` describes, and what each mesh looks like."""
    meshes = gear_meshes(summary.description.teeth)
    if not meshes:
        return Detection()
    if not summary.speed:
        return Detection(not_checked=("The gears were not checked. Set `rpm`.",))
    # A knock of the measured shaft has many causes, and is a gear's only with its sidebands.
    knocks = [k for k in find_knocks(summary) if k.shaft != 1 or (k.wheels and not k.rival)]
    findings = tuple(_knocking(summary, knock, meshes) for knock in knocks)
    evidence = tuple(_describe_mesh(summary, mesh) for mesh in meshes)
    return Detection.joined([Detection(findings, evidence), _shaking(summary, meshes)])


def _knocking(summary: Summary, knock: Knock, meshes: tuple[Mesh, ...]) -> Finding:
    wheels = knock.wheels
    teeth = [wheel.teeth for wheel in wheels if LEADS * wheel.ratio > wheels[0].ratio]
    teeth = teeth or [n for mesh in meshes for n, shaft in mesh.gears if shaft == knock.shaft]
    component = f"{listing([f'{count}-tooth' for count in dict.fromkeys(teeth)], 'or')} gear"
    doubt = speed_doubt(summary)
    if knock.rival:
        doubt = "A damaged bearing may be the cause. A look at the teeth will settle it."
    elif knock.depth < BROKEN_DEPTH:
        doubt = "An eccentric wheel or a bent shaft sounds the same. The teeth will show which."
    text = (
        f"A tooth of the {component} {'may be' if doubt else 'is'} damaged: it strikes once in "
        f"each turn of that wheel. {doubt or ''}"
    )
    evidence = (knock.evidence,)
    severity: Severity = "watch" if doubt else "alert"
    action = f"Look at the teeth, and check the oil for metal. {when(severity)}"
    score = knock.depth / LONE_DEPTH
    return Finding("gear", not doubt, severity, component, text.strip(), action, score, evidence)


def _shaking(summary: Summary, meshes: tuple[Mesh, ...]) -> Detection:
    explained = explain_tones(summary)
    if not (worst := explained.worst(explained.of("mesh"))):
        return Detection()
    order = worst.orders[worst.sizes.argmax()]
    mesh = min(meshes, key=lambda own: np.abs(order - own.order * np.arange(1, 4)).min())
    return explained.report(
        worst,
        "gear",
        component=f"gear stage {mesh.stage}",
        seen=f"The mesh of gear stage {mesh.stage} stands out",
        claim=f"Gear stage {mesh.stage} {{is}} worn, overloaded or out of line.",
        doubt="A resonance may raise a sound mesh as much. A look at the teeth will settle it.",
        action="Check the teeth's contact pattern, the backlash and the oil.",
    )


def _describe_mesh(summary: Summary, mesh: Mesh) -> Evidence:
    """Evidence of kind `gear`: the mesh's strongest harmonic, and each wheel's sidebands."""
    assert summary.speed
    hz = mesh.order * summary.speed.hz
    text = f"Gear stage {mesh.stage} meshes at order {mesh.order:.4g} ({hz:,.0f} Hz). "
    values: dict[str, object] = {"stage": mesh.stage, "order": mesh.order, "frequency": hz}
    if summary.speed.source == "nominal":
        text += "Its sidebands cannot be told apart without a tachometer or a confirmed speed."
    elif hz > summary.sample_rate / 2:
        text += "That is above what this sample rate can hold."
    elif not (line := find_mesh_line(summary, mesh)):
        text += "No line stands out there."
    else:
        text += f"Harmonic {line.harmonic} is its strongest line."
        wheels = {wheel.shaft: wheel for wheel in line.wheels}
        for teeth, shaft in mesh.gears:
            if not (wheel := wheels.get(shaft)):
                text += f" The {teeth}-tooth gear turns too seldom to show its sidebands."
            elif wheel.count:
                text += (
                    f" The {teeth}-tooth gear ({shaft:.3g}x) has {wheel.count} of {len(SIDEBANDS)} "
                    f"sidebands, which add up to {wheel.ratio:.0%} of that line."
                )
            else:
                text += f" The {teeth}-tooth gear ({shaft:.3g}x) has no sidebands."
        sidebands = [
            {"teeth": own.teeth, "spacing": own.shaft, "count": own.count, "ratio": own.ratio}
            for own in line.wheels
        ]
        values |= {"harmonic": line.harmonic, "amplitude": line.height, "sidebands": sidebands}
        values |= {"frequencies": [round(line.hz, 2)], "spectrum": "acceleration"}
        values["channel"] = line.channel + 1
    return Evidence("gear", text, values)
