"""How far one channel of a reading lies from a reference, with its speed allowed for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faultshot.analysis.zones import BAND
from faultshot.arrays import FloatArray
from faultshot.comparison.features import (
    BAND_EDGES,
    BANDS,
    OVERALL,
    VELOCITY,
    Features,
    decibels,
    order_cells,
)
from faultshot.comparison.reference import Reference
from faultshot.signals.demodulation import LOWEST_ORDER, USUAL_SHAFT_HZ
from faultshot.signals.filters import median
from faultshot.signals.lines import CLEAR
from faultshot.signals.spectra import SAMPLES_A_PERIOD

HIGH_BANDS = BAND_EDGES[1:] > BAND[1]
"""Those above the band of the velocity."""


@dataclass(frozen=True, eq=False)
class Comparison:
    reference: Reference
    features: Features
    same_condition: bool
    """If not, the speed, the load or the layout differs, and the limits are wide."""
    rises: FloatArray
    """(columns,): the dB over the reference, and NaN for what cannot be compared."""
    limits: FloatArray
    """(BANDS,): the rise from which each band has changed."""
    shape: float | None
    """The change of the spectrum's shape, as a share of its limit."""
    gain: float = 0
    """The dB that were put down to another gain, and taken off all rises."""
    across_kinds: bool = False
    """Whether a spectrum is held against waveforms at its speed and load, or the reverse."""

    @cached_property
    def band_rises(self) -> FloatArray:
        """(BANDS,): the rises, with that of a quiet band cut down. What is unknown is far below."""
        known = np.where(np.isnan(self.rises), -np.inf, self.rises)
        quiet = self.reference.thresholds.quiet_band
        most = np.where(HIGH_BANDS, known[OVERALL] + quiet, known[VELOCITY]).clip(quiet)
        # Even a quiet band can pass its limit by enough to count once it lasts.
        return np.asarray(np.minimum(known[:BANDS], np.maximum(most, self.limits + 2)))

    @cached_property
    def order_rises(self) -> FloatArray | None:
        """(cursors,): the dB by which each line of the train has grown, where that can be told.

        What the whole spectrum has risen by is no line's growth, and nor is what the speed adds.
        """
        levels, reference = self.features.orders, self.reference
        is_alike = self.same_condition or self.across_kinds
        if not (is_alike and levels and reference.orders.shape[1:] == levels.power.shape):
            return None
        bands = self.rises[:BANDS][np.isfinite(self.rises[:BANDS])]
        shared = max(float(np.sort(bands)[len(bands) // 4]), 0) if bands.size else 0
        allowed = shared + self.gain + max(reference.speed_rise(self.features), 0)
        return np.asarray(decibels(levels.power) - reference.order_centre - allowed)

    @cached_property
    def line_rises(self) -> FloatArray:
        """For each of the summary's envelope lines, its rise in dB. It is 0 where none is known."""
        features, reference = self.features, self.reference
        lines = features.summary.envelope_lines
        rises = np.zeros(len(lines))
        is_enough = len(reference) > 1 or reference.is_settled
        if not (self.same_condition and is_enough and reference.has_bands_of(features)):
            return rises
        here = (features.summary.bands.channel[lines.row] == features.row) & (
            lines.prominence > CLEAR - 1
        )
        band = np.searchsorted(features.band_rows, lines.row[here])
        usual = reference.depths[band, order_cells(features.summary, lines.hz[here])]
        deeper = decibels(lines.height[here] ** 2) - usual
        louder = (features.carriers - reference.carriers - self.gain)[band].clip(0)
        louder[features.summary.bands.whitened[lines.row[here]]] = 0
        rises[here] = np.where(deeper > reference.thresholds.deeper, deeper + louder, deeper)
        return rises.clip(0)


def compare(
    reference: Reference, features: Features, *, shape: bool = True, any_gain: bool = False
) -> Comparison:
    """Hold a channel against a reference of the same quantity. The `shape` may be left out.

    With `any_gain`, the rise that most bands share is put down to the sensor or its unit.
    """
    thresholds = reference.thresholds
    step = reference.speed_rise(features)
    rises, gain = features.levels - reference.centre, 0.0
    if any_gain and (known := rises[:BANDS][np.isfinite(rises[:BANDS])]).size:
        gain = float(median(known))
        rises -= gain
    rises = rises - rises.clip(min(step, 0), max(step, 0))
    if reference.has_condition_of(features):
        changes = reference.shape_changes(features) if shape else None
        change = None if changes is None else float(changes.min())
        return Comparison(reference, features, True, rises, reference.limits[:BANDS], change, gain)
    # The tones of another speed meet other resonances, so only the bands above them compare.
    limit = thresholds.most_limit + thresholds.other_condition + max(step, 0) / 2
    shaft_hz = features.rpm / 60 if features.rpm else USUAL_SHAFT_HZ
    top = min(features.layout.sample_rate, reference.layout.sample_rate) / SAMPLES_A_PERIOD
    outside = (BAND_EDGES[:-1] < LOWEST_ORDER * shaft_hz) | (BAND_EDGES[1:] > top)
    rises[:BANDS][outside] = rises[VELOCITY] = np.nan
    return Comparison(reference, features, False, rises, np.full(BANDS, limit), None, gain)
