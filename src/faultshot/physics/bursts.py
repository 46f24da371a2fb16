"""Impacts that keep no steady rhythm, and so make no line.

A damaged ball strikes only while its defect lies in the rolling track, and it turns about a new
axis each time it leaves the load. Its strikes come in short bursts with no common phase. Within a
burst they still follow one another at the ball's own interval, which the autocorrelation shows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from faultshot.arrays import FloatArray
from faultshot.physics.envelope import Envelopes
from faultshot.physics.orders import FaultOrders
from faultshot.signals.spectra import noise_floor

# A ball slips most as it enters and leaves the load, which is when its bursts begin and end.
_SLIP = 0.05
# Lines are cut down to this many times the median power around them.
_LINE_LIMIT = 6
# The envelope of Gaussian noise varies by this share of its squared mean.
_RAYLEIGH = 4 / np.pi - 1
# Standard errors to strength: of strikes one interval apart, and of those two apart.
_NEXT = ((2.5, 4), (0, 1))
_NEXT_BUT_ONE = ((0, 2), (0.5, 1))
# Depth to strength. A burst fills a small part of the time, so it averages shallower than a line.
_DEPTHS = ((0.05, 0.1, 0.2), (0, 0.5, 1))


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


def find_bursts(envelopes: Envelopes, orders: FaultOrders) -> tuple[Bursts | None, float]:
    """The clearest bursts at a fault's interval, and the depth of all impacts that make no line."""
    strikes = {fault: order for fault, order in orders.strikes.items() if fault != "cage"}
    rows = np.flatnonzero(envelopes.whitened)
    per_turn = envelopes.samples_per_turn
    lowest = min(strikes.values(), default=3)
    residue = _without_lines(envelopes.values[rows], per_turn=per_turn, lowest=lowest / 2)
    energy = np.mean(residue**2, axis=-1)
    # Noise alone fluctuates less the more of its independent samples each step averages.
    hz = np.diff(envelopes.bands[rows], axis=-1)[:, 0]
    noise = _RAYLEIGH * np.minimum(1, 1.2 * envelopes.step_rate / hz)
    roughness = float(np.sqrt(2 * np.maximum(energy - noise, 0).max()))
    if not strikes or residue.shape[-1] < 8 * per_turn / lowest:
        return None, roughness

    length = fft.next_fast_len(residue.shape[-1], real=True)
    lags = np.arange(int(3 * per_turn / lowest) + 2)
    similarity = fft.irfft(np.abs(fft.rfft(residue, length)) ** 2, length)[:, lags] / length
    trials = np.geomspace(0.8 * lowest, 1.25 * max(strikes.values()), 200)
    combs = sum(_between(similarity, k * per_turn / trials) for k in (1, 2))
    row, trial = np.unravel_index(np.argmax(combs), np.shape(combs))
    order, interval = float(trials[trial]), per_turn / trials[trial]
    offsets = sorted((abs(order / at - 1), fault) for fault, at in strikes.items())
    offset, fault = offsets[0]
    if offset > _SLIP:
        return None, roughness

    depth = float(np.sqrt(2 * max(0, _between(similarity, np.array([interval]))[row, 0])))
    following, next_but_one = (_significance(residue[row], k * interval) for k in (1, 2))
    strength = min(
        np.interp(following, *_NEXT),
        np.interp(next_but_one, *_NEXT_BUT_ONE),
        np.interp(depth, *_DEPTHS),
    )
    # A damaged race is struck by every ball in turn, so bursts alone never name one.
    if fault != "ball" or len(offsets) < 3 or offsets[1][0] < 2 * offset + 0.02:
        strength = min(strength, 0.4)
    return Bursts(fault, order, int(rows[row]), depth, following, float(strength)), roughness


def _without_lines(values: FloatArray, *, per_turn: int, lowest: float) -> FloatArray:
    """(rows, samples) without steady lines, and without what is slower than the order `lowest`."""
    length = fft.next_fast_len(values.shape[-1], real=True)
    spectrum = fft.rfft(values, length)
    power = np.abs(spectrum) ** 2
    turns = length / per_turn
    limit = _LINE_LIMIT * noise_floor(power, width=max(16, round(0.15 * turns)))
    orders = np.arange(spectrum.shape[-1], dtype=np.float32) / np.float32(turns)
    gain = np.sqrt(limit / np.maximum(power, limit)) * np.minimum(orders / lowest, 1) ** 2
    residue: FloatArray = fft.irfft(spectrum * gain, length)[:, : values.shape[-1]]
    return residue


def _between(values: FloatArray, places: FloatArray) -> FloatArray:
    """(rows, samples) read at fractional `places`."""
    index = places.astype(np.int64)
    share = places - index
    read: FloatArray = values[:, index] * (1 - share) + values[:, index + 1] * share
    return read


def _significance(values: FloatArray, interval: float) -> float:
    """By how many standard errors (samples,) resembles itself `interval` samples later.

    The error comes from the products themselves, so n chance pairs of knocks score at most
    the root of n, however loud they are.
    """
    values = ndimage.uniform_filter1d(values, max(1, round(interval / 8)))
    count = len(values) - int(interval) - 1
    products = values[:count] * _between(values[None], np.arange(count) + interval)[0]
    sums = np.add.reduceat(products, np.arange(0, count, max(1, round(interval / 2))))
    return float(sums.sum() / max(np.sqrt(sums @ sums), 1e-12))
