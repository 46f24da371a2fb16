"""The overall figures that every vibration route records."""

from bisect import bisect_left
from dataclasses import dataclass

from faultshot.analysis.summary import Summary

VELOCITY_BAND = (10, 1000)
ISO_GROUP = "ISO 20816-3, group 2 (15 to 300 kW) on a rigid foundation"
# The velocities in mm/s RMS at which that group passes from zone A to B, to C and to D.
ZONE_LIMITS = (1.4, 2.8, 4.5)
# Five periods of 10 Hz: the least that tells the band's lower edge from a drift.
_SHORTEST_SECONDS = 0.5


@dataclass(frozen=True)
class Indicators:
    """Overall figures of one channel, with its mean removed."""

    channel: str
    unit: str | None
    rms: float
    """In the file's unit."""
    crest_factor: float | None
    """The peak over the RMS. None for a flat channel, as is the kurtosis."""
    kurtosis: float | None
    """3 for Gaussian noise, 1.5 for a sine, and more with impacts."""
    velocity_rms: float | None = None
    """In mm/s, from 10 to 1,000 Hz. None unless the unit is known and the band is covered."""
    iso_zone: str | None = None
    """A, B, C or D, for the machines of `ISO_GROUP`."""


def measure_indicators(summary: Summary) -> tuple[Indicators, ...]:
    """The indicators of each channel."""
    covered = summary.sample_rate >= 2 * VELOCITY_BAND[1] and summary.seconds >= _SHORTEST_SECONDS
    each = []
    for row, (name, unit) in enumerate(zip(summary.channels, summary.units, strict=True)):
        rms, velocity, zone = float(summary.rms[row]), None, None
        if covered and (motion := summary.motions[row]):
            weights = motion.to_velocity(summary.frequencies)
            velocity = float(summary.band_rms(*VELOCITY_BAND, weights)[row])
            zone = "ABCD"[bisect_left(ZONE_LIMITS, velocity)]
        crest = float(summary.peak[row]) / rms if rms else None
        kurtosis = float(summary.kurtosis[row]) or None
        each.append(Indicators(name, unit, rms, crest, kurtosis, velocity, zone))
    return tuple(each)
