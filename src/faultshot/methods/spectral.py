"""The default method: spectra in Hz and in shaft orders, with nothing to train."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from faultshot.arrays import FloatArray
from faultshot.errors import UsageError
from faultshot.methods.base import Budget, Layout, Tensors, TrainingSet
from faultshot.methods.spectral_features import BANDS, FRAME, PAIRS, measure, part_sizes
from faultshot.methods.views import View
from faultshot.signals.rotation import Rotation
from faultshot.signals.spectra import rebin

SHORTEST_WINDOW = 2 * FRAME
USABLE_BAND = 0.8
"""Above this share of the band, a spectrum shows the instrument's anti-alias filter."""
DETAIL_TRUST = {1: 1.0, 2: 1.5, 4: 2.5, 8: 1.5, 16: 1.3}
"""For each width of resonance, in bins of the floor. No one width serves every machine."""
SIGNATURE = ("resonances 4", "resonances 8", "resonances 16")


@dataclass(frozen=True)
class Settings:
    """The method's own settings."""

    lines: bool = True
    """Given fault orders, let the pattern of fault lines decide before the views do."""


@dataclass(frozen=True)
class SpectralEncoder:
    """Measures windows, and cuts the measurements into views."""

    layout: Layout

    def features(self, windows: FloatArray, rotations: Sequence[Rotation] | None) -> FloatArray:
        return measure(windows, rotations, sample_rate=self.layout.sample_rate)

    def views(self, features: FloatArray, band: float) -> list[View]:
        sizes = part_sizes(self.layout.window)
        ends = np.cumsum(list(sizes.values()))
        parts = dict(zip(sizes, np.split(features, ends[:-1], axis=1), strict=True))
        share = USABLE_BAND * band
        floor, lines, quiet = (
            parts[name][:, : fft.prev_fast_len(max(8, int(share * sizes[name])), real=True)]
            for name in ("floor", "lines", "quiet")
        )
        widths = (1, 2, 4, 8, 16, 32, 64)
        blurred = dict(zip(widths, _blurs(floor, widths), strict=True))
        power = rebin(np.exp(lines), np.linspace(0, lines.shape[1], lines.shape[1] // 6 + 2))
        coupling = _level(parts["coupling"][:, PAIRS[1] < max(3, share * BANDS)])
        curves = [
            ("shape", _level(blurred[4][:, ::4]), 0.8),
            *(
                (f"resonances {width}", blurred[width] - blurred[4 * width], trust)
                for width, trust in DETAIL_TRUST.items()
            ),
            ("quiet spectrum", _detail(quiet, 4), 1.2),
            ("power", _level(np.log(power)), 0.8),
            ("lines", _detail(lines, 32), 1.0),
            ("coupling", coupling / (np.linalg.norm(coupling, axis=1, keepdims=True) + 1e-9), 1.7),
            ("orders", _detail(parts["orders"], 12), 2.0),
            ("envelope", parts["envelope"][:, : round(band * 4) * sizes["envelope"] // 4], 0.8),
        ]
        return [
            View(name, values, trust, is_curve=True, is_signature=name in SIGNATURE)
            for name, values, trust in curves
            if values.shape[1]
        ]

    def tensors(self) -> Tensors:
        return {}


def default_window(sample_rate: float, shortest: int) -> int:
    """One second: a dozen turns of even a slow shaft."""
    return max(round(sample_rate), SHORTEST_WINDOW)


def fit(data: TrainingSet, settings: Settings, budget: Budget) -> SpectralEncoder:
    """Nothing is learned here: the head learns what tells the labels apart."""
    return restore(data.layout, settings, {}, budget.device)


def restore(layout: Layout, settings: Settings, tensors: Tensors, device: str) -> SpectralEncoder:
    if layout.window < SHORTEST_WINDOW:
        raise UsageError(
            f"A window of {layout.window} samples is too short for this method. "
            f"Use --window {SHORTEST_WINDOW} or more."
        )
    return SpectralEncoder(layout)


def _blurs(curves: FloatArray, widths: Sequence[float]) -> FloatArray:
    """(widths, n, d): Gaussian blurs of (n, d) with mirrored ends, which are products of DCTs."""
    angles = np.arange(curves.shape[1]) * np.pi / curves.shape[1]
    gains = np.exp(-np.minimum(np.outer(widths, angles) ** 2 / 2, 30)).astype(np.float32)
    blurred: FloatArray = fft.idct(fft.dct(curves) * gains[:, None])
    return blurred


def _detail(curves: FloatArray, width: float) -> FloatArray:
    detail: FloatArray = curves - _blurs(curves, [width])[0]
    return detail


def _level(curves: FloatArray) -> FloatArray:
    levelled: FloatArray = curves - curves.mean(axis=1, keepdims=True)
    return levelled
