"""Following a changing speed with no tachometer.

`traces` holds the signals whose lines move with the speed. `alignment` finds a rough path from
their short spectra, `focusing` a fine one from their phases, and `following` tests it on lines that
it was not fitted on. `steadiness` spares a steady machine all of that.
"""

from dataclasses import dataclass

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.signals.angular import even_out_speed
from faultshot.signals.demodulation import USUAL_SHAFT_HZ, Spectra, analyse
from faultshot.signals.rotation import Rotation
from faultshot.signals.tracking.following import follow
from faultshot.signals.tracking.paths import angles_of
from faultshot.signals.tracking.settings import TrackingSettings
from faultshot.signals.tracking.steadiness import has_sharp_lines, holds_steady

__all__ = ["Tracked", "TrackingSettings", "track_speed"]

USUAL = TrackingSettings()


@dataclass(frozen=True, eq=False)
class Tracked:
    """A recording whose changes of speed were taken out, if it had any."""

    spectra: Spectra
    """As if the shaft had kept its mean speed."""
    rotation: Rotation | None = None
    """None where no change was followed. Only its shape is measured: see `Rotation.at_rpm`."""
    lost: bool = False
    """Whether the speed changes in a way that could not be followed, so that lines are blurred."""


def track_speed(
    signal: FloatArray,
    spectra: Spectra,
    *,
    sample_rate: float,
    rpm: float | None,
    found_rpm: float | None = None,
    settings: TrackingSettings = USUAL,
) -> Tracked:
    """Follow the speed of (channels, samples), whose `spectra` were taken as if it were steady.

    `rpm` is the rough mean speed, if one is known. `found_rpm` is the speed whose harmonics show
    in `spectra`, if any do. Where those are sharp, nothing more is computed.

        tracked = track_speed(signal, spectra, sample_rate=25_600, rpm=1480)
    """
    if found_rpm and holds_steady(spectra, shaft_hz=found_rpm / 60, settings=settings):
        return Tracked(spectra)
    seconds, shaft_hz = signal.shape[1] / sample_rate, rpm / 60 if rpm else USUAL_SHAFT_HZ
    hums = bool(rpm and not found_rpm) and holds_steady(
        spectra, shaft_hz=shaft_hz, settings=settings
    )
    turns, shaft_stands = seconds * shaft_hz, found_rpm is not None
    following = follow(signal, turns=turns, shaft_stands=shaft_stands, hums=hums, settings=settings)
    if following.path is None:
        return Tracked(spectra, lost=following.changes)
    times = np.linspace(0, seconds, len(following.path))
    rotation = Rotation(times, angles_of(following.path) * seconds * shaft_hz)
    steady = even_out_speed(signal, sample_rate=sample_rate, rotation=rotation)
    spectra = analyse(steady, sample_rate=sample_rate, shaft_hz=shaft_hz)
    sharp = has_sharp_lines(spectra, shaft_hz=shaft_hz, settings=settings)
    return Tracked(spectra, rotation, lost=following.changes and not sharp)
