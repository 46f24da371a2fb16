"""The detector of belts: tones or slaps at the rate at which a bad spot comes round."""

import numpy as np

from faultshot.analysis.families import describe_family, measure_family
from faultshot.analysis.summary import Summary
from faultshot.findings import Detection, Finding
from faultshot.physics.tones import BELT_SLIP, explain_tones, when

SLAP_DEPTH = 0.22
"""The depth from which slow strikes are reported. It is the same as for a bearing's cage, whose
order a belt often shares, so that describing a belt hides no finding."""
ACTION = "Look at the belt for wear and cracks, and check its tension and the pulleys."


def detect(summary: Summary) -> Detection:
    """A worn, loose or mismatched belt, where `belt` gives its order."""
    order, explained = summary.description.belt, explain_tones(summary)
    if not order:
        return Detection()
    shaking = Detection()
    if worst := explained.worst(explained.of("belt")):
        sizes = worst.harmonics(order, 4)
        several = np.count_nonzero(sizes > sizes.max() / 10) > 1
        doubt = "Only one line shows, which a pulley may make too. A strobe will settle it."
        shaking = explained.report(
            worst,
            "belt",
            component="belt",
            seen="Harmonics of the belt's rate stand out",
            claim="The belt {is} worn or loose.",
            doubt=None if several else doubt,
            action=ACTION,
            abnormal=True,
        )
    return shaking if shaking.findings else Detection.joined([shaking, _slapping(summary, order)])


def _slapping(summary: Summary, order: float) -> Detection:
    """A bad spot strikes once as it comes round, or once on each pulley."""
    if not (speed := summary.speed):
        return Detection(not_checked=("The belt was not checked. Set `rpm`.",))
    each = (
        measure_family(summary, k * order * speed.hz, within=BELT_SLIP + speed.error)
        for k in (1, 2)
    )
    # Twice the belt's rate may be the shaft's own.
    off_shaft = [own for own in each if own and abs(own.hz / speed.hz - 1) > speed.error]
    family = max(off_shaft, key=lambda own: own.depth, default=None)
    if not family or family.depth < SLAP_DEPTH:
        return Detection()
    text = (
        "The belt may be damaged: something strikes each time it comes round. A belt's joint, or "
        "a bearing's cage, sounds the same. A look at the belt will settle it."
    )
    evidence = (describe_family(summary, family, "That is the belt's rate."),)
    action, score = f"{ACTION} {when('watch')}", family.depth / SLAP_DEPTH
    return Detection((Finding("belt", False, "watch", "belt", text, action, score, evidence),))
