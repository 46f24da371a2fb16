"""Grounds on which to withhold any label: the recording has what none of its examples has.

A fault that was never enrolled is still nearest to some label, and often to the healthy one. The
views pass over gain and over much that changes with speed, so these signs are looked at apart.
"""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.arrays import FloatArray
from faultshot.comparison import Comparison
from faultshot.comparison.compare import HIGH_BANDS
from faultshot.comparison.features import BAND_EDGES, BANDS, OVERALL, VELOCITY
from faultshot.findings import PARTS, SURE, SUSPECT
from faultshot.grading import Cause
from faultshot.indications import BEARING_FAULTS, SHAKING, Basis, Fact
from faultshot.model.conditions import same_speed
from faultshot.model.examples import Example, KnownSpectra
from faultshot.model.likeness import Likeness
from faultshot.model.observation import Observation
from faultshot.model.signs import MOST_SMOOTH_KURTOSIS, is_firm
from faultshot.model.thresholds import Thresholds

_LEVELS = {
    Basis.VELOCITY: VELOCITY,
    Basis.TONES: VELOCITY,
    Basis.ACCELERATION: OVERALL,
    Basis.FRICTION: OVERALL,
    Basis.WHINE: OVERALL,
}
"""The findings that say only that a level is over a fixed limit, and that level."""
_SHAKING = {*SHAKING, Basis.VELOCITY} - {Basis.LATE_STAGE}
"""The findings that the tones of a label explain, however much they have grown."""
_Guard = Callable[[], Iterator[Fact]]


class Ground(Enum):
    """What named a label."""

    VIEWS = auto()
    LINES = auto()
    """Sure fault lines."""
    NO_LINES = auto()
    """Their absence, on another machine."""
    TONES = auto()
    """The pattern of the tones that shake the machine."""


@dataclass(frozen=True)
class Guards:
    """They hold one recording against the examples of one label."""

    observation: Observation
    examples: Sequence[Example]
    likeness: Likeness
    thresholds: Thresholds
    is_fault: bool
    """Whether the label is known to name a fault, so that it can clear no machine."""

    def objection(self, ground: Ground) -> Fact | None:
        """The first thing that speaks against the label.

        Another part or machine has its own faint lines and, with a fault, its own level.
        """
        growth: tuple[_Guard, ...] = (self.grown_lines, self.new_impacts, self.new_tone)
        speeds = (example.rpm for example in self.examples if example.rpm and self.observation.rpm)
        alike = [same_speed(self.observation.rpm, rpm) for rpm in speeds]
        if self.is_fault and alike and not any(alike):
            growth = ()  # A fault's own lines, impacts and tones come and go with the speed.
        guards: dict[Ground, tuple[_Guard, ...]] = {
            Ground.VIEWS: (self.new_finding, self.new_level, *growth, self.new_band),
            Ground.LINES: (self.new_finding,),
            Ground.NO_LINES: (self.new_level, self.new_impacts, self.new_tone),
            Ground.TONES: (
                partial(self.new_finding, but=_SHAKING),
                self.new_impacts,
                self.new_band,
            ),
        }
        return next((fact for guard in guards[ground] for fact in guard()), None)

    def new_finding(self, but: Set[Basis] = frozenset()) -> Iterator[Fact]:
        """A finding that only comes and goes withholds nothing: it must be firm."""
        for cause in filter(is_firm, self.observation.causes):
            is_known = any(self._may_have(example, cause) for example in self.examples)
            is_explained = cause.fault == "sensor" or cause.lead.basis in but
            if not (is_known or is_explained or self._is_usual_level(cause)):
                yield Fact("new finding", {"fault": cause.fault})

    def grown_lines(self) -> Iterator[Fact]:
        """Healthy bearings show faint lines too, so these count only against the examples' own."""
        growth = self.thresholds.guards.line_growth * self._speed_allowance()
        examined = [e.signs.lines.values() for e in self.examples if not _is_unexamined(e)]
        known = [max(strengths, default=0) for strengths in examined]
        for part, strength in self.observation.signs.lines.items():
            if known and strength >= max(SUSPECT, max(known) + growth):
                yield Fact("stronger lines", {"fault": part})

    def new_level(self) -> Iterator[Fact]:
        """The level counts only where both sides have a known unit."""
        if any(self.observation.summary.motions):
            for ratio in self.likeness.level_ratios(self.examples, known_units=True):
                if not self.thresholds.guards.quiet <= ratio <= self.thresholds.guards.loud:
                    yield Fact("new level", {"ratio": ratio})

    def new_impacts(self) -> Iterator[Fact]:
        """Kurtosis changes much with speed, and says little where the examples have impacts too."""
        ratio = self.thresholds.guards.kurtosis_ratio * self._speed_allowance()
        for channel, kurtosis in enumerate(self.observation.signs.kurtoses):
            most = max(example.signs.kurtoses[channel] for example in self.examples)
            if most <= MOST_SMOOTH_KURTOSIS < kurtosis and kurtosis > ratio * most:
                yield Fact("new impacts", {"kurtosis": kurtosis, "usual": most})

    def new_tone(self) -> Iterator[Fact]:
        """A tone that holds much of the power, where the examples have it at no Hz or order."""
        summary, limits = self.observation.summary, self.thresholds.guards
        tones = summary.tones
        shares = (tones.height / summary.rms[tones.row]) ** 2 / 2
        for line in np.flatnonzero(shares > limits.tone_share):
            hz = float(tones.hz[line])
            rises = [_rise_at(one, hz) for one in self._spectra()[tones.row[line]]]
            if rises and min(rises) > limits.tone_rise:
                yield Fact("new tone", {"share": min(float(shares[line]), 1), "frequency": hz})

    def new_band(self) -> Iterator[Fact]:
        """A band above the shaft's tones that is far louder, against the rest, than theirs."""
        normal = {one.features.row: one.reference.centre for one in self.observation.normal}
        for row, channel in enumerate(self._spectra()):
            each = [_new_rises(one, normal.get(row)) for one in channel] or [np.zeros(BANDS)]
            rises = np.min(each, axis=0)
            if rises[band := int(rises.argmax())] > self.thresholds.guards.band_rise:
                edges = BAND_EDGES[band : band + 2].clip(max=self.observation.summary.edges[-1])
                yield Fact("new band", {"band": edges.tolist(), "rise": float(rises[band])})

    def _spectra(self) -> list[list[Comparison]]:
        known = [e for e in self.examples if e.spectra is not KnownSpectra.UNKNOWN]
        unknown: list[list[Comparison]] = [[] for _ in self.observation.summary.channels]
        return self.likeness.nearest(known, any_gain=True) or unknown

    def _speed_allowance(self) -> float:
        """From 1 up: how much the way from the examples' nearest speed may change a sign."""
        rpm = self.observation.rpm
        gaps = [max(rpm / e.rpm, e.rpm / rpm) for e in self.examples if e.rpm and rpm]
        return float(min(gaps, default=1) ** self.thresholds.comparison.speed_power)

    def _is_usual_level(self, cause: Cause) -> bool:
        """Whether it is a level that the examples have too, once their speed is allowed for."""
        columns = [_LEVELS.get(indication.basis) for indication in cause.indications]
        measured = [e for e in self.examples if e.spectra is KnownSpectra.MEASURED]
        if None in columns or not measured:
            return False
        limits = self.thresholds.guards
        most = {VELOCITY: limits.same_velocity, OVERALL: 20 * np.log10(limits.loud)}
        return all(
            any(
                one.features.layout.quantity and _rise(one, column, column) < most[column]
                for one in channel
            )
            for channel in self.likeness.nearest(measured, any_gain=False)
            for column in filter(None, columns)
        )

    def _may_have(self, example: Example, cause: Cause) -> bool:
        """Whether an example has this finding, or a bearing's fault that could not be named."""
        signs, fault = example.signs, cause.fault
        if cause.lead.basis is Basis.KNOCK and self._has_rhythm(example, cause) is False:
            return False  # Another shaft knocks.
        if fault not in BEARING_FAULTS:
            return fault in signs.findings
        found = {*signs.findings, *(part for part, lines in signs.lines.items() if lines >= SURE)}
        if fault == "bearing" and (found & PARTS.keys() or self._has_rhythm(example, cause)):
            return True
        return fault in found or _is_unexamined(example)

    def _has_rhythm(self, example: Example, cause: Cause) -> bool | None:
        """Whether an example has its envelope line, even too faint to report. None if not known."""
        hz, rpm, limits = cause.lead.hz, self.observation.rpm, self.thresholds.guards
        if not (hz and rpm and example.rpm and example.spectra is KnownSpectra.MEASURED):
            return None
        if not (new := _prominence(self.observation.summary, hz)):
            return None
        old = max(_prominence(summary, hz * example.rpm / rpm) for summary in example.summaries)
        return old > max(limits.clear_line, min(new / limits.line_ratio, limits.strong_line))


def _new_rises(comparison: Comparison, healthy: FloatArray | None) -> FloatArray:
    """(BANDS,): the rises of the high bands, less the growth of a fault that the reference has.

    That fault lies in the band where the reference stands highest over the `healthy` levels.
    """
    rises = np.where(HIGH_BANDS & ~np.isnan(comparison.rises[:BANDS]), comparison.rises[:BANDS], 0)
    if healthy is None:
        return rises
    fault = np.where(HIGH_BANDS, np.nan_to_num(comparison.reference.centre - healthy)[:BANDS], 0)
    return np.asarray(rises - max(rises[fault.argmax()], 0))


def _prominence(summary: Summary, hz: float) -> float:
    lines = summary.envelope_lines
    return float(lines.prominence[lines.at(hz, within=0.02)[:, 0]].max(initial=0))


def _rise(comparison: Comparison, column: int, usual_column: int) -> float:
    """The dB of one level over one of the reference's, less what the speed explains."""
    features, reference = comparison.features, comparison.reference
    rise = features.levels[column] - comparison.gain - reference.centre[usual_column]
    return float(rise - max(reference.speed_rise(features), 0))


def _rise_at(comparison: Comparison, hz: float) -> float:
    """The rise of a tone's band over the reference's of that frequency, or of that order."""
    earlier_hz = hz / np.exp(comparison.reference.speed_step(comparison.features))
    band, earlier = (np.searchsorted(BAND_EDGES, [hz, earlier_hz]) - 1).clip(0, BANDS - 1)
    rises = _rise(comparison, band, band), _rise(comparison, band, earlier)
    return float(np.nan_to_num(np.fmin(*rises)))


def _is_unexamined(example: Example) -> bool:
    """Whether it seems to have a bearing fault, but was enrolled with no way to name the part."""
    signs = example.signs
    return not signs.lines and (signs.has_impacts or "bearing" in signs.findings)
