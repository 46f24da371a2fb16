"""Which readings a point's baselines learn from."""

from dataclasses import replace

from faultshot.findings import PARTS
from faultshot.physics import standing
from faultshot.plant.judging.alarms import Track, Watch
from faultshot.plant.judging.baseline import (
    FIRST_READINGS,
    LEAST_LIMIT,
    Baseline,
    highest_scores,
    kept_with,
)
from faultshot.plant.judging.changes import HYSTERESIS
from faultshot.plant.judging.comparison import STILL, Comparison, compare
from faultshot.plant.judging.features import OVERALL, Features
from faultshot.plant.judging.reading import Reading
from faultshot.plant.judging.state import PointState
from faultshot.plant.judging.weighing import rests_on_impacts, rests_on_velocity


def learn(
    state: PointState,
    reading: Reading,
    own: Features,
    seen: Comparison | None,
    watch: Watch,
    *,
    changed: bool,
) -> tuple[Baseline, ...]:
    """The baselines after a reading that can be believed.

    A point that has a fault from the start gets a baseline that is marked as faulty. It shows how
    the fault grows, clears nothing, and gives way to the first reading without the fault.
    """
    old = seen.baseline if seen and seen.same_speed else None
    faulty = any(map(_is_damage, watch.tracks))
    if changed:
        return state.baselines
    if old and reading.label:
        new = replace(old, faulty=True)  # The fault that was confirmed is in the baseline too.
    elif old is None or (old.faulty and not faulty):
        flags = {"faulty": faulty, "silent": _is_silent(reading)}
        new = Baseline.begun(reading.time, reading.summary, own, **flags)
    elif faulty and not old.faulty:
        return state.baselines
    else:
        new = old.offered(reading.time, reading.summary, own)
    signs = [
        finding
        for finding in reading.detection.findings
        if rests_on_impacts(finding) and not finding.confirmed
    ]
    if signs and new.times[-1] == reading.time and len(new) <= FIRST_READINGS:
        new = replace(new, suspicions=highest_scores(new.suspicions, signs))
    return kept_with(state.baselines, new, instead_of=old)


def without_silent(state: PointState, reading: Reading, own: Features) -> PointState:
    """The state without a baseline of mere hiss, once the machine is heard to start."""
    if not any(baseline.silent for baseline in state.baselines):
        return state
    seen = compare(state.baselines, own)
    if not (seen and seen.baseline.silent and seen.rises[:, OVERALL].max() > STILL):
        return state
    if _is_silent(reading):
        return state
    return replace(state, baselines=tuple(b for b in state.baselines if b is not seen.baseline))


def confirm_normal(state: PointState, reading: Reading, own: Features) -> PointState:
    """The state once a user has called this reading healthy.

    One that is unlike its baseline starts another beside it, as a second load needs.
    """
    seen = compare(state.baselines, own)
    old = seen.baseline if seen and seen.same_speed else None
    if (
        seen
        and old
        and not old.faulty
        and max(seen.excess, seen.shape or 0) < HYSTERESIS
        and old.distance(own) < HYSTERESIS * LEAST_LIMIT
    ):
        new = old.extended(reading.time, reading.summary, own).accepting(reading.summary)
    else:
        old = old if old and old.faulty else None
        new = Baseline.begun(reading.time, reading.summary, own)
    new = replace(
        new, confirmed=True, accepted=highest_scores(new.accepted, reading.detection.findings)
    )
    watch = replace(state.watch, tracks=())
    return replace(
        state, baselines=kept_with(state.baselines, new, instead_of=old), watch=watch, recent=()
    )


def _is_damage(track: Track) -> bool:
    """A machine that only runs rough is judged by its standard, and can still have a baseline."""
    finding = track.finding
    if track.proof == "baseline":
        return True
    if finding.fault == "level" or (
        rests_on_velocity(finding) and finding.fault not in (*PARTS, "bearing")
    ):
        return False
    return finding.confirmed or finding.severity != "watch"


def _is_silent(reading: Reading) -> bool:
    return bool(reading.detection.blind and standing.detect(reading.summary).blind)
