"""Which readings a point's baselines learn from."""

from dataclasses import replace

from faultshot.plant.judging.alarms import Outcome
from faultshot.plant.judging.baseline import (
    FIRST_READINGS,
    Baseline,
    highest_scores,
    kept_with,
)
from faultshot.plant.judging.comparison import Comparison, compare
from faultshot.plant.judging.features import Features
from faultshot.plant.judging.reading import Reading
from faultshot.plant.judging.state import PointState
from faultshot.plant.judging.weighing import rests_on_impacts


def learn(
    state: PointState,
    reading: Reading,
    own: Features,
    seen: Comparison | None,
    outcome: Outcome,
    *,
    changed: bool,
) -> tuple[Baseline, ...]:
    """The baselines after a reading that can be believed.

    A point that has a fault from the start gets a baseline that is marked as faulty. It shows how
    the fault grows, clears nothing, and gives way to the first reading without the fault.
    """
    old = seen.baseline if seen and seen.same_speed else None
    faulty = any(
        track.finding.confirmed or track.proof == "baseline" or track.finding.severity != "watch"
        for track in outcome.watch.tracks
    )
    if old and reading.label and not changed:
        new = replace(old, faulty=True)  # The fault that was confirmed is in the baseline too.
    elif old is None or (old.faulty and not faulty):
        new = Baseline.begun(reading.time, reading.summary, own, faulty=faulty)
    elif changed or (faulty and not old.faulty):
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
        and max(seen.excess, seen.shape or 0) < 0.75
        and old.distance(own) < 4
    ):
        new = old.extended(reading.time, reading.summary, own).accepting(reading.summary)
    else:
        old = old if old and old.faulty else None
        new = Baseline.begun(reading.time, reading.summary, own)
    new = replace(
        new, confirmed=True, accepted=highest_scores(new.accepted, reading.detection.findings)
    )
    watch = replace(state.watch, tracks=())
    return replace(state, baselines=kept_with(state.baselines, new, instead_of=old), watch=watch)
