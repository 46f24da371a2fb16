"""The zones of the ISO standards: how much a machine may shake, and in which band.

The limits come from secondary sources. docs/indicators.md says which could not be checked.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from faultshot.analysis.speed import STATED_ERROR
from faultshot.analysis.summary import Summary
from faultshot.arrays import BoolArray, FloatArray
from faultshot.machine.description import MachineDescription

Limits = tuple[float, float, float]
"""Where zone A ends, then B, then C."""

LIMITS: dict[tuple[int, str], Limits] = {
    (2, "rigid"): (1.4, 2.8, 4.5),
    (2, "flexible"): (2.3, 4.5, 7.1),
    (1, "rigid"): (2.3, 4.5, 7.1),
    (1, "flexible"): (3.5, 7.1, 11.0),
}
"""ISO 20816-3, in mm/s RMS by group and foundation."""
DISPLACEMENT_LIMITS: dict[tuple[int, str], Limits] = {
    (2, "rigid"): (22, 45, 71),
    (2, "flexible"): (37, 71, 113),
    (1, "rigid"): (29, 57, 90),
    (1, "flexible"): (45, 90, 140),
}
"""The same in µm RMS. They are the lower ones under about 10 Hz."""
PUMP_LIMITS: dict[tuple[int, bool], Limits] = {
    (1, False): (2.5, 4.0, 6.6),
    (1, True): (3.5, 5.0, 7.6),
    (2, False): (3.2, 5.1, 8.5),
    (2, True): (4.2, 6.1, 9.5),
}
"""ISO 10816-7, in mm/s RMS by category and whether the pump is above `LARGE_PUMP_KW`."""
SHAFT_LIMITS: Limits = (4800, 9000, 13200)
"""ISO 7919-3. Over the root of the rpm, they are in µm from peak to peak."""
SMALLEST_KW, LARGE_KW, SLOWEST_RPM = 15, 300, 120
"""ISO 20816-3 covers machines from the first power and this speed. Group 1 is above the second."""
SMALLEST_HEIGHT, LARGE_HEIGHT = 160, 315
"""The same for a motor's shaft height, in mm."""
SMALLEST_PUMP_KW, LARGE_PUMP_KW = 1, 200
BAND, SLOW_LOW_HZ, SLOW_RPM = (10, 1000), 2, 600
"""The standard's band in Hz, and where it starts for machines of this speed or less."""
FEWEST_PERIODS = 5
"""A recording must hold this many periods of a frequency, to tell it from a drift."""


@dataclass(frozen=True)
class Zones:
    """The limits that apply to one point."""

    limits: Limits
    group: str
    """In words, such as "group 2 (15 to 300 kW) on a rigid foundation"."""
    assumed: tuple[str, ...]
    """The settings that choose the limits, and were not given."""
    outside: str | None
    """Why the standard does not cover the machine, so that its limits are only a guide."""
    rough: float
    """Above this level the machine is in zone C or D, whatever the `assumed` settings are."""
    standard: str = "ISO 20816-3"
    unit: str = "mm/s RMS"

    def zone(self, level: float) -> str:
        return "ABCD"[bisect_left(self.limits, level)]

    def values_at(self, level: float) -> dict[str, Any]:
        """For a fact: the zone of `level`, which limits those are, and all that was assumed."""
        return {
            "zone": self.zone(level),
            "limits": list(self.limits),
            "standard": self.standard,
            "limit_unit": self.unit,
            "group": self.group,
            "assumed": list(self.assumed),
            "guide": bool(self.outside),
            "outside": self.outside,
        }


def zones_for(description: MachineDescription, rpm: float | None = None) -> Zones:
    """The limits of velocity. By default a machine has 15 to 300 kW and a rigid foundation.

    >>> zones_for(MachineDescription(power=450)).zone(5.0)
    'C'
    """
    if description.pump_category and not _is_at_the_motor(description, default=False):
        return _pump_zones(description.pump_category, description.power)
    return _machine_zones(description, rpm, LIMITS)


def shaft_zones(rpm: float) -> Zones:
    """The limits of a shaft's motion in its sleeve bearing.

    >>> shaft_zones(3600).limits
    (80, 150, 220)
    """
    a, b, c = (round(limit / rpm**0.5) for limit in SHAFT_LIMITS)
    outside = None if 1000 <= rpm <= 30_000 else "outside 1,000 to 30,000 rpm"
    group = f"a shaft at {rpm:,.0f} rpm"
    return Zones((a, b, c), group, (), outside, b, "ISO 7919-3", "µm from peak to peak")


def _is_at_the_motor(description: MachineDescription, *, default: bool) -> bool:
    """Only a train of several named shafts tells."""
    train = description.shafts
    return train.measured == train.shafts[0].name if train and train.shafts[1:] else default


def _machine_zones(
    description: MachineDescription, rpm: float | None, table: dict[tuple[int, str], Limits]
) -> Zones:
    power, foundation = description.power, description.foundation or "rigid"
    height = description.shaft_height if _is_at_the_motor(description, default=True) else None
    if height:
        group = 1 if height >= LARGE_HEIGHT else 2
        size = f"a motor with a shaft height of {height:g} mm"
        outside = (
            [f"with a shaft height under {SMALLEST_HEIGHT} mm"] if height < SMALLEST_HEIGHT else []
        )
    else:
        group = 1 if power and power > LARGE_KW else 2
        size = f"above {LARGE_KW} kW" if group == 1 else f"{SMALLEST_KW} to {LARGE_KW} kW"
        outside = [f"under {SMALLEST_KW} kW"] if power and power < SMALLEST_KW else []
    if rpm and rpm < SLOWEST_RPM:
        outside.append(f"under {SLOWEST_RPM} rpm")
    given = {"power": power or height, "foundation": description.foundation}
    return Zones(
        table[group, foundation],
        f"group {group} ({size}) on a {foundation} foundation",
        tuple(name for name, value in given.items() if not value),
        " and ".join(outside) or None,
        table[group if given["power"] else 1, description.foundation or "flexible"][1],
    )


def _pump_zones(category: int, power: float | None) -> Zones:
    is_large = bool(power and power > LARGE_PUMP_KW)
    size = f"{'above' if is_large else 'up to'} {LARGE_PUMP_KW} kW"
    return Zones(
        PUMP_LIMITS[category, is_large],
        f"a pump of category {'I' * category} {size}",
        () if power else ("power",),
        f"under {SMALLEST_PUMP_KW} kW" if power and power < SMALLEST_PUMP_KW else None,
        PUMP_LIMITS[category, is_large or not power][1],
        "ISO 10816-7",
    )


@dataclass(frozen=True, eq=False)
class Overall:
    """The overall levels of each channel of one reading, and their limits."""

    zones: Zones
    wanted: tuple[float, float]
    """The standard's band for this machine, in Hz."""
    band: tuple[float, float]
    """The part of that band that the reading covers."""
    velocities: FloatArray
    """(channels,) in mm/s RMS over `band`. It is 0 where a channel is not `on_housing`."""
    on_housing: BoolArray
    """Which channels measure the motion of a housing in a known unit."""
    probes: BoolArray
    """Which are proximity probes: a displacement at a sleeve bearing is the shaft's."""
    swings: FloatArray
    """Of each probe, in µm from peak to peak. A spectrum has no peak, and counts as a sine."""
    shaft_zones: Zones | None
    """For probes, where the speed is known."""
    slow_zones: Zones | None
    """The limits of a slow machine's displacement."""

    def is_judged(self, channel: int) -> bool:
        """Whether any limits apply to the channel."""
        return bool(self.on_housing[channel] or (self.probes[channel] and self.shaft_zones))


@lru_cache(maxsize=1)
def measure_overall(summary: Summary) -> Overall:
    """A short or narrow reading is measured over what it covers, which gives a lower bound."""
    speed, machine = summary.speed, summary.description
    rpm = speed.rpm if speed and not (speed.source == "estimated" and speed.in_doubt) else None
    # The line of a shaft that is stated as 600 rpm must not be cut in two by the band's edge.
    is_slow = bool(rpm and rpm <= SLOW_RPM * (1 + STATED_ERROR))
    low = SLOW_LOW_HZ if is_slow else BAND[0]
    top = min(BAND[1], summary.sample_rate / 2)
    band = (min(max(low, FEWEST_PERIODS / summary.seconds), top), top)
    microns = np.array(
        [
            1000 * motion.millimetres if motion and motion.quantity == "displacement" else 0
            for motion in summary.motions
        ]
    )
    probes = (microns > 0) & machine.sleeve
    velocities = summary.band_rms(*band, velocity_weights(summary, summary.frequencies))
    zones, slow_zones = zones_for(machine, rpm), None
    if is_slow and not zones.outside:
        slow_zones = replace(_machine_zones(machine, rpm, DISPLACEMENT_LIMITS), unit="µm RMS")
    return Overall(
        zones,
        (low, BAND[1]),
        band,
        np.where(probes, 0, velocities),
        np.array([motion is not None for motion in summary.motions]) & ~probes,
        probes,
        np.where(probes, 2 * np.fmax(summary.peak, 2**0.5 * summary.rms) * microns, 0),
        shaft_zones(rpm) if rpm and probes.any() else None,
        slow_zones,
    )


def velocity_weights(summary: Summary, hz: FloatArray) -> FloatArray:
    """(channels, frequencies): what turns amplitudes into mm/s, or 0 where no unit is known."""
    return np.array([motion.to_velocity(hz) if motion else 0 * hz for motion in summary.motions])
