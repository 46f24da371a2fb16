"""Whether a recording is from a machine of the examples: resonances stay alike in any state."""

from collections.abc import Sequence

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.methods.spectral_features import USABLE_BAND, blurs, part_sizes
from faultshot.model.frontend import Embedded
from faultshot.signals.spectra import rebin_evenly

BINS = 256
"""From 0 Hz to half the sample rate."""
WIDTHS = (1, 4, 2, 8, 4, 16)
"""In bins. Resonances of three widths are each a blur of the spectrum, less the next blur."""


class Resonances:
    """Those of the examples of the `spectral` method."""

    def __init__(self, examples: Sequence[Embedded], window: int) -> None:
        self._window = window
        self._floors = np.stack([self._floor(embedded) for embedded in examples])
        self._curves: dict[float, FloatArray] = {}

    def similarity(self, embedded: Embedded, band: float) -> float:
        """The highest correlation with an example on one channel, in the lowest share `band`."""
        if band not in self._curves:
            self._curves[band] = _curves(self._floors, band)
        curves = _curves(self._floor(embedded), band)
        return float((curves * self._curves[band]).sum(axis=-1).max())

    def _floor(self, embedded: Embedded) -> FloatArray:
        floor = embedded.windows[..., : part_sizes(self._window)["floor"]].mean(axis=0)
        return rebin_evenly(floor, BINS)


def _curves(floors: FloatArray, band: float) -> FloatArray:
    """The resonances of (..., BINS), with a length of 1."""
    blurred = blurs(floors[..., : int(USABLE_BAND * band * BINS)], WIDTHS)
    # Every spectrum bends in its first bins, and one tall peak must not decide.
    peaks = np.moveaxis(blurred[::2] - blurred[1::2], 0, -2)[..., blurred.shape[-1] // 32 :]
    peaks = np.tanh(peaks / (2 * np.median(np.abs(peaks), axis=-1, keepdims=True) + 1e-9))
    peaks /= np.sqrt(len(WIDTHS) / 2) * np.linalg.norm(peaks, axis=-1, keepdims=True) + 1e-9
    curves: FloatArray = peaks.reshape(*floors.shape[:-1], -1)
    return curves
