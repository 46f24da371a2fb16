"""The table of detectors. Each looks at one part of a machine, and knows of no other detector."""

from collections.abc import Callable

from faultshot.analysis.summary import Summary
from faultshot.findings import Detection
from faultshot.physics import bearing, standing

DETECTORS: tuple[Callable[[Summary], Detection], ...] = (
    bearing.detect,
    standing.detect,
)


def detect(summary: Summary) -> Detection:
    """What all detectors find in one reading."""
    speed = Detection(evidence=(summary.speed.evidence,) if summary.speed else ())
    return Detection.joined([*(detector(summary) for detector in DETECTORS), speed])
