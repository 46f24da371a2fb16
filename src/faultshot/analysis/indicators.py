"""The overall figures that every vibration route records."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy import fft

from faultshot.arrays import FloatArray
from faultshot.machine.units import Motion, parse_unit
from faultshot.signals.low_band import low_band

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


def measure_indicators(
    signal: FloatArray, *, sample_rate: float, channel: str, unit: str | None
) -> Indicators:
    """The indicators of (samples,)."""
    centred = signal - signal.dtype.type(signal.mean(dtype=np.float64))
    peak = float(max(centred.max(), -centred.min()))
    if not peak:
        return Indicators(channel, unit, 0.0, None, None)
    # Scaled to a peak of 1, fourth powers stay within float32's range at any gain.
    scaled = (centred / peak).astype(np.float32, copy=False)
    squares = scaled * scaled
    power = float(squares.mean())
    kurtosis = float((squares * squares).mean()) / power**2
    motion = parse_unit(unit)
    velocity = zone = None
    covered = sample_rate >= 2 * VELOCITY_BAND[1] and len(signal) >= _SHORTEST_SECONDS * sample_rate
    if motion and covered:
        velocity = peak * _velocity_rms(scaled, sample_rate, motion)
        zone = "ABCD"[bisect_left(ZONE_LIMITS, velocity)]
    return Indicators(channel, unit, peak * power**0.5, power**-0.5, kurtosis, velocity, zone)


def _velocity_rms(signal: FloatArray, sample_rate: float, motion: Motion) -> float:
    signal, sample_rate = low_band(signal, sample_rate=sample_rate, top_hz=VELOCITY_BAND[1])
    # Fading the ends keeps a drift below 10 Hz, which integration magnifies, out of the band.
    fade = min(len(signal) // 2, round(_SHORTEST_SECONDS * sample_rate))
    ramp = np.sin(np.linspace(0, np.pi / 2, fade, dtype=np.float32)) ** 2
    size = fft.next_fast_len(len(signal), real=True)
    faded = np.zeros(size, np.float32)
    faded[: len(signal)] = signal
    faded[:fade] *= ramp
    faded[len(signal) - fade : len(signal)] *= ramp[::-1]
    weight = len(signal) - 2 * fade + 2 * float(ramp @ ramp)
    low, high = (edge * size / sample_rate for edge in VELOCITY_BAND)
    bins = np.arange(np.ceil(low), min(np.floor(high), size // 2) + 1).astype(int)
    amplitudes = np.abs(fft.rfft(faded)[bins]) * motion.to_velocity(bins * (sample_rate / size))
    return float(np.sqrt(2 * np.sum(amplitudes**2) / (size * weight)))
