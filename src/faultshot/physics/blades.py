"""The detector of vanes, blades and lobes: a strong tone at the rate at which they pass."""

from faultshot.analysis.summary import Summary
from faultshot.findings import Detection
from faultshot.physics.tones import explain_tones

FEWEST_TO_CONFIRM = 5
"""A coupling makes the shaft's first four harmonics too."""
PROMINENCE = 2
"""A confirmed tone is this many times the shaft's other harmonics from 3x up, taken together."""


def detect(summary: Summary) -> Detection:
    """Every pump and fan has this tone, so it counts only where it makes the machine rough."""
    explained, count = explain_tones(summary), summary.description.blades
    if not count or not (worst := explained.worst(explained.of("blades"))):
        return Detection()
    shaft = [own[own.orders > 2.5] for own in explained.of("shaft") if own.channel == worst.channel]
    alone = count >= FEWEST_TO_CONFIRM and all(worst.size > PROMINENCE * own.size for own in shaft)
    doubt = "A coupling or looseness also makes this harmonic. A change of the flow will settle it."
    return explained.report(
        worst,
        "blade",
        component="impeller",
        seen=f"The tone at which the {count} vanes or blades pass stands out",
        claim="The flow past the vanes or blades {is} shaking the machine.",
        doubt=None if alone else doubt,
        action="Check that it runs near its design flow. Look for a blockage, damaged vanes, or an "
        "uneven gap to the casing.",
    )
