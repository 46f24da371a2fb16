"""A recording's mean spectra, which every method keeps beside its own embeddings.

They answer two questions that the head does not: is this the very state of an example again, and
is it the same machine at all? They also show where two examples differ.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.ndimage import maximum_filter1d

from faultshot.arrays import FloatArray
from faultshot.methods.spectral_features import ENVELOPES, USABLE_BAND, blurs, split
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
RESONANCE_WIDTHS = ((1, 4), (2, 8), (4, 16))
"""The same for the resonances, which stay alike on one machine in any state."""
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
            variance = _ripple(floors, DETAIL_WIDTHS, 1).var(axis=0, ddof=1).mean(axis=-1)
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

    def change(self, example: "Fingerprint", band: float = 1) -> float:
        """How far the fine detail differs from an example's beyond chance, as an RMS in dB.

        It is that of the worst channel, over the share `band` of the frequencies.
        """
        squares = np.square(self._curves(band)[0] - example._curves(band)[0]).mean(axis=1)
        # The squares of pure noise scatter by a sixth of their mean, so 1.5 allows three sigmas.
        chance = 1.5 * (self.noise + example.noise + example.scatter)
        return float(10 / np.log(10) * np.sqrt(max((squares - chance).max(), 0)))

    def rise(self, example: "Fingerprint", band: float = 1) -> tuple[float, float]:
        """The most that a tone, and an envelope line, stand above the example's nearby, in dB.

        Unbalance and the impacts of an early fault show here, and hardly move the floor.
        """
        count = np.searchsorted(PEAK_EDGES[1:], band * PEAK_EDGES[-1], side="right")
        peaks, envelope = example._ceilings
        gain = np.median((self.peaks - example.peaks)[:, :count], axis=1, keepdims=True)
        tone = float((self.peaks - gain - peaks)[:, :count].max())
        comparable = band == 1 and self.envelope.size and envelope.size
        return tone, float((self.envelope - envelope).max()) if comparable else 0

    def machine_similarity(self, example: "Fingerprint", band: float = 1) -> float:
        """The correlation of the resonances with an example's, on the channel that agrees best."""
        return float(
            (self._curves(band)[1] * example._curves(band)[1]).sum(axis=2).mean(axis=1).max()
        )

    def _curves(self, band: float) -> tuple[FloatArray, FloatArray]:
        """The fine detail, and the resonances with a length of 1."""
        if band not in self._kept:
            # Every spectrum bends in its first bins, and one tall peak must not decide.
            peaks = np.stack([_ripple(self.floor, own, band) for own in RESONANCE_WIDTHS], axis=1)
            peaks = peaks[..., peaks.shape[-1] // 32 :]
            peaks = np.tanh(peaks / (2 * np.median(np.abs(peaks), axis=2, keepdims=True) + 1e-9))
            peaks /= np.linalg.norm(peaks, axis=2, keepdims=True) + 1e-9
            self._kept[band] = _ripple(self.floor, DETAIL_WIDTHS, band), peaks
        return self._kept[band]

    @cached_property
    def _ceilings(self) -> tuple[FloatArray, FloatArray]:
        """The highest peak, and the highest envelope line, near each bin."""
        return maximum_filter1d(self.peaks, 3), maximum_filter1d(self.envelope, 5)

    @cached_property
    def _kept(self) -> dict[float, tuple[FloatArray, FloatArray]]:
        return {}


def _rebinned(values: FloatArray, bins: int) -> FloatArray:
    return rebin(values, np.linspace(0, values.shape[-1], bins + 1))


def _ripple(floor: FloatArray, widths: tuple[int, int], band: float) -> FloatArray:
    narrow, wide = blurs(floor[..., : int(USABLE_BAND * band * BINS)], widths)
    ripple: FloatArray = narrow - wide
    return ripple
