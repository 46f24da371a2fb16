"""One score for every family of envelope lines: the log odds that a damaged bearing makes it.

It is a sum of terms. Each is one measured fact times a weight, so an answer can say what counted.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faultshot.analysis.families import FILLED, SPREAD, Families
from faultshot.analysis.speed import Speed
from faultshot.analysis.summary import Summary
from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.physics.bearing.floor import floor_spread
from faultshot.physics.bearing.parts import Part, fit_of, on_train, parts_of
from faultshot.physics.bearing.thresholds import THRESHOLDS, Thresholds
from faultshot.signals.demodulation import USUAL_SHAFT_HZ
from faultshot.signals.lines import CLEAR, MAINS_HZ, WANDER, Lines
from faultshot.signals.spectra import SAMPLES_A_PERIOD

SIGNS = {
    "depth": +1,
    "clarity": +1,
    "lead": +1,
    "noise": +1,
    "ringing": +1,
    "level": +1,
    "fit": +1,
    "odd rate": -1,
    "motor": -1,
    "mains": -1,
    "beats": -1,
    "comb": -1,
    "other shaft": -1,
    "pounding": -1,
    "slow sensor": -1,
    "no speed": -1,
}
"""The terms, and whether each can speak only for damage or only against it. Each measure is about
0 for a family of the usual depth of which nothing else is known."""
_MOST_FAMILIES = 24
_FAINTEST_FIRST = 3.2
_HUM = np.outer(MAINS_HZ, [1, 2]).ravel()


@dataclass(frozen=True, eq=False)
class Candidates:
    """The families that a bearing could have made. Arrays are (families,) unless they say so."""

    families: Families
    speed: Speed | None
    parts: list[Part]
    fits: FloatArray
    """(families, parts), as `fit_of` gives them."""
    thresholds: Thresholds

    @cached_property
    def depth(self) -> FloatArray:
        """In the deepest of its `clear_rows`."""
        return np.asarray((self.families.heights * self.clear_rows).max(axis=1))

    @cached_property
    def clear_rows(self) -> BoolArray:
        """(families, rows): those that show a family about as clearly as any."""
        clarities = self.families.clarities
        return np.asarray(clarities >= 0.6 * clarities.max(axis=1, keepdims=True))

    @cached_property
    def orders(self) -> FloatArray:
        return self.families.hz / (self.speed.hz if self.speed else USUAL_SHAFT_HZ)

    @cached_property
    def is_overtone(self) -> BoolArray:
        """Whether it is only every m-th harmonic of a slower family.

        An inner race's sidebands can fill the same places, but they miss that family's first line.
        """
        between = self.families.between
        divisors = 2 + np.arange(between.shape[1])
        has_first = self._slower_lines(self.families.summary.envelope_lines, divisors) > 0
        return np.asarray(((between > FILLED) & has_first).any(axis=1))

    @cached_property
    def on_mains(self) -> BoolArray:
        hz, error = self.families.hz[:, None], self.families.error[:, None]
        return np.asarray((np.abs(hz - _HUM) < error + WANDER * _HUM).any(axis=1))

    @cached_property
    def on_shaft(self) -> BoolArray:
        """Whether it is a harmonic of the shaft. A speed that is only stated tells that of the
        first two, and of others only where no part fits."""
        if not self.speed:
            return np.zeros(len(self.families), bool)
        whole, error = np.maximum(np.rint(self.orders), 1), self.speed.error
        rough = np.where(self.fits.sum(axis=1) > 1, 0, self.thresholds.slip / 2)
        leeway = np.where((self.speed.source == "nominal") & (whole > 2), rough, error)
        missed = np.abs(self.orders / whole - 1) - self.families.error / self.families.hz
        return np.asarray((missed < leeway) & (leeway > 0))

    @cached_property
    def measures(self) -> Mapping[str, FloatArray | float]:
        """What each of `SIGNS` weighs."""
        families, summary = self.families, self.families.summary
        if not len(families):
            return {}
        bands, count = summary.bands, len(summary.envelope)
        clarity = families.clarities.max(axis=1)
        heights, clarities = families.heights[:, :count], families.clarities[:, :count]
        channel = bands.channel[heights.argmax(axis=1)]
        # Whitening cuts out tones, so their beats show only in the plain bands.
        whitened = bands.whitened if bands.whitened.any() else ~bands.whitened
        plain, white = ((clarities * rows).max(axis=1) for rows in (~bands.whitened, whitened))
        in_g = np.array([motion.in_g(1) if motion else 0 for motion in summary.motions])
        level = (heights * bands.level * in_g[bands.channel]).max(axis=1)
        usual_level = 0.05 * (self.speed.hz / USUAL_SHAFT_HZ if self.speed else 1)
        is_slow = summary.sample_rate / SAMPLES_A_PERIOD <= self.thresholds.ringing_hz
        # A peak of the noise is as deep as the noise is high, so a depth counts once it is clear.
        depth = self.depth * np.minimum(clarity / 1.2, 1)
        lines = summary.tones.followed_by(summary.envelope_lines, first_row=0)
        slower = self._slower_lines(lines, np.array([2, 3])).max(axis=1)
        measures: dict[str, FloatArray | float] = {
            "depth": np.log(depth.clip(0.03, 1.5) / self.thresholds.usual_depth),
            "clarity": np.minimum(clarity, 4) - 3,
            "lead": np.log((clarity + 0.5) / (self._rivals(clarity) + 0.5)).clip(-1, 1),
            "level": np.log(np.clip(np.where(level > 0, level / usual_level, 1), 1 / 4, 4)),
            "other shaft": np.log(np.clip(slower / CLEAR, 1, 6)) / np.log(6),
            "mains": self.on_mains.astype(float),
            "beats": np.clip(plain - 3 * white, 0, 6) / 6,
            "comb": np.maximum(families.between.max(axis=1) - 0.25, 0),
        }
        if summary.kind == "waveform":
            measures["noise"] = self._thinned() * np.exp(-floor_spread(summary)[channel] / 6)
            measures["slow sensor"] = float(is_slow)
        if summary.matched_lines is not None:
            # Strikes ring the resonances, which the matched envelopes listen to.
            matched = families.heights[:, count:].max(axis=1, initial=0)
            measures["ringing"] = np.log(np.clip(matched / self.depth, 0.3, 1))
        if not self.speed:
            return measures | {"no speed": 1.0}
        measures["pounding"] = np.minimum(self._pounding(self.speed) / 0.3, 1)
        return measures | self._order_measures(heights[:, whitened].max(axis=1))

    @cached_property
    def terms(self) -> Mapping[str, FloatArray]:
        """The measures times their weights."""
        ones, weights = np.ones(len(self.families)), self.thresholds.weights
        terms = {name: weights.get(name, 0) * value * ones for name, value in self.measures.items()}
        return terms | {"base": weights["base"] * ones}

    def _order_measures(self, white_depth: FloatArray) -> dict[str, FloatArray | float]:
        orders, fit = self.orders, self.fits.sum(axis=1)
        if (speed := self.families.summary.speed) and speed.rival:
            # That speed may be a louder neighbour's, so a fit to it proves nothing.
            fit = np.minimum(fit, 1)
        # A motor pulses at twice its supply, which is its poles in orders, give or take its slip.
        poles = np.clip(2 * np.rint(orders / 2), 2, 8)
        # A stated bearing may be the wrong one, or not the only one.
        misfit = self.thresholds.misfit if self.families.summary.description.bearings else 1
        return {
            "fit": np.log(misfit + fit),
            "odd rate": np.clip(3 * np.log(np.maximum(2.6 / orders, orders / 15)), 0, 1)
            / (1 + fit),
            "motor": np.exp(-0.5 * ((orders / poles - 1) / 0.025) ** 2)
            * np.maximum(1 - white_depth / 0.7, 0),
        }

    def _thinned(self) -> FloatArray:
        """The share of each family's depth that broadband noise may have taken.

        Noise that leaves any line deep has thinned none. A piece of the matched filter has
        already won back what it shows more than the whole.
        """
        left = np.clip(self.families.whole_heights.max(axis=1) / self.depth, 0.4, 1)
        return np.asarray(left * max(1 - self.families.lines.height.max(), 0))

    def _slower_lines(self, lines: Lines, divisors: IntArray) -> FloatArray:
        """(families, divisors): the prominence of a clear line at just that share of the rate."""
        rates, errors = (
            self.families.hz[:, None] / divisors,
            self.families.error[:, None] / divisors,
        )
        lines = lines[(lines.prominence > CLEAR) & (lines.hz < rates.max(initial=0) + 1)]
        near = np.abs(lines.hz - rates[..., None]) < lines.error + errors[..., None]
        return np.asarray((near * lines.prominence).max(axis=2, initial=0))

    def _pounding(self, speed: Speed) -> FloatArray:
        """The depth of the first two harmonics of the shafts, gears and belts.

        It counts only in a family's `clear_rows`. Elsewhere it may be a neighbour's at like speed.
        """
        lines, train = self.families.lines, self.families.summary.description.train
        first_two = lines.at(speed.hz * np.array([1.0, 2.0]), within=speed.error).any(axis=1)
        first_two |= on_train(train, speed, lines.hz, lines.error, harmonics=2)
        squares = np.bincount(lines.row, first_two * lines.height**2, self.clear_rows.shape[1])
        return np.asarray(np.sqrt((squares * self.clear_rows).max(axis=1)))

    def _rivals(self, clarity: FloatArray) -> FloatArray:
        """The clarity of the clearest family that is no kin, and no harmonic of some shaft."""
        orders, error = self.orders, self.speed.error if self.speed else 0
        gaps = np.arange(1, 5)[:, None, None] * orders[:, None] - orders
        steps = np.rint(gaps).clip(-3, 3) * bool(self.speed)
        leeway = 0.02 + SPREAD * (gaps + orders) + np.abs(steps) * error / 2
        kin = (np.abs(gaps - steps) < leeway).any(axis=0)
        rivals = ~(kin | kin.T) & ~self.on_shaft & (self.families.between.max(axis=1) < 0.5)
        return np.asarray((clarity * rivals).max(axis=1, initial=0))


def find_candidates(
    summary: Summary, speed: Speed | None, thresholds: Thresholds = THRESHOLDS
) -> Candidates:
    """The clearest families at a race's rates, and those at the rates of the described parts."""
    lines = summary.envelope_lines
    if summary.matched_lines is not None:
        lines = lines.followed_by(summary.matched_lines, first_row=len(summary.envelope))
    shaft_hz = speed.hz if speed else USUAL_SHAFT_HZ
    parts = parts_of(summary.description, speed, thresholds) if speed else []
    rates = [thresholds.slow_orders[1] * shaft_hz, 1.25 * thresholds.race_orders[1] * shaft_hz]
    rates += [part.hz * share for part in parts for share in (0.95, 1.05)]
    usable = (
        (lines.prominence > _FAINTEST_FIRST) & (lines.hz > min(rates)) & (lines.hz < max(rates))
    )
    families = Families.of(summary, lines, lines[usable].distinct(within=SPREAD))
    fits = fit_of(parts, families.hz, families.error, thresholds)
    merit = families.clarities.max(axis=1) + np.minimum(fits.sum(axis=1), 3)
    best = np.argsort(-merit)[:_MOST_FAMILIES]
    return Candidates(families[best], speed, parts, fits[best], thresholds)
