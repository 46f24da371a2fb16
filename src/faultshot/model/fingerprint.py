"""A recording's mean spectra, which every method keeps beside its own embeddings.

They show whether a recording repeats an example, and where two examples differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.methods.spectral_features import ENVELOPE_EDGES, ENVELOPES, USABLE_BAND, blurs, split
from faultshot.signals.spectra import rebin

BINS = 256
"""Of the floor, from 0 Hz to half the sample rate."""
BANDS = 64
"""Up to half the sample rate: wide enough to be seen on a plot, and to be steady."""
PEAK_EDGES = np.unique(np.geomspace(1, USABLE_BAND * 2048, 500).astype(int) - 1)
"""In 2,048ths of half the sample rate. They are 1.5% apart, which allows for a motor's slip."""
DETAIL_WIDTHS = (1, 16)
"""The fine detail is the floor blurred over the first number of bins, less the same blurred over
the second. Gain and the tilt from remounting a sensor drop out. Of five pairs, this one set faults
furthest from healthy repeats on phm2009, and it separates them on hit, cwru and uestc too."""
_NOISE = np.pi**2 / 6 * 1.2 * 0.25 * 2 * BINS
"""The variance of the fine detail of Gaussian noise, times the number of samples: that of a log
periodogram, times 1.2 for the taper, times 0.25 for the blurs, over the bins that are averaged."""


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """Of a signal at the model's sample rate, with gain and offset removed."""

    floor: FloatArray
    """(channels, BINS): the mean of the log power. It has no bins where it is not known."""
    noise: FloatArray
    """(channels,): the variance that chance gives to its fine detail."""
    scatter: FloatArray
    """(channels,): the variance of the fine detail from window to window, beyond chance."""
    tones: FloatArray
    """(channels,): the share of the power that the strongest line holds."""
    bands: FloatArray
    """The first channel's level in dB, in those of the `BANDS` that are usable."""
    peaks: FloatArray
    """(channels, bins): the highest level in dB between each two `PEAK_EDGES`."""
    envelope: FloatArray
    """(channels, bins): the highest lines of any band's envelope between `ENVELOPE_EDGES`, in dB
    over noise. It has no bins where the speed is not known."""

    @classmethod
    def of(cls, rows: FloatArray, window: int) -> Self:
        """From the spectral features (windows, channels, d) of windows of this length."""
        parts = split(rows, window)
        floors = _rebinned(parts["floor"], BINS)
        noise = np.full(rows.shape[1], _NOISE / window)
        scatter = 0 * noise
        if len(rows) > 1:
            variance = ripples(floors, [DETAIL_WIDTHS], 1)[0].var(axis=0, ddof=1).mean(axis=-1)
            scatter = np.maximum(variance - noise, 0)
        power = np.exp(parts["lines"]).mean(axis=0)
        tones = (power[:, 1:] + power[:, :-1]).max(axis=1) / power.sum(axis=1)
        bands = 10 * np.log10(_rebinned(power[0], BANDS)[: int(USABLE_BAND * BANDS)] + 1e-20)
        highest = np.maximum.reduceat(_rebinned(power, 2048), PEAK_EDGES, axis=1)[:, :-1]
        peaks = 10 * np.log10(highest + 1e-20)
        lines = parts["envelope"].mean(axis=0).reshape(len(noise), ENVELOPES, -1).max(axis=1)
        envelope = 10 * np.log10(np.maximum(2 * np.expm1(lines[:, np.isfinite(lines[0])]), 1))
        return cls(floors.mean(axis=0), noise / len(rows), scatter, tones, bands, peaks, envelope)

    @classmethod
    def unknown(cls, channels: int) -> Self:
        """For a signal too short to have spectra."""
        zeros, empty = np.zeros(channels), np.zeros((channels, 0))
        return cls(empty, zeros, zeros, zeros, empty[0], empty, empty)

    @property
    def is_known(self) -> bool:
        return bool(self.floor.size)

    def envelope_at(self, order: float) -> float:
        """The highest envelope line near an order, in dB over noise. It is 0 where not known."""
        near = np.abs(ENVELOPE_EDGES[: self.envelope.shape[1]] - order) < 0.1 + 0.01 * order
        return float(self.envelope[:, near].max(initial=0))


def ripples(floors: FloatArray, widths: Sequence[tuple[int, int]], band: float) -> FloatArray:
    """(widths, ..., bins): the usable share `band` of the floors, as one blur less another."""
    blurred = blurs(floors[..., : int(USABLE_BAND * band * BINS)], np.ravel(widths).tolist())
    ripple: FloatArray = blurred[::2] - blurred[1::2]
    return ripple


def _rebinned(values: FloatArray, bins: int) -> FloatArray:
    if values.shape[-1] % bins:
        return rebin(values, np.linspace(0, values.shape[-1], bins + 1))
    means: FloatArray = values.reshape(*values.shape[:-1], bins, -1).mean(axis=-1)
    return means
