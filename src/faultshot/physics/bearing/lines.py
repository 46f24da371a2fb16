"""Which families of envelope lines are a bearing's, and how surely.

The family with the best score is taken first, with its harmonics and sidebands, so no line serves
two faults. Only then is it held against the bearings' parts, so a wrong speed or a wrong bearing
loses the part's name, and not the fault.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from faultshot.analysis.families import SPREAD, Family
from faultshot.analysis.speed import STATED_ERROR, Speed
from faultshot.analysis.summary import Summary
from faultshot.arrays import BoolArray, FloatArray
from faultshot.indications import Doubt
from faultshot.physics.bearing.naming import Naming, name_part
from faultshot.physics.bearing.parts import on_train
from faultshot.physics.bearing.score import Candidates, find_candidates
from faultshot.physics.bearing.thresholds import THRESHOLDS, Thresholds
from faultshot.signals.lines import CLEAR

_SIDEBANDS = np.arange(-5, 6)
_DOUBTS = {
    "depth": Doubt.SHALLOW,
    "ringing": Doubt.SHALLOW,
    "clarity": Doubt.UNCLEAR,
    "lead": Doubt.UNCLEAR,
    "odd rate": Doubt.FOREIGN,
    "motor": Doubt.MOTOR_PULSES,
    "mains": Doubt.MOTOR_PULSES,
    "beats": Doubt.MOTOR_PULSES,
    "comb": Doubt.ON_SHAFT,
    "other shaft": Doubt.OTHER_SHAFT,
    "pounding": Doubt.SIDE_EFFECT,
    "no speed": Doubt.NO_SPEED,
    "fit": Doubt.FOREIGN,
    "slow sensor": Doubt.SLOW_SENSOR,
}
"""What would settle a suspicion, by the term that speaks most against it."""


@dataclass(frozen=True)
class Strikes:
    """A family of lines that a bearing may have made."""

    family: Family
    depth: float
    probability: float
    """That a bearing is damaged."""
    naming: Naming
    terms: Mapping[str, float] = field(default_factory=dict)
    """What each measure adds to the log odds."""
    doubt: Doubt | None = None
    """Why it is not confirmed."""

    @property
    def fault(self) -> str:
        return self.naming.part.fault if self.naming.part else "bearing"


@dataclass(frozen=True)
class Search:
    """What the score makes of a reading's lines."""

    strikes: tuple[Strikes, ...]
    """The confirmed faults or, with none, the one that is likeliest, however unlikely."""
    candidates: Candidates
    whole_order: Family | None
    """Deep strikes on a harmonic of the shaft that nothing described explains."""
    foreign: Family | None
    """The deepest strikes off the described machine's rates, if a fault could hide under them."""


def find_strikes(
    summary: Summary, thresholds: Thresholds = THRESHOLDS, *, risen_hz: FloatArray | None = None
) -> Search:
    """Score the reading's lines. With `risen_hz`, only the lines that the past speaks against."""
    speed = summary.speed
    if speed and speed.rival:
        speed = Speed(speed.rival, "estimated", certainty=0, stated=speed.rpm)
    search = _search(find_candidates(summary, speed, thresholds), risen_hz)
    if speed and speed.source == "estimated" and _best(search) < thresholds.suspected:
        # The estimate may itself be the rate of a bearing's strikes.
        blind = _search(find_candidates(summary, None, thresholds), risen_hz)
        return max(search, blind, key=_best)
    return search


def _best(search: Search) -> float:
    return max((strikes.probability for strikes in search.strikes), default=0)


def _search(candidates: Candidates, risen_hz: FloatArray | None) -> Search:
    families, thresholds, speed = candidates.families, candidates.thresholds, candidates.speed
    terms, free = dict(candidates.terms), ~candidates.is_overtone
    if risen_hz is not None:
        terms["past"] = np.full(len(families), thresholds.past)
        harmonics = families.hz[:, None, None] * np.array([[1], [2]])
        leeway = 2 * (SPREAD * harmonics + families.error[:, None, None])
        free &= (np.abs(harmonics - risen_hz) < leeway).any(axis=(1, 2))
    probabilities = (1 + np.tanh(sum(terms.values()) / 2)) / 2  # The logistic function.
    machine = candidates.on_shaft.copy()
    if speed:
        machine |= _once_a_turn(candidates, probabilities >= thresholds.plain)
        description = families.summary.description
        machine |= on_train(description.train, speed, families.hz, families.error, harmonics=3)
        # A shaft's or a gear's first lines are never a bearing's. A later one may hide a race's.
        sharp = on_train(
            description.train, speed, families.hz, families.error, harmonics=2, rough=False
        )
        free &= ~sharp & (~machine | (probabilities >= thresholds.confirmed))
    whole_order = None
    found: list[Strikes] = []
    for index in _best_first(probabilities, free):
        if found and probabilities[index] < thresholds.second_fault:
            break
        naming = Naming(index)
        if probabilities[index] >= thresholds.plain:
            naming = name_part(candidates, index)
        if machine[naming.index] and not naming.part and _is_surely_machine(candidates, index):
            if candidates.on_shaft[index] and candidates.orders[index] > 2.5:
                whole_order = whole_order or families.family(index)
            continue
        counted = {name: float(term[index]) for name, term in terms.items()}
        depth, probability = float(candidates.depth[naming.index]), float(probabilities[index])
        strikes = Strikes(families.family(naming.index), depth, probability, naming, counted)
        found.append(replace(strikes, doubt=_doubt(candidates, strikes, machine)))
        free &= ~_kin(candidates, naming)
    depths = families.depths.max(axis=1, initial=0) * ~machine
    is_deep = depths.max(initial=0) >= thresholds.usual_depth
    foreign = families.family(int(depths.argmax())) if is_deep else None
    return Search(_each_once(found, thresholds), candidates, whole_order, foreign)


def _once_a_turn(candidates: Candidates, plain: BoolArray) -> BoolArray:
    """Which candidates are harmonics of `plain` strikes that come about once a turn.

    No part of a bearing strikes at that rate, so the speed that was found is a little off.
    """
    families = candidates.families
    once = plain & ~candidates.on_shaft & (np.abs(candidates.orders - 1) < STATED_ERROR)
    turn_hz = families.hz[once & (candidates.fits.sum(axis=1) <= 1)]
    hz, error = families.hz[:, None], families.error[:, None]
    misses = np.abs(hz - np.rint(hz / turn_hz) * turn_hz)
    return np.asarray((misses < error + SPREAD * hz).any(axis=1))


def _is_surely_machine(candidates: Candidates, index: int) -> bool:
    """A stated speed is rough, and strikes can mislead the search for a better one. So a high
    harmonic is surely the shaft's only with a tachometer, or with a tone at the shaft's speed."""
    speed, families = candidates.speed, candidates.families
    whole = round(candidates.orders[index])
    if not speed or speed.source == "tachometer" or whole < 3 or not candidates.on_shaft[index]:
        return True
    tones, error = families.summary.tones, families.error[index] / families.hz[index]
    at_speed = tones.at(families.hz[index] / whole, within=SPREAD + error)[:, 0]
    return bool((tones.prominence[at_speed] > CLEAR).any())


def _best_first(probabilities: FloatArray, free: BoolArray) -> Iterator[int]:
    """The candidates that are still `free` when their turn comes."""
    return (index for index in np.argsort(-probabilities).tolist() if free[index])


def _kin(candidates: Candidates, naming: Naming) -> BoolArray:
    """Which candidates are the family's harmonics, their sidebands, or its subharmonics."""
    families, speed = candidates.families, candidates.speed
    spacing = naming.sidebands.spacing or (speed.hz if speed else 0)
    unknown = 0 if naming.sidebands.shown or not speed else speed.error
    harmonics = families.hz[naming.index] * np.array([1 / 3, 1 / 2, *range(1, 9)])[:, None]
    offsets = spacing * _SIDEBANDS
    leeway = 2 * SPREAD * (harmonics + np.abs(offsets)) + unknown * np.abs(offsets)
    misses = np.abs(families.hz[:, None] - np.abs(harmonics + offsets).ravel())
    return np.asarray((misses <= families.error[:, None] + leeway.ravel()).any(axis=1))


def _doubt(candidates: Candidates, strikes: Strikes, machine: BoolArray) -> Doubt | None:
    """Another cause that no score can rule out, or else what holds the score down."""
    speed, thresholds, index = candidates.speed, candidates.thresholds, strikes.naming.index
    if not speed:
        return Doubt.NO_SPEED
    if machine[index]:
        return Doubt.ON_SHAFT
    if candidates.on_mains[index] and strikes.naming.sidebands.shown < 3:
        return Doubt.MOTOR_PULSES
    if _is_beat(candidates.families.summary, strikes.family, thresholds):
        return Doubt.MOTOR_PULSES
    harmonics = np.count_nonzero(candidates.families.prominences[index], axis=1).max()
    is_clear = strikes.family.prominence > thresholds.sharp_line
    if is_clear and harmonics < 2 and strikes.naming.sidebands.shown < 2:
        return Doubt.SINGLE_LINE
    if candidates.families.summary.seconds * speed.hz < thresholds.turns_to_confirm:
        return Doubt.FEW_TURNS
    if strikes.probability < thresholds.confirmed:
        against = min(_DOUBTS, key=lambda name: strikes.terms.get(name, 0))
        return _DOUBTS[against] if strikes.terms[against] < -0.5 else Doubt.SHALLOW
    return None


def _is_beat(summary: Summary, family: Family, thresholds: Thresholds) -> bool:
    """Whether only a band of a few tones shows the family, as from a drive's switching."""
    bands, tones, row = summary.bands, summary.tones, family.row
    if family.depth > family.height / 2:
        return False
    channel, low, high = bands.channel[row], bands.low[row], bands.high[row]
    heights = tones.height[(tones.row == channel) & (tones.hz > low) & (tones.hz < high)]
    power = np.sum(np.sort(heights)[-5:] ** 2) / 2
    return bool(power > thresholds.beating * summary.band_rms(low, high)[channel] ** 2)


def _each_once(found: list[Strikes], thresholds: Thresholds) -> tuple[Strikes, ...]:
    """The confirmed parts that are no side effect of a deeper one, or else the best of all."""
    confirmed = [strikes for strikes in found if not strikes.doubt]
    least = thresholds.side_effect * max((strikes.depth for strikes in confirmed), default=0)
    named: dict[tuple[str, object], Strikes] = {}
    for strikes in confirmed:
        if strikes.naming.part and strikes.depth >= least:
            named.setdefault((strikes.fault, strikes.naming.part.bearing), strikes)
    return tuple(named.values()) or tuple((confirmed or found)[:1])
