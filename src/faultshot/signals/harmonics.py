"""The shaft's speed from its harmonics, near a stated speed or with none stated.

Every line that could be one of the first harmonics proposes a speed. A speed gains for each of its
harmonics that shows, by how unlikely so prominent a line is to lie there by chance, and loses for
each that does not. The constants were chosen on cwru, hit and adi, and hold on uestc and mfpt.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultshot.arrays import BoolArray, FloatArray
from faultshot.signals.lines import CLEAR, MAINS_HZ, WANDER, Lines

SPEED_SEARCH = 0.11
"""How far, as a share, the true speed may lie from the stated one."""
STATED_SPREADS = (0.005, 0.04)
"""A stated speed is either a reading, or a nameplate or set point. These are their spreads."""
USUAL_RPM, USUAL_SPREAD, RPM_RANGE = 1600, 0.6, (240, 7500)
"""With none stated, speeds start with log-normal odds around the commonest motors' speeds."""
SHOWS = np.array([[0.8, 0.6, 0.45, 0.3, 0.3, 0.3, 0.2, 0.2], [0.4, 0.4, 0.2, 0.1, 0.1, 0, 0, 0]])
"""The chance that each harmonic of a shaft shows: in the spectrum, and in an envelope spectrum."""
CONFIRMED = 0.9
"""How probable a speed must be, against all others and against no shaft lines at all."""
FEWEST_TURNS = 6
"""With fewer turns, neighbouring harmonics run into one another."""
STRIKING = 0.25
"""An envelope line this deep comes from impacts, which may be a bearing's and not the shaft's."""
UNLIKELY = 10
"""The odds by which a telling sign, such as a line at half the speed, counts for or against."""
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
    hz, ratio, width = _propose(tones, envelope, low, high)
    prior = np.mean([_bell(np.log(hz / stated), spread) for spread in STATED_SPREADS], axis=0)
    # A motor's supply and a bearing's sidebands make lines close to 1x, but seldom taller ones.
    near = tones[(tones.hz > low) & (tones.hz < high) & ~_is_hum(tones)]
    first = (near.at(hz) * near.prominence[:, None]).max(axis=0, initial=CLEAR)
    prior *= (first / near.prominence.max(initial=CLEAR)) ** 2
    # Every second or third harmonic of a knocking cage passes for a shaft at some wrong speed.
    deep = envelope[envelope.prominence > 2 * CLEAR]
    overtone = deep.at(hz / 2).any(axis=0) | deep.at(hz / 3).any(axis=0)
    prior *= ~overtone | (first > 2 * CLEAR) | (np.abs(hz / stated - 1) < 4 * STATED_SPREADS[0])
    best = _likeliest(
        hz, prior * _tempered(ratio * width), within=max(4 * WANDER, 0.25 / seconds / stated)
    )
    return best.rpm if best and best.certainty >= CONFIRMED else None


def estimate_rpm(
    tones: Lines, envelope: Lines, *, seconds: float, strikes: Sequence[float] = ()
) -> Proposal | None:
    """The likeliest speed with none stated. `strikes` are the orders of the bearings' races."""
    low, high = max(RPM_RANGE[0] / 60, FEWEST_TURNS / seconds), RPM_RANGE[1] / 60
    hz, ratio, width = _propose(tones, envelope, low, high)
    if not len(hz):
        return None
    prior = _bell(np.log(hz * 60 / USUAL_RPM), USUAL_SPREAD)
    # A tone at a half or a third of a speed suggests that it is only a harmonic.
    clear = tones[(tones.prominence > 2 * CLEAR) & (tones.hz < high) & ~_is_hum(tones)]
    prior /= np.where(clear.at(hz / 2).any(axis=0) | clear.at(hz / 3).any(axis=0), UNLIKELY, 1)
    odds = prior * _tempered(ratio * width)
    deep = _distinct(envelope[envelope.height > STRIKING], low, np.inf)
    deep = deep[np.argsort(-deep.height)[:8]]
    if len(deep):
        # Strikes have harmonics too. The shaft is what spaces their sidebands.
        orders = deep.hz[:, None] / hz
        leeway = (deep.error[:, None] + 2 * WANDER * deep.hz[:, None]) / hz
        off = (np.abs(orders - np.rint(orders)) > 2 * leeway) & (orders > 1.3)
        steps = np.abs(orders[:, None] - orders)
        apart = np.abs(steps - np.rint(steps).clip(1, 2)) < leeway[:, None] + leeway
        strikes_at = np.abs(1 / orders - np.rint(1 / orders).clip(1)) < 2 * leeway / orders**2
        overtone = (strikes_at & (orders < 0.7)).any(axis=0)
        spaces = (apart & off & off[:, None]).any(axis=(0, 1)) & ~overtone
        odds = np.where(strikes_at.any(axis=0) & ~spaces, np.minimum(odds, prior * 2), odds)
        odds *= np.where(spaces, UNLIKELY, 1)
        # No bearing strikes only once or twice a turn.
        odds /= np.where((orders[0] > 1.05) & (orders[0] < 1.95), UNLIKELY**2, 1)
        if len(strikes):
            misses = np.log(orders[:4, :, None] / np.array(strikes))
            odds *= 1 / UNLIKELY + _bell(misses, 0.012).max(axis=0).mean(axis=1)
    return _likeliest(hz, odds, within=0.03)


def _tempered(odds: FloatArray) -> FloatArray:
    """Other things than a shaft make rows of lines, so overwhelming odds count for less."""
    tempered: FloatArray = np.minimum(odds, PLENTY * (odds / PLENTY) ** 0.4)
    return tempered


def _propose(
    tones: Lines, envelope: Lines, low: float, high: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Speeds in Hz from `low` to `high`, their likelihood ratios, and their widths as shares."""
    count = SHOWS.shape[1]
    tables = [_distinct(lines, 0.9 * low, (count + 0.1) * high) for lines in (tones, envelope)]
    proposed = np.concatenate([own.hz / k for own in tables for k in (1, 2, 3)])
    hz = np.sort(proposed[(proposed >= low) & (proposed <= high)])
    hz = hz[np.diff(hz, prepend=0) > WANDER * hz]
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


def _is_hum(lines: Lines) -> BoolArray:
    """A two-pole motor turns just under the mains frequency, so only an exact hit is hum."""
    return lines.on_multiples(MAINS_HZ[0], within=0.0006) | lines.on_multiples(
        MAINS_HZ[1], within=0.0006
    )


def _distinct(lines: Lines, low: float, high: float) -> Lines:
    """The most prominent lines of all rows, each frequency once, without the hum of the mains."""
    lines = lines[(lines.hz > low) & (lines.hz < high) & (lines.prominence > 3.5)]
    lines = lines[~_is_hum(lines)]
    lines = lines[np.argsort(-lines.prominence)[: 4 * _MOST_LINES]]
    repeated = np.triu(lines.at(lines.hz), 1).any(axis=0)
    return lines[np.flatnonzero(~repeated)[:_MOST_LINES]]


def _match(
    lines: Lines, targets: FloatArray, hz: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For (speeds, harmonics) targets: the best line's likelihood ratio, frequency and spread."""
    if not len(lines):
        return 0 * targets, targets, np.ones_like(targets)
    spread = np.hypot(lines.error, WANDER * lines.hz)
    # Lines at least this prominent lie so densely among the harmonics of each speed.
    near = lines.hz < (SHOWS.shape[1] + 0.5) * hz[:, None]
    rank = np.cumsum(near, axis=1)
    density = (rank + 1) * np.log(rank[:, -1:] + 3) / (SHOWS.shape[1] * hz[:, None]) / 2
    ratios = _bell(targets[..., None] - lines.hz, spread) / density[:, None]
    best = ratios.argmax(axis=2)
    return ratios.max(axis=2), lines.hz[best], spread[best]


def _likeliest(hz: FloatArray, odds: FloatArray, *, within: float) -> Proposal | None:
    """The best of the speeds, whose `odds` are against a shaft that shows no lines at all.

    Speeds within the share `within` of each other count as one.
    """
    if not len(hz):
        return None
    ranked = np.argsort(-odds)
    hz, odds = hz[ranked], odds[ranked]
    same = np.abs(hz[:, None] - hz) < within * hz
    distinct = ~np.triu(same, 1).any(axis=0)
    return Proposal(60 * float(hz[0]), float(odds[0] / (odds[distinct].sum() + 1)))


def _bell(miss: FloatArray, spread: FloatArray | float) -> FloatArray:
    """The normal density."""
    density: FloatArray = np.exp(-np.minimum((miss / spread) ** 2 / 2, 40)) / (2.5066 * spread)
    return density
