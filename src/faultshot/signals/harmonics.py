"""The shaft's speed from its harmonics, near a stated speed or with none stated.

Every line that could be one of the first harmonics proposes a speed. A speed gains for each of its
harmonics that shows, by how unlikely so prominent a line is to lie there by chance, and loses for
each that does not. The constants were chosen on cwru, hit and adi, and hold on uestc and mfpt.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.signals.lines import CLEAR, WANDER, Lines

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
    hz, mass = _propose(tones, envelope, (1 - SPEED_SEARCH) * stated, (1 + SPEED_SEARCH) * stated)
    prior = np.mean([_bell(np.log(hz / stated), spread) for spread in STATED_SPREADS], axis=0)
    best = _likeliest(hz, prior * mass.prod(axis=0), seconds, unseen=1)
    return best.rpm if best and best.certainty >= CONFIRMED else None


def estimate_rpm(
    tones: Lines, envelope: Lines, *, seconds: float, strikes: Sequence[float] = ()
) -> Proposal | None:
    """The likeliest speed with none stated. `strikes` are the orders of the bearings' races."""
    lowest = max(RPM_RANGE[0] / 60, FEWEST_TURNS / seconds)
    hz, (by_tones, by_envelope, width) = _propose(tones, envelope, lowest, RPM_RANGE[1] / 60)
    if not len(hz):
        return None
    prior = _bell(np.log(hz * 60 / USUAL_RPM), USUAL_SPREAD)
    deep = envelope[(envelope.height > STRIKING) & (envelope.prominence > CLEAR)]
    deep = deep[np.argsort(-deep.height)]
    if len(deep):
        # A bearing's strikes have harmonics too, and the shaft turns at least twice as slowly.
        striking = deep.at(hz).any(axis=0)
        ratios = deep.hz[:, None] / hz
        slower = (np.abs(ratios - np.rint(ratios)) > 0.02) & (ratios > 2.2) & (ratios < 13)
        leads = deep.at(deep.hz[0] * np.array([1, 1 / 2, 1 / 3])).any(axis=1)
        beside = deep.at(np.abs(np.add.outer(hz, [deep.hz[0], -deep.hz[0]]))).any(axis=0)
        modulates = slower.any(axis=0) & (beside.reshape(-1, 2).any(axis=1) | slower[leads].any(0))
        comb = striking & ~(slower.any(axis=0) & beside.reshape(-1, 2).any(axis=1))
        by_tones = np.where(comb, by_tones**0.3, by_tones)
        by_envelope = np.where(comb, 1, by_envelope)
        if len(strikes):
            misses = np.log(ratios[..., None] / np.array(strikes))
            prior = (prior + _bell(misses, 0.012).max(axis=0).mean(axis=1) * modulates) / 2
    return _likeliest(hz, prior * by_tones * by_envelope * width, seconds, unseen=1)


def _propose(
    tones: Lines, envelope: Lines, low: float, high: float
) -> tuple[FloatArray, FloatArray]:
    """Speeds in Hz from `low` to `high`, and (3, speeds) factors of their odds.

    The factors are the likelihood ratios of the tones and of the envelope's lines, and the share of
    the speed to which it is known.
    """
    count = SHOWS.shape[1]
    tables = [_distinct(lines, 0.9 * low, (count + 0.1) * high) for lines in (tones, envelope)]
    proposed = np.concatenate([own.hz / k for own in tables for k in (1, 2, 3)])
    hz = np.sort(proposed[(proposed >= low) & (proposed <= high)])
    hz = hz[np.diff(hz, prepend=0) > WANDER * hz]
    if not len(hz):
        return hz, np.zeros((3, 0))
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
    logs = np.log(factors)
    families = numbers[:, None] % numbers[1:] == 0
    borrowed = (np.maximum(logs, 0).sum(axis=0) @ families).argmax(axis=1)
    logs = np.where(families.T[borrowed], np.minimum(logs, logs / 2), logs)
    width = np.minimum(2.5 / np.sqrt(total) / hz, 0.02)
    return hz, np.vstack([np.exp(logs.sum(axis=2)), width])


def _distinct(lines: Lines, low: float, high: float) -> Lines:
    """The most prominent lines of all rows, each frequency once, without the hum of the mains."""
    lines = lines[(lines.hz > low) & (lines.hz < high) & (lines.prominence > 3.5)]
    # A two-pole motor turns just under the mains frequency, so only an exact hit counts as hum.
    hum = lines.on_multiples(50, within=0.0006) | lines.on_multiples(60, within=0.0006)
    lines = lines[~hum]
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


def _likeliest(
    hz: FloatArray, odds: FloatArray, seconds: float, *, unseen: float
) -> Proposal | None:
    """The best of the speeds. `unseen` are the odds that the shaft shows no lines at all."""
    if not len(hz):
        return None
    ranked = np.argsort(-odds)
    hz, odds = hz[ranked], odds[ranked]
    same = np.abs(hz[:, None] - hz) < np.maximum(4 * WANDER * hz, 0.25 / seconds)
    distinct = ~np.triu(same, 1).any(axis=0)
    return Proposal(60 * float(hz[0]), float(odds[0] / (odds[distinct].sum() + unseen)))


def _bell(miss: FloatArray, spread: FloatArray | float) -> FloatArray:
    """The normal density."""
    density: FloatArray = np.exp(-np.minimum((miss / spread) ** 2 / 2, 40)) / (2.5066 * spread)
    return density
