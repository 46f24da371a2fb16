"""The table of detectors. Each looks at one part of a machine, and knows of no other detector."""

from collections.abc import Callable

from faultshot.analysis.measurement import Measurement
from faultshot.findings import Detection
from faultshot.physics import bearing, gears, shaft

DETECTORS: tuple[Callable[[Measurement], Detection], ...] = (
    bearing.detect,
    gears.detect,
    shaft.detect,
)


def detect(measurement: Measurement) -> Detection:
    """What all detectors find in one reading."""
    return Detection.joined([detector(measurement) for detector in DETECTORS])
