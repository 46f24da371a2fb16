"""Mesh orders of a gear train, and the sidebands that a damaged or eccentric gear puts on them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from faultshot.analysis.measurement import Measurement
from faultshot.arrays import FloatArray
from faultshot.findings import Detection, Evidence
from faultshot.machine.gears import Mesh, gear_meshes
from faultshot.signals.low_band import low_band
from faultshot.signals.rotation import Rotation
from faultshot.signals.spectra import Spectrum, noise_floor, order_spectrum

_HARMONICS = 3
_SIDEBANDS = (-3, -2, -1, 1, 2, 3)
# Noise passes this many times its median amplitude in fewer than one bin in 10,000.
_PROMINENT = 4
# More turns only split the lines of a shaft whose speed wanders.
_MOST_TURNS = 100
# How far a speed that was refined from the vibration may be off, as a share.
_SPEED_ERROR = 0.002
# A Hann window's main lobe reaches two bins to each side.
_RESOLVED_BINS = 3


def gear_evidence(
    signal: FloatArray, *, sample_rate: float, rotation: Rotation, teeth: Sequence[int]
) -> tuple[Evidence, ...]:
    """For each mesh, its strongest harmonic in (samples,) and each gear's sidebands around it."""
    meshes = gear_meshes(teeth)
    if not meshes:
        return ()
    if rotation.source == "nominal":
        why = "Its sidebands cannot be told apart without a tachometer or a confirmed speed."
        return tuple(_evidence(mesh, rotation, why) for mesh in meshes)
    top = max(_HARMONICS * mesh.order + 4 * max(s for _, s in mesh.gears) for mesh in meshes)
    # Sidebands do not come and go, so the first turns are enough.
    end = np.interp(_MOST_TURNS, rotation.turns, rotation.times)
    part = rotation.between(0, float(end))
    slow, slow_rate = low_band(
        signal[: round(end * sample_rate)],
        sample_rate=sample_rate,
        top_hz=top * part.rpm_range[1] / 60,
    )
    spectrum = order_spectrum(slow, sample_rate=slow_rate, rotation=part, max_order=top)
    floor = noise_floor(spectrum.values, width=max(32, round(2 / spectrum.step)))
    lines = Spectrum(spectrum.axis, spectrum.values * (spectrum.values > _PROMINENT * floor))
    return tuple(_examine(mesh, lines, rotation) for mesh in meshes)


def _examine(mesh: Mesh, lines: Spectrum, rotation: Rotation) -> Evidence:
    if mesh.order > lines.axis[-1]:
        return _evidence(mesh, rotation, "That is above what this sample rate can hold.")
    error = 0 if rotation.source == "tachometer" else _SPEED_ERROR
    peaks = [
        _peak(lines, k * mesh.order, reach=error * k * mesh.order) for k in range(1, _HARMONICS + 1)
    ]
    height, centre = max(peaks)
    if not height:
        return _evidence(mesh, rotation, "No line stands out there.")
    harmonic = 1 + peaks.index((height, centre))
    sentences, sidebands = [f"Harmonic {harmonic} is its strongest line."], []
    fastest = max(shaft for _, shaft in mesh.gears)
    for count, shaft in mesh.gears:
        if shaft < _RESOLVED_BINS * lines.step:
            sentences.append(f"The {count}-tooth gear turns too seldom to show its sidebands.")
            continue
        # A sideband that both gears explain is left to the faster one, where it has the lower rank.
        offsets = [
            k * shaft
            for k in _SIDEBANDS
            if shaft == fastest or abs(math.remainder(k * shaft, fastest)) > 2 * lines.step
        ]
        heights = [_peak(lines, centre + offset, reach=0)[0] for offset in offsets]
        found, ratio = int(np.count_nonzero(heights)), sum(heights) / height
        sidebands.append({"teeth": count, "spacing": shaft, "count": found, "ratio": ratio})
        sentences.append(
            f"The {count}-tooth gear ({shaft:.3g}x) has {found} of {len(offsets)} sidebands, "
            f"which add up to {ratio:.0%} of that line."
            if found
            else f"The {count}-tooth gear ({shaft:.3g}x) has no sidebands."
        )
    text = " ".join(sentences)
    return _evidence(mesh, rotation, text, harmonic=harmonic, amplitude=height, sidebands=sidebands)


def _peak(lines: Spectrum, order: float, *, reach: float) -> tuple[float, float]:
    """Height and order of the highest bin within a bin, plus `reach` orders, of `order`."""
    low, high = np.searchsorted(lines.axis, order + (reach + lines.step) * np.array([-1, 1]))
    if low == high:
        return 0.0, order
    best = low + int(np.argmax(lines.values[low:high]))
    return float(lines.values[best]), float(lines.axis[best])


def _evidence(mesh: Mesh, rotation: Rotation, finding: str, **values: Any) -> Evidence:
    hz = mesh.order * rotation.rpm / 60
    return Evidence(
        "gear",
        f"Gear stage {mesh.stage} meshes at order {mesh.order:.4g} ({hz:,.0f} Hz). {finding}",
        {"stage": mesh.stage, "order": mesh.order, "frequency": hz, **values},
    )


def detect(measurement: Measurement) -> Detection:
    """The evidence in the first channel."""
    own, rotation = measurement.recording, measurement.rotation
    if not rotation:
        return Detection()
    return Detection(
        evidence=gear_evidence(
            own.signal[0], sample_rate=own.sample_rate, rotation=rotation, teeth=own.teeth
        )
    )
