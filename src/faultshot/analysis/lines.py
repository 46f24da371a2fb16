"""The lines that stand out of a set of spectra, as one table."""

from dataclasses import dataclass, fields

import numpy as np

from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.signals.spectra import Spectrum, find_peaks, noise_floor

# Noise passes p times its median amplitude with a chance of 2 ** -(p * p): here 1 bin in 500.
_FAINTEST = 3
CLEAR = 5
"""A prominence that noise does not reach in all the bins of a recording."""
# The floor is read low among the bins, where crowded lines do not lift it, and scaled to the
# median that noise with a Rayleigh distribution has.
_QUANTILE = 0.35
_TO_MEDIAN = float(np.sqrt(np.log(0.5) / np.log(1 - _QUANTILE)))
# Below this, a line is rounding in a signal without noise.
_SHALLOWEST = 0.002


@dataclass(frozen=True, eq=False)
class Lines:
    """Arrays of (lines,)."""

    row: IntArray
    """Which spectrum the line is in."""
    order: FloatArray
    error: FloatArray
    """How far `order` may be from the truth."""
    height: FloatArray
    prominence: FloatArray
    """The height over the median noise around it."""

    def __getitem__(self, keep: BoolArray | IntArray) -> "Lines":
        return Lines(*(getattr(self, field.name)[keep] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.row)

    def on_multiples(self, order: float, *, drift: float) -> BoolArray:
        """Which lines are harmonics of `order`, itself known to within the share `drift`."""
        nearest = np.maximum(np.rint(self.order / order), 1) * order
        near: BoolArray = np.abs(self.order - nearest) <= self.error + drift * nearest
        return near

    def energy(self, rows: int) -> FloatArray:
        """The sum of squared heights in each of `rows` spectra."""
        return np.bincount(self.row, self.height**2, minlength=rows).astype(np.float64)


def find_lines(spectra: Spectrum, *, resolution: float) -> Lines:
    """The peaks of (rows, bins) amplitudes, placed between bins. `resolution` is 1 / turns."""
    values = spectra.values
    stride = max(1, round(resolution / spectra.step))
    width = round(max(2, 40 * resolution) / spectra.step) // stride
    floor = noise_floor(values[:, ::stride], width=width, quantile=_QUANTILE) * _TO_MEDIAN
    floor = np.repeat(floor, stride, axis=1)[:, : values.shape[1]]
    row, place, order, height = find_peaks(
        spectra, above=np.maximum(_FAINTEST * floor, _SHALLOWEST), resolution=resolution
    )
    prominence = height / floor[row, place]
    error = resolution * (0.15 + 1.5 / prominence)
    # The window's own lobe around zero is no line.
    return Lines(row, order, error, height, prominence)[order > 2 * resolution]
