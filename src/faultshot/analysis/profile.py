"""A recording's spectra, thinned enough to keep in a model and to draw."""

from dataclasses import dataclass

import numpy as np

from faultshot.analysis.envelope import envelope_order_spectrum
from faultshot.arrays import FloatArray
from faultshot.signals.rotation import Rotation
from faultshot.signals.spectra import Spectrum, amplitude_spectrum

# Bins of 1 Hz at any length and sample rate, so the noise levels of two profiles compare.
_SEGMENT_SECONDS = 1
_SPECTRUM_POINTS = 2400
ENVELOPE_POINTS = 1200


@dataclass(frozen=True, eq=False)
class Profile:
    """One channel in brief. The axes are uneven, so they must be kept with the values."""

    spectrum: Spectrum
    """In Hz, with amplitudes in the signal's unit."""
    envelope: Spectrum | None
    """In shaft orders, relative to the mean envelope. None where the speed is unknown."""
    rms: float


def measure_profile(
    signal: FloatArray, *, sample_rate: float, rotation: Rotation | None
) -> Profile:
    """The profile of (samples,)."""
    segment = max(2, round(_SEGMENT_SECONDS * sample_rate))
    spectrum = amplitude_spectrum(signal, sample_rate=sample_rate, segment=segment)
    envelope = None
    if rotation:
        full = envelope_order_spectrum(signal, sample_rate=sample_rate, rotation=rotation)
        envelope = keep_peaks(full, ENVELOPE_POINTS)
    rms = float(signal.std(dtype=np.float64))
    return Profile(keep_peaks(spectrum, _SPECTRUM_POINTS), envelope, rms)


def keep_peaks(spectrum: Spectrum, points: int) -> Spectrum:
    """At most `points` bins of a spectrum of (bins,), each the highest of its stretch.

    The stretches widen along the axis, so the low lines that name faults keep the most detail.
    """
    values = spectrum.values
    kept = np.arange(len(values))
    if len(values) > points:
        rank = np.arange(points)
        starts = rank + ((len(values) - points) * (rank / points) ** 3).astype(np.int64)
        highest = np.maximum.reduceat(values, starts)
        tops = np.flatnonzero(values == np.repeat(highest, np.diff(starts, append=len(values))))
        kept = tops[np.searchsorted(tops, starts)]
    return Spectrum(spectrum.axis[kept].astype(np.float32), values[kept].astype(np.float32))
