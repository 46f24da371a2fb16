"""Impacts that keep no steady rhythm, and so make no line.

A damaged ball strikes only while its defect lies in the rolling track, and it turns about a new
axis each time it leaves the load. Its strikes come in short bursts with no common phase. Within a
burst they still follow one another at the ball's own interval, which the autocorrelation shows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, ndimage

from faultshot.analysis.envelope import Envelopes
from faultshot.arrays import FloatArray, IntArray
from faultshot.findings import SUSPECT
from faultshot.machine.orders import FaultOrders
from faultshot.signals.spectra import noise_floor

# A ball slips most as it enters and leaves the load, which is when its bursts begin and end.
_SLIP = 0.05
# Lines are cut down to this many times the median power within this many orders.
_LINE_LIMIT, _LINE_WIDTH = 6, 0.15
# The envelope of Gaussian noise varies by this share of its squared mean.
_RAYLEIGH = 4 / np.pi - 1
# Impacts come and go within fewer turns than this, and the level of the noise over more.
_LEVEL_TURNS = 8
# Standard errors to strength: of strikes one interval apart, and of those two apart.
_NEXT = ((2.5, 4), (0, 1))
_NEXT_BUT_ONE = ((0, 2), (0.5, 1))
# Depth to strength. Only what is left of the lines gives less than the first on a sound machine.
_DEPTHS = ((0.1, 0.2, 0.3), (0, 0.5, 1))
# A line this prominent is a steady rhythm, and its skirts would pass for bursts.
_STEADY = 12
# The correlation, and its size in standard errors, from which a ball is not ruled out.
_ECHO, _ECHO_ERRORS = 0.08, 2


@dataclass(frozen=True)
class Bursts:
    """Strikes that follow one another at about the interval of `fault`."""

    fault: str
    order: float
    row: int
    depth: float
    """Of the steady modulation that would be as self-similar over that interval."""
    significance: float
    """In standard errors."""
    strength: float


@dataclass(frozen=True)
class Irregularity:
    """What the whitened envelopes hold besides their steady lines."""

    envelopes: Envelopes
    orders: FaultOrders

    @cached_property
    def depth(self) -> float:
        """Of the steady modulation that would vary as much beyond what noise does."""
        # Noise fluctuates less the more of its independent samples each step averages.
        hz = np.diff(self.envelopes.bands[self._rows], axis=-1)[:, 0]
        noise = _RAYLEIGH * np.minimum(1, self.envelopes.step_rate / hz)
        # A level that drifts, as on a run-up, raises the variance by more than it raises the mean.
        values = self.envelopes.values[self._rows]
        starts = np.arange(0, values.shape[-1], _LEVEL_TURNS * self.envelopes.samples_per_turn)
        counts = np.diff(starts, append=values.shape[-1])
        levels = 1 + np.add.reduceat(values, starts, axis=-1) / counts
        noise *= np.average(levels**2, weights=counts, axis=-1)
        excess = np.mean(self._residue**2, axis=-1) - noise
        return float(np.sqrt(2 * max(excess.max(), 0)))

    def bursts(self) -> Bursts | None:
        """The strongest rhythm of strikes, if it has a fault's interval."""
        per_turn, strikes = self.envelopes.samples_per_turn, self._strikes
        if not strikes or not self._long_enough:
            return None
        trials = np.geomspace(0.8 * min(strikes.values()), 1.25 * max(strikes.values()), 300)
        once, twice = (self._similarity(k * per_turn / trials) for k in (1, 2))
        row, trial = np.unravel_index(np.argmax(once + twice), once.shape)
        order = float(trials[trial])
        (offset, fault), *others = sorted((abs(order / at - 1), f) for f, at in strikes.items())
        if offset > _SLIP:
            return None

        depth = float(np.sqrt(2 * max(0, once[row, trial])))
        following, next_but_one = (
            _significance(self._residue[row], k * per_turn / order) for k in (1, 2)
        )
        strength = float(
            min(
                np.interp(following, *_NEXT),
                np.interp(next_but_one, *_NEXT_BUT_ONE),
                np.interp(depth, *_DEPTHS),
            )
        )
        lines = self.envelopes.lines
        steady = (
            (lines.prominence > _STEADY) & (lines.height > depth / 2) & (lines.order > order / 2)
        )
        if (steady & (lines.row == self._rows[row])).any():
            return None
        # A damaged race is struck by every ball in turn, so bursts alone never name one.
        if fault != "ball" or len(others) < 2 or others[0][0] < 2 * offset + 0.02:
            strength = min(strength, SUSPECT + 0.05)
        return Bursts(fault, order, int(self._rows[row]), depth, following, strength)

    def echoes_ball(self) -> bool:
        """Whether impacts tend to have another one a ball's interval later, however faintly."""
        if "ball" not in self._strikes or not self._long_enough:
            return False
        interval = self.envelopes.samples_per_turn / self._strikes["ball"]
        lags = interval * np.linspace(1 - _SLIP, 1 + _SLIP, 11)
        similarity = self._similarity(lags)
        row, lag = np.unravel_index(np.argmax(similarity), similarity.shape)
        alike = similarity[row, lag] > _ECHO * self._autocorrelation[row, 0]
        return bool(alike and _significance(self._residue[row], lags[lag]) > _ECHO_ERRORS)

    @property
    def _strikes(self) -> dict[str, float]:
        return {fault: order for fault, order in self.orders.strikes.items() if fault != "cage"}

    @property
    def _long_enough(self) -> bool:
        turns = self.envelopes.values.shape[-1] / self.envelopes.samples_per_turn
        return bool(turns * min(self._strikes.values()) > 12)

    @cached_property
    def _rows(self) -> IntArray:
        return np.flatnonzero(self.envelopes.whitened)

    @cached_property
    def _residue(self) -> FloatArray:
        """(rows, samples) without steady lines, and without what is slower than the strikes."""
        values, per_turn = self.envelopes.values[self._rows], self.envelopes.samples_per_turn
        length = fft.next_fast_len(values.shape[-1], real=True)
        spectrum = fft.rfft(values, length)
        power = np.abs(spectrum) ** 2
        width = max(16, round(_LINE_WIDTH * length / per_turn))
        limit = _LINE_LIMIT * noise_floor(power, width=width)
        spectrum *= np.sqrt(limit / np.maximum(power, limit))
        residue = fft.irfft(spectrum, length)[:, : values.shape[-1]]
        # A mean over no more than one interval leaves lags of an interval and more unbiased.
        interval = per_turn / max(self._strikes.values(), default=5)
        slow = ndimage.uniform_filter1d(residue, int(interval / 2) * 2 + 1, axis=-1)
        fast: FloatArray = residue - slow
        return fast

    @cached_property
    def _autocorrelation(self) -> FloatArray:
        length = fft.next_fast_len(self._residue.shape[-1], real=True)
        both: FloatArray = fft.irfft(np.abs(fft.rfft(self._residue, length)) ** 2, length) / length
        return both

    def _similarity(self, lags: FloatArray) -> FloatArray:
        """(rows, lags): the autocorrelation, on a parabola through the three nearest samples."""
        index = np.rint(lags).astype(np.int64)
        t = lags - index
        a, b, c = (self._autocorrelation[:, index + step] for step in (-1, 0, 1))
        values: FloatArray = b + t * (c - a) / 2 + t * t * ((a + c) / 2 - b)
        return values


def _significance(values: FloatArray, lag: float) -> float:
    """By how many standard errors (samples,) resembles itself `lag` samples later.

    The error comes from the products themselves, so n chance pairs of knocks score at most
    the root of n, however loud they are.
    """
    whole, share = int(lag), float(lag % 1)
    later = values[whole:-1] * (1 - share) + values[whole + 1 :] * share
    products = values[: len(later)] * later
    sums = np.add.reduceat(products, np.arange(0, len(products), max(1, round(lag / 2))))
    return float(sums.sum() / max(np.sqrt(sums @ sums), 1e-12))
