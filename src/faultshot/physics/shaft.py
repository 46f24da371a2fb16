"""Signs of unbalance, misalignment and looseness in the shaft's harmonics.

Every machine shows some 1x and 2x, so a pattern counts only when it is also strong: by its
velocity where the unit is known, and otherwise by its share of the signal.
"""

import numpy as np

from faultshot.analysis.indicators import ZONE_LIMITS
from faultshot.analysis.measurement import Measurement
from faultshot.arrays import FloatArray
from faultshot.findings import Detection, Evidence
from faultshot.machine.units import parse_unit
from faultshot.signals.harmonics import is_mains
from faultshot.signals.low_band import low_band
from faultshot.signals.rotation import Rotation
from faultshot.signals.spectra import noise_floor, order_spectrum

_HARMONICS = 10
# With fewer turns, neighbouring harmonics run into one another.
_FEWEST_TURNS = 8
# Bins of 1/32 order hold a harmonic whole while the speed wanders a little.
_SEGMENT_TURNS = 32
# A speed that nothing confirmed may be off by this share; only 1x and 2x can then be found.
_NOMINAL_ERROR = 0.05
# Noise passes this many times its median amplitude in fewer than one bin in 10,000.
_PROMINENT = 4
# Strong is enough by itself to take a machine out of ISO zone A, or this share of the power.
_STRONG_VELOCITY = ZONE_LIMITS[0]
_STRONG_SHARE = 0.5
# The usual rule of thumb suspects misalignment once 2x passes half of 1x, in velocity.
_MISALIGNED = 0.5
# How many of 3x to 10x make a run of harmonics.
_LOOSE_COUNT = 5


def shaft_evidence(
    signal: FloatArray, *, sample_rate: float, rotation: Rotation, unit: str | None = None
) -> tuple[Evidence, ...]:
    """The signs that (samples,) shows; none for a smooth machine.

    A signal of unknown unit is taken to be an acceleration.
    """
    if rotation.total_turns < _FEWEST_TURNS:
        return ()
    rms = _harmonics(signal, sample_rate, rotation)
    if not rms.any():
        return ()
    orders = np.arange(1, _HARMONICS + 1)
    hz = orders * rotation.rpm / 60
    motion = parse_unit(unit)
    velocity = rms * motion.to_velocity(hz) if motion else rms / orders

    power = signal.var(dtype=np.float64)

    def sign(kind: str, subject: str, lines: list[int]) -> tuple[Evidence, ...]:
        """The sign, if the harmonics `lines` are strong together."""
        picked = np.array(lines) - 1
        if motion:
            level = float(np.linalg.norm(velocity[picked]))
            strong, key = level >= _STRONG_VELOCITY, "velocity_rms"
            text = f"{subject} at {level:.2g} mm/s RMS"
        else:
            level = min(1.0, float(np.sum(rms[picked] ** 2) / power))
            strong, key = level >= _STRONG_SHARE, "power_share"
            text = f"{subject} with {level:.0%} of the signal's power"
        if not strong:
            return ()
        text += f": a sign of {kind}."
        if is_mains(hz[picked], error=0.1).all():
            text += " It falls on a harmonic of the mains, so it may be electrical."
        if not motion:
            text += " Give the unit to judge how severe it is."
        return (Evidence(kind, text, {"orders": lines, key: level}),)

    signs: tuple[Evidence, ...] = ()
    if velocity[1] >= _MISALIGNED * velocity[0]:
        signs += sign("misalignment", "The 2x line stands out", [2])
    if velocity[0] > np.linalg.norm(velocity[1:]):
        signs += sign("unbalance", "The 1x line dominates", [1])
    run = [int(order) for order in orders[2:] if rms[order - 1]]
    if len(run) >= _LOOSE_COUNT:
        signs += sign("looseness", f"{len(run)} shaft harmonics from 3x to 10x stand out", run)
    return signs


def _harmonics(signal: FloatArray, sample_rate: float, rotation: Rotation) -> FloatArray:
    """The RMS of 1x to 10x; 0 where no line stands out."""
    top_hz = (_HARMONICS + 1) * rotation.rpm_range[1] / 60
    slow, slow_rate = low_band(signal, sample_rate=sample_rate, top_hz=top_hz)
    spectrum = order_spectrum(
        slow,
        sample_rate=slow_rate,
        rotation=rotation,
        max_order=_HARMONICS + 1,
        turns=_SEGMENT_TURNS,
        padding=4,
    )
    floor = noise_floor(spectrum.values, width=round(2 / spectrum.step), quantile=0.4)
    lines = spectrum.values * (spectrum.values > _PROMINENT * floor)
    nominal = rotation.source == "nominal"
    heights = np.zeros(_HARMONICS)
    for order in range(1, 3 if nominal else _HARMONICS + 1):
        reach = order * _NOMINAL_ERROR if nominal else 2 * spectrum.step
        low, high = np.searchsorted(spectrum.axis, [order - reach, order + reach])
        heights[order - 1] = lines[low:high].max(initial=0)
    return heights / 2**0.5


def detect(measurement: Measurement) -> Detection:
    """The evidence in the first channel."""
    own, rotation = measurement.recording, measurement.rotation
    if not rotation:
        return Detection()
    return Detection(
        evidence=shaft_evidence(
            own.signal[0], sample_rate=own.sample_rate, rotation=rotation, unit=own.units[0]
        )
    )
