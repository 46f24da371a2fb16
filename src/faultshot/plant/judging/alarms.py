"""Findings that are followed from reading to reading, and the alarm that they raise."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from faultshot.findings import PARTS, SEVERITIES, Evidence, Finding, Severity, worst_first
from faultshot.plant.judging.trend import DAY, Trend, duration

Event = Literal["raised", "worsened", "cleared"]
Proof = Literal["any", "clear", "baseline"]
"""What can show that a finding has gone: any reading, one that could show a bearing fault, or one
that is held against a settled baseline."""

LASTING = 3
"""A finding lasts once this many readings have shown it. It ends when as many in a row do not."""
MOST_PATIENCE = 96
"""An alarm that comes back soon after it cleared needs twice as many quiet readings the next time,
up to this many. So a fault that comes and goes is one alarm."""
SOON = 10
"""That is within this many times the readings that it took to clear."""
WORSE = 6.0
"""An alarm is worse, at the same severity, once a finding has risen by this many more dB."""
MOST_SEVERITIES = 12
"""A finding keeps the worst severity of its last 3 readings, and of up to this many as it ages."""
MOST_TRACKS = 12
CHANGES = frozenset({"rise", "shape", "risen lines"})
"""The kinds of evidence that a `change` has."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Sighting(NamedTuple):
    """A finding of one reading."""

    finding: Finding
    level: float
    """In dB, over any fixed reference: what its growth is measured by."""
    proof: Proof
    hz: float | None = None
    """The rate of the strikes that go with it."""
    second_hand: bool = False
    """Whether it is heard from another point of the machine."""


@dataclass(frozen=True)
class Track:
    """One fault of one component, since the reading that first showed it."""

    finding: Finding
    """As it was last seen."""
    proof: Proof
    since: float
    count: int
    """The readings that have shown it."""
    quiet: int
    """The readings since the last of those that could have shown it."""
    severities: tuple[Severity, ...]
    """Of the last few sightings. The worst stands, so that a level at its limit does not flap."""
    trend: Trend
    second_hand: bool = False
    told: float | None = None
    """Its level when a user last acknowledged it."""

    @property
    def lasts(self) -> bool:
        return self.count >= LASTING and self.quiet < LASTING

    @property
    def level(self) -> float:
        """The middle of its last three levels."""
        levels = sorted(level for _, level, _ in self.trend.points[-LASTING:])
        return levels[(len(levels) - 1) // 2]

    def with_past(self, now: float) -> Finding:
        """The finding, with since when it has shown and how fast it grows."""
        since, line = _EPOCH + timedelta(seconds=self.since), self.trend.line()
        when = f"{since:%Y-%m-%d %H:%M}" if now - self.since < 2 * DAY else f"{since:%Y-%m-%d}"
        sentences = [f"It has shown in {self.count:,} readings since {when}."] * (self.count > 1)
        growth = None
        if line and abs(line.slope) > 3 * line.error and abs(line.slope) * line.span > 2:
            growth = round(line.slope * DAY, 4)
            verb = "doubles" if line.slope > 0 else "halves"
            sentences.append(f"Its level {verb} in about {duration(6.02 / abs(line.slope))}.")
        elif line:
            sentences.append("Its level has no clear trend.")
        if self.trend.points[-1][0] < now:
            sentences.append("The last reading did not show it.")
        text = " ".join(sentences)
        values = {"since": since.isoformat(), "readings": self.count, "decibels_per_day": growth}
        return replace(
            self.finding,
            severity=worst(self.severities),
            text=f"{self.finding.text} {text}".strip(),
            evidence=(*self.finding.evidence, Evidence("history", text or "It is new.", values)),
        )


@dataclass(frozen=True)
class Alarm:
    """What is wrong at a point, from the reading that raised it to the one that clears it."""

    severity: Severity
    since: float
    findings: tuple[Finding, ...]
    acknowledged: bool = False
    told: Severity = "ok"
    """The worst severity that users have heard of since it was raised, or last acknowledged."""
    faults: tuple[str, ...] = ()
    """The confirmed faults that they have heard of."""


@dataclass(frozen=True)
class Watch:
    """A point's tracks and its alarm."""

    tracks: tuple[Track, ...] = ()
    alarm: Alarm | None = None
    patience: int = LASTING
    """The quiet readings that clear the alarm."""
    calm: int | None = None
    """The readings since the last alarm cleared."""

    def acknowledged(self) -> "Watch":
        if not self.alarm:
            return self
        alarm = replace(self.alarm, acknowledged=True, told=self.alarm.severity)
        tracks = tuple(replace(track, told=track.level) for track in self.tracks)
        return replace(self, tracks=tracks, alarm=alarm)

    def handed_over(self, faults: set[str], heir: Finding) -> "Watch":
        """Without the tracks of `faults`, which `heir` now explains. It takes over their start."""
        old = [track for track in self.tracks if track.finding.fault in faults]
        tracks = [track for track in self.tracks if track.finding.fault not in faults]
        if old and all(_key(track.finding) != _key(heir) for track in tracks):
            first = min(old, key=lambda track: track.since)
            tracks.append(Track(heir, first.proof, first.since, first.count, 0, (), Trend()))
        return replace(self, tracks=tuple(tracks)) if old else self


class Outcome(NamedTuple):
    watch: Watch
    findings: tuple[Finding, ...]
    """Those of the reading, and those that lasted until just before it."""
    event: Event | None


def follow(
    watch: Watch, time: float, sightings: Sequence[Sighting], *, proofs: Set[Proof], sparse: bool
) -> Outcome:
    """The tracks and the alarm after a reading that gives these `proofs`.

    One reading at `watch` raises the alarm only where readings are `sparse`. Else the next decides.
    """
    if not (sightings or watch.tracks or watch.alarm):
        calm = None if watch.calm is None or watch.calm >= SOON * watch.patience else watch.calm + 1
        return Outcome(Watch(patience=watch.patience, calm=calm) if calm else Watch(), (), None)
    if heir := next((own.finding for own in sightings if _explains_change(own.finding)), None):
        watch = watch.handed_over({"change"}, heir)
    old = {_key(track.finding): track for track in watch.tracks}
    new = {_key(own.finding): own for own in sightings}
    tracks = [_extended(old.get(key), time, own) for key, own in new.items()]
    patience = watch.patience if watch.alarm else LASTING
    unseen = [
        replace(t, quiet=t.quiet + (t.proof in proofs)) for k, t in old.items() if k not in new
    ]
    tracks = [*tracks, *(track for track in unseen if track.quiet < patience)][:MOST_TRACKS]
    findings = [track.with_past(time) for track in tracks]
    shown = worst_first(
        f
        for f, t in zip(findings, tracks, strict=True)
        if _key(f) in new or (t.lasts and (f.confirmed or t.proof == "baseline"))
    )

    raises = any(sparse or t.count > 1 or t.finding.severity != "watch" for t in tracks[: len(new)])
    if not (tracks and (watch.alarm or raises)):
        calm = 0 if watch.alarm else watch.calm
        return Outcome(
            Watch(tuple(tracks), None, watch.patience, calm),
            shown,
            "cleared" if watch.alarm else None,
        )

    ranked, alarm = worst_first(findings), watch.alarm
    severity, confirmed = ranked[0].severity, {f.fault for f in ranked if f.confirmed} - {"change"}
    event: Event | None = None
    if not alarm:
        event, alarm = "raised", Alarm(severity, min(track.since for track in tracks), ())
        patience = LASTING if watch.calm is None else min(2 * watch.patience, MOST_PATIENCE)
    elif (
        worst([severity, alarm.told]) != alarm.told
        or confirmed - _known(ranked, alarm)
        or (
            alarm.acknowledged
            and any(t.told is not None and t.level >= t.told + WORSE for t in tracks)
        )
    ):
        event = "worsened"
    alarm = Alarm(
        severity,
        alarm.since,
        ranked,
        alarm.acknowledged and not event,
        worst([severity, alarm.told]),
        tuple(sorted(confirmed | set(alarm.faults))),
    )
    return Outcome(Watch(tuple(tracks), alarm, patience), shown, event)


def worst(severities: Sequence[Severity]) -> Severity:
    return max(severities, key=SEVERITIES.index)


def _known(findings: Sequence[Finding], alarm: Alarm) -> set[str]:
    """The faults that are no news: those told before, and one that a user has just confirmed."""
    known = {own.fault for own in findings if any(e.values.get("by_user") for e in own.evidence)}
    # A reading that cannot name the part is the same damaged bearing.
    return known | set(alarm.faults) | ({"bearing"} if PARTS.keys() & alarm.faults else set())


def _explains_change(finding: Finding) -> bool:
    kinds = {item.kind for item in finding.evidence}
    return finding.fault != "change" and bool(kinds & CHANGES)


def _key(finding: Finding) -> tuple[str, str]:
    return finding.fault, finding.component


def _extended(track: Track | None, time: float, seen: Sighting) -> Track:
    track = track or Track(seen.finding, seen.proof, time, 0, 0, (), Trend())
    remembered = min(max(LASTING, track.count // 4), MOST_SEVERITIES)
    earlier = () if seen.second_hand else track.severities[1 - remembered :]
    severities, trend = (*earlier, seen.finding.severity), track.trend.extended(time, seen.level)
    count = track.count + 1
    return Track(
        seen.finding,
        seen.proof,
        track.since,
        count,
        0,
        severities,
        trend,
        seen.second_hand,
        track.told,
    )
