"""The detector of oil whirl: a plain bearing's oil carries the shaft round at about half speed."""

from faultshot.analysis.summary import Summary
from faultshot.findings import Detection
from faultshot.physics.tones import explain_tones


def detect(summary: Summary) -> Detection:
    """A strong tone a little under half the shaft's speed, which no described part explains."""
    explained = explain_tones(summary)
    if not (worst := explained.worst(explained.of("whirl"))):
        return Detection()
    return explained.report(
        worst,
        "oil whirl",
        component="plain bearing",
        seen=f"A tone stands at {worst.orders[worst.sizes.argmax()]:.2f} times the shaft's speed",
        claim="The oil film of a plain bearing {is} unstable (oil whirl).",
        doubt="With no plain bearing, look at a cage, a belt or a slower shaft, and set `belt` or "
        "`teeth`. Whirl changes with the oil's temperature, which will settle it.",
        action="Check the oil's temperature and pressure, and the bearing's clearance and load.",
        abnormal=True,
    )
