"""The default method: spectra in Hz and in shaft orders, with nothing to train.

The views in Hz end at 80% of the band, below an anti-alias filter. Resonances are read from the
mean log spectrum, because a mean of logarithms passes over moving lines. The coupling of two bands
holds at any speed, because an impact rings the same bands at any rate.

The views do not use `teeth`: on the gearbox phm2009, averages in step with each shaft add under a
point of accuracy. A network's embedding as one more view gives more wrong verdicts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.errors import UsageError
from faultshot.methods import spectral_features as measured
from faultshot.methods.base import Budget, Layout, Tensors, TrainingSet
from faultshot.methods.spectral_features import blurs, detail, wide_blur
from faultshot.methods.views import View
from faultshot.signals import fft
from faultshot.signals.filters import smoothed
from faultshot.signals.rotation import Rotation
from faultshot.signals.spectra import rebin_evenly

SHORTEST_SECONDS = 0.1
"""The shortest capture that wireless sensors make, and the shortest default window."""
SLIP_BLUR = np.array([0.25, 0.5, 0.25])
"""A line is spread over its neighbouring bins, since the speed of two recordings is never quite the
same. Chosen on phm2009 in noise, and it holds on hit."""
WEIGHTS = {
    "shape": 1.9,
    "resonances 1": 1.7,
    "resonances 2": 1.8,
    "resonances 4": 2.8,
    "resonances 8": 2.2,
    "resonances 16": 0.3,
    "quiet spectrum": 0.5,
    "power": 0.7,
    "lines": 1.3,
    "coupling": 1.2,
    "orders": 1.4,
    "envelope": 0.2,
    "envelope lines": 1.8,
    "envelope shape": 0.7,
}
"""The starting weight of each view, from a softmax regression on phm2009, hit, cwru, uestc and adi,
with more for the views that serve in noise. benchmarks/left_out_rigs.py fits them with each rig
left out. Their sum sets how sharp the probabilities are with one condition labelled."""


@dataclass(frozen=True)
class Settings:
    """The method's own settings."""

    lines: bool = True
    """Given fault orders, let the pattern of fault lines decide before the views do."""


@dataclass(frozen=True)
class SpectralEncoder:
    """Measures windows, and turns the measurements into views."""

    layout: Layout
    weights: Mapping[str, float] = field(default_factory=WEIGHTS.copy, compare=False)

    @property
    def versions(self) -> Mapping[str, int]:
        return measured.VERSIONS

    def features(self, windows: FloatArray, rotations: Sequence[Rotation] | None) -> FloatArray:
        return measured.measure(windows, rotations, sample_rate=self.layout.sample_rate)

    def parts(self, features: FloatArray) -> dict[str, FloatArray]:
        return measured.split(features, self.layout.window)

    def views(self, features: FloatArray, band: float) -> list[View]:
        parts, share = self.parts(features), measured.USABLE_BAND * band
        floor, lines, quiet = (
            curves[:, : fft.prev_fast_len(max(8, int(share * curves.shape[1])), real=True)]
            for curves in (parts["floor"], parts["lines"], parts["quiet"])
        )
        tones = np.exp(lines)
        power = rebin_evenly(tones, tones.shape[1] // 6 + 1)
        coupling = _centred(
            parts["coupling"][:, measured.PAIRS[1] < max(3, share * measured.BANDS)]
        )
        curves = {
            **_floor_views(floor),
            "quiet spectrum": detail(quiet, 4),
            "power": _centred(np.log(power)),
            "lines": detail(np.log(smoothed(tones, SLIP_BLUR)), 32),
            "coupling": coupling / (_lengths(coupling) + 1e-9),
            "orders": detail(parts["orders"], 12),
            **_envelope_views(parts["envelope"], round(band * measured.ENVELOPES)),
        }
        return [
            View(name, values, self.weights[name], is_curve=True) for name, values in curves.items()
        ]

    def tensors(self) -> Tensors:
        return {}


def default_window(sample_rate: float, shortest: int) -> int:
    """One second, which is a dozen turns of even a slow shaft, or all of a shorter capture."""
    window = min(round(sample_rate), max(shortest, int(SHORTEST_SECONDS * sample_rate)))
    return max(window, measured.SHORTEST_WINDOW)


def fit(data: TrainingSet, settings: Settings, budget: Budget) -> SpectralEncoder:
    """Nothing is learned here: the head learns what tells the labels apart."""
    return restore(data.layout, settings, {}, budget.device)


def restore(layout: Layout, settings: Settings, tensors: Tensors, device: str) -> SpectralEncoder:
    if layout.window < measured.SHORTEST_WINDOW:
        raise UsageError(
            f"A window of {layout.window} samples is too short for this method. "
            f"Set `window` to {measured.SHORTEST_WINDOW} or more."
        )
    return SpectralEncoder(layout)


def _floor_views(floor: FloatArray) -> dict[str, FloatArray]:
    """The broad shape, and the resonances at five widths, since no width serves every machine."""
    widths = (1, 2, 4, 8, 16, 32, 64)
    blurred = dict(zip(widths, blurs(floor, widths), strict=True))
    views = {"shape": _centred(blurred[4][:, ::4])}
    for width in widths[:-2]:
        # A blurred curve needs fewer points, and the head's cost grows with their number.
        ripple = (blurred[width] - blurred[4 * width])[:, :: max(1, width // 2)]
        if width < 8:
            # Narrow peaks are often tones that move with the speed, so their height is limited.
            deviation = _lengths(_centred(ripple)) / ripple.shape[1] ** 0.5
            ripple = np.tanh(ripple / (deviation + 1e-9))
        views[f"resonances {width}"] = ripple
    return views


def _envelope_views(envelope: FloatArray, bands: int) -> dict[str, FloatArray]:
    """The rhythm of impacts in the lowest `bands`: whole, as lines up to order 5, and blurred."""
    if not bands:
        return {}
    each = envelope.reshape(len(envelope), measured.ENVELOPES, -1)[:, :bands]
    low = each[:, : measured.ENVELOPES - 1, :80].mean(axis=1)
    return {
        "envelope": each.reshape(len(each), -1),
        "envelope lines": detail(low, 16),
        "envelope shape": wide_blur(each, 16)[..., ::8].reshape(len(each), -1),
    }


def _centred(curves: FloatArray) -> FloatArray:
    centred: FloatArray = curves - curves.sum(axis=1, keepdims=True) / curves.shape[1]
    return centred


def _lengths(curves: FloatArray) -> FloatArray:
    lengths: FloatArray = np.sqrt(np.vecdot(curves, curves))[:, None]
    return lengths
