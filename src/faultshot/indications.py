"""What detectors, baselines and models find, as typed facts with no severity and no English."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from faultshot.findings import PARTS

BEARING_FAULTS = (*PARTS, "bearing")
SAME_STRIKES = 0.04
"""Strikes within this share of one rate are one fault's. A stated speed is 3% off by itself."""


class Basis(StrEnum):
    """What an indication rests on. Each has a row in the table that grades, with its unit."""

    VELOCITY = "velocity"
    """The overall velocity."""
    TONES = "tones"
    """Tones of the velocity spectrum that a sound machine has too, such as 1x."""
    ABNORMAL_TONES = "abnormal tones"
    """Tones that a sound machine lacks, such as oil whirl."""
    ACCELERATION = "acceleration"
    """The overall acceleration."""
    FRICTION = "friction"
    """Noise above the band of the velocity."""
    WHINE = "whine"
    """Tones above that band."""
    STRIKES = "strikes"
    """Lines in the envelope spectrum at a rate that is no shaft's."""
    STRIKE_LEVEL = "strike level"
    """The height of such lines in g."""
    BURSTS = "bursts"
    """Impacts that make no line."""
    KNOCK = "knock"
    """An impact in each turn of a shaft."""
    LATE_STAGE = "late stage"
    """A bearing's harmonics in the velocity spectrum."""
    LOW_RISE = "low rise"
    """A band under 1 kHz that has risen over the baseline."""
    HIGH_RISE = "high rise"
    SLIGHT_RISE = "slight rise"
    """A rise to a level that is still too small to matter."""
    MOTION_RISE = "motion rise"
    """An overall velocity or displacement that has risen over the baseline."""
    SLIGHT_VELOCITY_RISE = "slight velocity rise"
    IMPACT_RISE = "impact rise"
    """The same of an overall acceleration, its peak, or an envelope's figure."""
    CREEP = "creep"
    """A small rise of such a value, which used to repeat closely."""
    TEMPERATURE = "temperature"
    WARMING = "warming"
    """A temperature over its own past."""
    GROWTH = "growth"
    """Lines of the train, such as 1x or a mesh, that have risen over the baseline."""
    SHAPE = "shape"
    """The fine shape of the spectrum, against the baseline."""
    RISEN_LINES = "risen lines"
    """Envelope lines of any rate that the baseline lacks."""
    EXAMPLE = "example"
    """Likeness to an example that a user labelled."""
    UNLIKE_HEALTHY = "unlike healthy"
    """A difference from a model's healthy examples."""
    LOUDER = "louder"
    """A level over that of a model's healthy examples."""
    DISPLACEMENT = "displacement"
    """The overall displacement of a slow machine, or of a shaft in its sleeve bearing."""
    DISPLACING_TONES = "displacing tones"
    """Tones that are held to the limits of that displacement."""
    SUBSYNCHRONOUS = "subsynchronous"
    """A tone under the speed of a shaft in a sleeve bearing, against its 1x."""
    POLE_PASS = "pole pass"
    """Sidebands at the rate at which the poles of a motor's field pass a rotor bar."""
    SENSOR = "sensor"


IMPACTS = frozenset({Basis.STRIKES, Basis.STRIKE_LEVEL, Basis.BURSTS, Basis.KNOCK})
SHAKING = frozenset({Basis.TONES, Basis.ABNORMAL_TONES, Basis.DISPLACING_TONES, Basis.LATE_STAGE})
CHANGES = frozenset(
    {
        Basis.LOW_RISE,
        Basis.HIGH_RISE,
        Basis.SLIGHT_RISE,
        Basis.GROWTH,
        Basis.SHAPE,
        Basis.RISEN_LINES,
    }
)


class Doubt(StrEnum):
    """Another cause that is still possible. Each has a sentence on what would settle it."""

    # Of the reading.
    SENSOR = "sensor"
    SENSOR_DRIFT = "sensor drift"
    KNOCK = "knock"
    BRIEF = "brief"
    SPEED_ESTIMATED = "speed estimated"
    SPEED_UNCONFIRMED = "speed unconfirmed"
    FEW_TURNS = "few turns"
    # Of the point's past and its neighbours.
    NEIGHBOUR = "neighbour"
    NOT_RISEN = "not risen"
    NOT_LASTING = "not lasting"
    OTHER_SENSOR = "other sensor"
    # Of the shaft and what it drives.
    BENT_OR_RESONANT = "bent or resonant"
    NO_PHASE = "no phase"
    NO_AXIAL = "no axial"
    UNCLEAR_PHASE = "unclear phase"
    LOPSIDED = "lopsided"
    OVERHUNG = "overhung"
    AXIAL = "axial"
    BENT = "bent"
    RUNOUT = "runout"
    COUPLING_BETWEEN = "coupling between"
    BUMP_TEST = "bump test"
    ONE_LINE = "one line"
    SAME_ORDER = "same order"
    FAINT_WHIRL = "faint whirl"
    LOOSE_BEARING = "loose bearing"
    MOTOR_CURRENT = "motor current"
    TWICE_LINE = "twice line"
    TWO_BLADES = "two blades"
    RUB = "rub"
    OTHER_KNOCK = "other knock"
    NO_SLEEVE = "no sleeve"
    PULLEY = "pulley"
    JOINT_OR_CAGE = "joint or cage"
    SHAFT_HARMONIC = "shaft harmonic"
    HUM = "hum"
    BEARING_RIVAL = "bearing rival"
    ECCENTRIC = "eccentric"
    RESONANT_MESH = "resonant mesh"
    OTHER_NOISE = "other noise"
    OTHER_WHINE = "other whine"
    # Of a bearing.
    SHALLOW = "shallow"
    SIDE_EFFECT = "side effect"
    SINGLE_LINE = "single line"
    UNCLEAR = "unclear"
    SLOW_SENSOR = "slow sensor"
    ON_SHAFT = "on shaft"
    MOTOR_PULSES = "motor pulses"
    SLOW = "slow"
    FOREIGN = "foreign"
    NO_SPEED = "no speed"
    FEW_BURSTS = "few bursts"
    OTHER_SHAFT = "other shaft"


@dataclass(frozen=True)
class Fact:
    """Something that was measured, for people to read later. Nothing is decided from it."""

    kind: str
    """Each kind has a sentence in `faultshot.wording`."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON values. `frequencies`, `spectrum` and `channel` tell plots what to mark."""


@dataclass(frozen=True)
class Indication:
    """One sign of one fault."""

    fault: str
    basis: Basis
    size: float
    """In the unit of its basis."""
    references: tuple[float, ...] = ()
    """What the size is held against, such as the ends of zones A, B and C."""
    component: str = "machine"
    hz: float | None = None
    """Its rate, or its highest tone."""
    order: float | None = None
    """The same in multiples of the shaft's speed, where that is known."""
    sure: bool = False
    """Whether its pattern leaves no other likely cause."""
    doubts: tuple[Doubt, ...] = ()
    facts: tuple[Fact, ...] = ()
    bearing_at: str | None = None
    """The place of the bearing whose rate it has, where that is not this point's bearing."""
    louder_at: str | None = None
    """The point of another housing of the machine where it is clearly higher."""
    velocity: float | None = None
    """Of its highest tone alone, to compare the points of a machine. It is in mm/s RMS."""
    shaft: str | None = None
    """The name of its shaft in the machine's train, where that is known."""
    probability: float | None = None
    """That the fault is there, where a fitted score tells."""

    @property
    def confirmed(self) -> bool:
        return self.sure and not self.doubts

    def doubted(self, doubt: Doubt) -> "Indication":
        return replace(self, doubts=tuple(dict.fromkeys((*self.doubts, doubt))))

    def with_facts(self, *facts: Fact) -> "Indication":
        return replace(self, facts=(*self.facts, *facts))

    def has_strikes_of(self, other: "Indication") -> bool:
        """Whether both are about a bearing that strikes at one rate."""
        if self.fault not in BEARING_FAULTS or other.fault not in BEARING_FAULTS:
            return False
        if self.order and other.order:
            return abs(self.order / other.order - 1) < SAME_STRIKES
        return bool(self.hz and other.hz and abs(self.hz / other.hz - 1) < SAME_STRIKES)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"facts": _plain(self.facts)}

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> "Indication":
        typed = {
            "basis": Basis(plain["basis"]),
            "references": tuple(plain["references"]),
            "doubts": tuple(map(Doubt, plain["doubts"])),
            "facts": _facts(plain["facts"]),
        }
        return cls(**{**plain, **typed})


@dataclass(frozen=True)
class Detection:
    """What one detector, or all of them together, found in one reading."""

    indications: tuple[Indication, ...] = ()
    """Those within their limits too, since a user may have set lower ones."""
    facts: tuple[Fact, ...] = ()
    """Those that belong to no indication."""
    not_checked: tuple[Fact, ...] = ()
    """What the reading could not show."""
    blind: tuple[Fact, ...] = ()
    """Why a bearing fault could have gone unseen. Such a reading is never `ok`."""
    no_machine: tuple[Fact, ...] = ()
    """Why it may not be the vibration of a running machine. It is not even `steady` then."""
    standing: tuple[Fact, ...] = ()
    """Why the machine is taken to stand still."""
    strengths: Mapping[str, float] = field(default_factory=dict)
    """From 0 to 1, how surely the lines of each of `PARTS` show, where its order is known."""
    chances: Mapping[str, float] = field(default_factory=dict)
    """The probability of the likeliest faults of a bearing, also of one too unlikely to report."""
    unusable: str | None = None
    """Why the reading is too flawed to clear anything, in the words of whatever read it."""

    @property
    def clears_bearing(self) -> bool:
        """Whether a bearing fault would have shown."""
        return not (self.blind or self.no_machine or self.standing or self.unusable)

    @classmethod
    def joined(cls, parts: Sequence["Detection"]) -> "Detection":
        facts: dict[str, Any] = {
            n: tuple(fact for part in parts for fact in getattr(part, n)) for n in _FACT_LISTS
        }
        return cls(
            tuple(indication for part in parts for indication in part.indications),
            strengths={fault: value for part in parts for fault, value in part.strengths.items()},
            chances={fault: value for part in parts for fault, value in part.chances.items()},
            **facts,
        )

    def to_json(self) -> dict[str, Any]:
        return {name: _plain(getattr(self, name)) for name in _FACT_LISTS} | {
            "indications": [indication.to_json() for indication in self.indications],
            "strengths": dict(self.strengths),
            "chances": dict(self.chances),
            "unusable": self.unusable,
        }

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> "Detection":
        indications = tuple(map(Indication.from_json, plain["indications"]))
        facts: dict[str, Any] = {name: _facts(plain[name]) for name in _FACT_LISTS}
        rest = {name: plain[name] for name in ("strengths", "chances", "unusable")}
        return cls(indications, **rest, **facts)


_FACT_LISTS = ("facts", "not_checked", "blind", "no_machine", "standing")


def _plain(facts: Sequence[Fact]) -> list[Any]:
    return [[fact.kind, dict(fact.values)] for fact in facts]


def _facts(plain: Sequence[Any]) -> tuple[Fact, ...]:
    return tuple(Fact(*fact) for fact in plain)
