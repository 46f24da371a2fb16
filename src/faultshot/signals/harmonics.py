"""The shaft's speed from its harmonics, near a stated speed.

Every line that could be one of the first harmonics proposes a speed. A speed gains for each of its
harmonics that shows, by how unlikely so prominent a line is to lie there by chance, and loses for
each that does not. The constants were chosen on cwru, hit and adi, and hold on uestc and mfpt.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.signals.lines import CLEAR, MAINS_HZ, WANDER, Lines

SPEED_SEARCH = 0.11
"""How far, as a share, the true speed may lie from the stated one."""
STATED_SPREADS = (0.005, 0.04)
"""A stated speed is either a reading, or a nameplate or set point. These are their spreads."""
SHOWS = np.array([[0.8, 0.6, 0.45, 0.3, 0.3, 0.3, 0.2, 0.2], [0.4, 0.4, 0.2, 0.1, 0.1, 0, 0, 0]])
"""The chance that each harmonic of a shaft shows: in the spectrum, and in an envelope spectrum."""
CONFIRMED = 0.9
"""How probable a speed must be, against all others and against no shaft lines at all."""
FEWEST_TURNS = 6
"""With fewer turns, neighbouring harmonics run into one another."""
PLENTY = 30
"""Odds above this count only to the power of 0.4."""
_MOST_LINES = 40


@dataclass(frozen=True)
class Proposal:
    """The likeliest speed."""

    rpm: float
    certainty: float
    """From 0 to 1, how probable it is."""


def refine_rpm(tones: Lines, envelope: Lines, *, rpm: float, seconds: float) -> float | None:
    """The speed near `rpm` whose harmonics show, or None if none clearly do."""
    stated = rpm / 60
    if stated * seconds < FEWEST_TURNS:
        return None
    low, high = (1 - SPEED_SEARCH) * stated, (1 + SPEED_SEARCH) * stated
    hz, ratio, width = propose_speeds(tones, envelope, low, high)
    prior = bell(np.log(hz / stated)[:, None], np.array(STATED_SPREADS)).mean(axis=1)
    # A motor's supply and a bearing's sidebands make lines close to 1x, but seldom taller ones.
    near = tones[(tones.hz > low) & (tones.hz < high) & ~is_hum(tones)]
    first = (near.at(hz) * near.prominence[:, None]).max(axis=0, initial=CLEAR)
    prior *= (first / near.prominence.max(initial=CLEAR)) ** 2
    # Every second or third harmonic of a knocking cage passes for a shaft at some wrong speed.
    deep = envelope[envelope.prominence > 2 * CLEAR]
    overtone = (deep.at(hz / 2) | deep.at(hz / 3)).any(axis=0)
    prior *= ~overtone | (first > 2 * CLEAR) | (np.abs(hz / stated - 1) < 4 * STATED_SPREADS[0])
    best = likeliest(
        hz, prior * tempered(ratio * width), within=max(4 * WANDER, 0.25 / seconds / stated)
    )
    return best.rpm if best and best.certainty >= CONFIRMED else None


def tempered(odds: FloatArray) -> FloatArray:
    """Other things than a shaft make rows of lines, so overwhelming odds count for less."""
    lowered: FloatArray = np.minimum(odds, PLENTY * (odds / PLENTY) ** 0.4)
    return lowered


def propose_speeds(
    tones: Lines, envelope: Lines, low: float, high: float, *, also: Sequence[float] = ()
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Speeds in Hz from `low` to `high`, their likelihood ratios, and their widths as shares.

    `also` holds speeds that something other than a low harmonic suggests.
    """
    count = SHOWS.shape[1]
    tables = [distinct_lines(lines, 0.9 * low, (count + 0.1) * high) for lines in (tones, envelope)]
    proposed = np.concatenate(
        [lines.hz / k for lines in tables for k in (1, 2, 3)] + [np.array(also)]
    )
    hz = np.sort(proposed[(proposed >= low) & (proposed <= high)])
    hz = hz[hz - np.concatenate([[0], hz[:-1]]) > WANDER * hz]
    if not len(hz):
        return hz, hz, hz
    numbers = np.arange(1, count + 1)
    for _ in range(2):  # The second pass is at the speed that fits all the harmonics best.
        targets = hz[:, None] * numbers
        factors, total, moment = [], np.full(len(hz), 1e-9), 1e-9 * hz
        for lines, shows in zip(tables, SHOWS, strict=True):
            ratio, at, spread = _match(lines, targets, hz)
            factors.append(1 - shows + shows * ratio)
            weight = (shows * ratio / factors[-1]) * (numbers / spread) ** 2
            total += weight.sum(axis=1)
            moment += (weight * at / numbers).sum(axis=1)
        hz = moment / total
    # A vane, a gear or a bearing has harmonics too, which fit every m-th of some wrong speed.
    # So the family that does most for a speed counts for no more than its other harmonics do.
    logs = np.log(factors)
    gains = np.maximum(logs, 0).sum(axis=0)
    borrowed = (gains @ (numbers[:, None] % numbers[1:] == 0)).max(axis=1)
    evidence = logs.sum(axis=(0, 2)) - np.maximum(2 * borrowed - gains.sum(axis=1), 0)
    return hz, np.exp(evidence), np.minimum(2.5 / np.sqrt(total) / hz, 0.02)


def is_hum(lines: Lines) -> BoolArray:
    """A two-pole motor turns just under the mains frequency, so only an exact hit is hum."""
    return lines.on_multiples(MAINS_HZ[0], within=0.0006) | lines.on_multiples(
        MAINS_HZ[1], within=0.0006
    )


def distinct_lines(lines: Lines, low: float, high: float, *, most: int = _MOST_LINES) -> Lines:
    """The most prominent lines of all rows, each frequency once, without the hum of the mains."""
    (kept,) = (
        (lines.hz > low) & (lines.hz < high) & (lines.prominence > 3.5) & ~is_hum(lines)
    ).nonzero()
    lines = lines[kept[(-lines.prominence[kept]).argsort()[: 4 * most]]]
    return lines[_firsts(lines.at(lines.hz))[:most]]


def _firsts(same: BoolArray) -> IntArray:
    """Those of n things that are the same as no earlier one, by (n, n) with a true diagonal."""
    return (same.argmax(axis=0) == np.arange(len(same))).nonzero()[0] if len(same) else np.arange(0)


def _match(
    lines: Lines, targets: FloatArray, hz: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For (speeds, harmonics) targets: the best line's likelihood ratio, frequency and spread."""
    if not len(lines):
        return 0 * targets, targets, np.ones_like(targets)
    spread = np.hypot(lines.error, WANDER * lines.hz)
    # Lines at least this prominent lie so densely among the harmonics of each speed.
    near = lines.hz < (SHOWS.shape[1] + 0.5) * hz[:, None]
    rank = near.cumsum(axis=1)
    density = (rank + 1) * np.log(rank[:, -1:] + 3) / (SHOWS.shape[1] * hz[:, None]) / 2
    ratios = bell(targets[..., None] - lines.hz, spread) / density[:, None]
    best = ratios.argmax(axis=2)
    return ratios.max(axis=2), lines.hz[best], spread[best]


def likeliest(hz: FloatArray, odds: FloatArray, *, within: float) -> Proposal | None:
    """The best of the speeds, whose `odds` are against a shaft that shows no lines at all.

    Speeds within the share `within` of each other count as one.
    """
    if not len(hz):
        return None
    ranked = np.argsort(-odds)
    hz, odds = hz[ranked], odds[ranked]
    same = np.abs(hz[:, None] - hz) < within * hz
    return Proposal(60 * float(hz[0]), float(odds[0] / (odds[_firsts(same)].sum() + 1)))


def bell(miss: FloatArray, spread: FloatArray | float) -> FloatArray:
    """The normal density."""
    density: FloatArray = np.exp(-np.minimum((miss / spread) ** 2 / 2, 40)) / (2.5066 * spread)
    return density
