"""Indications that are followed from reading to reading, and what it takes to show one gone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple

from faultshot.findings import SEVERITIES
from faultshot.grading import TABLE, severity_of
from faultshot.indications import Basis, Doubt, Fact, Indication
from faultshot.plant.judging.rules import Rules
from faultshot.plant.judging.trend import Trend
from faultshot.recordings.dates import DAY, EPOCH

MOST_TRACKS = 24


class ClearedBy(StrEnum):
    """The kinds of reading that can show that something has gone."""

    ANY = "any"
    """Any of the running machine whose levels can be believed."""
    VELOCITY = "velocity"
    ACCELERATION = "acceleration"
    """One that measures that level."""
    BEARING = "bearing"
    """One that would have shown a bearing fault."""
    COMPARISON = "comparison"
    """One that is held against any baseline."""
    BASELINE = "baseline"
    """One that is held against a settled baseline of the healthy machine."""
    SLEEVE = "sleeve"
    """A reading that could have shown a whirl or a rub."""
    POLE_PASS = "pole pass"
    """One that is long enough to part a motor's harmonics from their sidebands."""
    SENSOR = "sensor"
    """Any that is usable."""


class Reach(NamedTuple):
    """How much a reading could show. What is not known is 0."""

    rpm: float = 0
    sample_rate: float = 0
    channels: int = 0
    load: float = 0
    holds: tuple[str, ...] = ()
    """The kinds of reading that it can stand for, and the names of its overall values."""

    def covers(self, other: "Reach", rules: Rules) -> bool:
        return (
            (not self.rpm or self.rpm >= rules.slower * other.rpm)
            and (not self.load or self.load >= rules.slower * other.load)
            and self.sample_rate >= rules.slower * other.sample_rate
            and self.channels >= other.channels
            and set(self.holds) >= set(other.holds)
        )


class Sign(NamedTuple):
    """An indication of one reading that is over its limit."""

    indication: Indication
    level: float
    """In dB, over any fixed reference: what its growth is measured by."""
    cleared_by: ClearedBy
    reach: Reach | None = None
    """What a reading needs to show it gone, where that is less than its own reading had."""


class Showing(NamedTuple):
    """What one reading shows, and what it could have shown."""

    time: float
    signs: Sequence[Sign]
    clears: frozenset[ClearedBy]
    reach: Reach


def key_of(indication: Indication) -> str:
    return f"{indication.basis}/{indication.fault}/{indication.component}"


def level_of(indication: Indication) -> float:
    """Its size in dB."""
    if TABLE[indication.basis].unit == "dB":
        return indication.size
    return 20 * math.log10(max(indication.size, 1e-18))


@dataclass(frozen=True)
class Track:
    """One kind of indication of one fault, since the reading that first showed it."""

    latest: Indication
    peak: Indication
    """The worst of the last few. It is the one that is graded, so that a level does not flap."""
    cleared_by: ClearedBy
    reach: Reach
    since: float
    trend: Trend = field(default_factory=Trend)
    count: int = 0
    """The readings that have shown it."""
    confirmations: int = 0
    peak_age: int = 0
    quiet: int = 0
    """The readings since the last of those that could have shown it."""
    companions: tuple[str, ...] = ()
    """For a taught fault, the tracks that showed with it. It stays for as long as they do."""
    acknowledged_level: float | None = None

    @property
    def is_permanent(self) -> bool:
        """A damaged race does not heal. Its lines only come and go as the spall wears smooth."""
        return self.peak.fault in ("outer", "inner") and self.confirmations > 1

    @property
    def last_time(self) -> float:
        return self.trend.points[-1][0]

    @property
    def level(self) -> float:
        """The middle of its last three levels."""
        levels = sorted(level for _, level, _ in self.trend.points[-3:])
        return levels[(len(levels) - 1) // 2]

    def stands_at(self, time: float, rules: Rules) -> bool:
        """Whether it belongs in the answer for a reading, which may not have shown it."""
        if self.last_time == time or self.is_permanent:
            return True
        firm = self.peak.confirmed or self.cleared_by is ClearedBy.BASELINE
        lasts = self.count >= rules.lasting and self.quiet < rules.lasting
        return firm and lasts and self.peak.basis not in (Basis.SENSOR, Basis.EXAMPLE)

    def indication_at(self, time: float) -> Indication:
        """The peak with the latest facts, with since when it has shown and how fast it grows."""
        line, growth = self.trend.line(), None
        if line and abs(line.slope) > 3 * line.error and abs(line.slope) * line.span > 2:
            growth = round(line.slope * DAY, 4)
        values = {
            "since": (EPOCH + timedelta(seconds=self.since)).isoformat(),
            "days": round((time - self.since) / DAY, 2),
            "readings": self.count,
            "decibels_per_day": growth,
            "has_trend": line is not None,
            "missing": self.quiet > 0,
            "permanent": self.is_permanent,
        }
        names = ("hz", "order", "louder_at", "velocity")
        latest = {name: getattr(self.latest, name) for name in names}
        return replace(self.peak, **latest, facts=(*self.latest.facts, Fact("history", values)))

    def extended(self, sign: Sign, showing: Showing, rules: Rules) -> "Track":
        new = sign.indication
        age = self.peak_age + (not self.count or showing.time > self.last_time)
        hold = min(max(rules.lasting, self.count // 4), rules.longest_hold)
        outdated = age >= hold or Doubt.NEIGHBOUR in new.doubts
        if self.is_permanent and not new.confirmed:
            outdated = False
        is_peak = outdated or _badness(new, rules) >= _badness(self.peak, rules)
        others = (key_of(other.indication) for other in showing.signs if other is not sign)
        return replace(
            self,
            latest=new,
            peak=replace(new, facts=()) if is_peak else self.peak,
            peak_age=0 if is_peak else age,
            cleared_by=sign.cleared_by,
            reach=sign.reach or showing.reach,
            trend=self.trend.extended(showing.time, sign.level),
            count=self.count + 1,
            confirmations=self.confirmations + new.confirmed,
            quiet=0,
            companions=tuple(others) if new.basis is Basis.EXAMPLE else (),
        )


def follow(
    tracks: Sequence[Track], showing: Showing, patience: int, rules: Rules
) -> tuple[Track, ...]:
    """The tracks after a reading, worst first. One ends after `patience` quiet readings."""
    old = {key_of(track.latest): track for track in tracks}
    signs = sorted(showing.signs, key=lambda sign: _badness(sign.indication, rules))
    shown = {key_of(sign.indication): sign for sign in signs}
    followed = []
    for key, sign in shown.items():
        first = sign.indication
        track = old.get(key) or Track(first, first, sign.cleared_by, showing.reach, showing.time)
        followed.append(track.extended(sign, showing, rules))
    for key, track in old.items():
        if key in shown:
            continue
        companions = shown.keys() & track.companions
        if any(_has_moved(old.get(name), shown[name].indication) for name in companions):
            track, companions = replace(track, companions=()), set()
        if track.peak.confirmed and not track.quiet and companions:
            # A taught fault that has grown is unlike its example, and is still there.
            trend = track.trend.extended(showing.time, track.level)
            track = replace(track, count=track.count + 1, trend=trend)
        elif track.cleared_by in showing.clears and showing.reach.covers(track.reach, rules):
            track = replace(track, quiet=track.quiet + 1)
        if track.quiet < patience or track.is_permanent:
            followed.append(track)
    followed.sort(key=lambda track: _badness(track.peak, rules), reverse=True)
    return tuple(followed[:MOST_TRACKS])


def _has_moved(track: Track | None, indication: Indication) -> bool:
    """Whether a rise now lies more than an octave from where it was, and so has another cause."""
    if not (track and track.latest.hz and indication.hz and indication.basis is Basis.HIGH_RISE):
        return False
    return abs(math.log2(indication.hz / track.latest.hz)) > 1.25


def _badness(indication: Indication, rules: Rules) -> tuple[int, bool, float]:
    severity = severity_of(indication, rules.limits)
    return SEVERITIES.index(severity), indication.confirmed, indication.size
