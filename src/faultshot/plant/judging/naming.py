"""Giving a reading's findings the label that a user taught."""

from collections.abc import Sequence
from dataclasses import replace

from faultshot.findings import Evidence, Finding, listing
from faultshot.labels import is_healthy
from faultshot.plant.judging.alarms import Proof, Sighting, Watch, worst
from faultshot.plant.judging.comparison import Comparison
from faultshot.plant.judging.lesson import Lesson
from faultshot.plant.judging.reading import Reading

_REPAIR = "Plan the repair of this fault."


def with_taught(
    sightings: list[Sighting],
    watch: Watch,
    reading: Reading,
    lessons: Sequence[Lesson],
    seen: Comparison | None,
) -> tuple[list[Sighting], Watch]:
    """The sightings with a taught fault in the place of the change, and the tracks that go on."""
    known = next(
        (t.finding for t in watch.tracks if _is_taught(t.finding) and t.finding.confirmed), None
    )
    if not (taught := _taught(sightings, known, reading, lessons, seen)):
        return sightings, watch
    same = {taught.fault, "change"} if taught.confirmed else {taught.fault}
    replaced = [own for own in sightings if own.finding.fault in same]
    others = [own for own in sightings if own.finding.fault not in same]
    if not taught.confirmed and any(own.finding.fault == taught.fault for own in sightings):
        return sightings, watch
    level = seen.rise if seen else 0
    if taught.confirmed:
        findings = [own.finding for own in sightings]
        taught = replace(
            taught,
            component=next((f.component for f in findings if f.fault == taught.fault), "machine"),
            severity=worst(["alert", *(finding.severity for finding in findings)]),
            # The user's own word for a fault comes before a detector's.
            score=1.01 * max((finding.score for finding in findings), default=1),
            evidence=(*taught.evidence, *(e for own in replaced for e in own.finding.evidence)),
        )
        if taught.severity == "danger":
            taught = replace(taught, action="Repair it as soon as you can.")
        stale = {track.finding.fault for track in watch.tracks if _is_taught(track.finding)}
        watch = watch.handed_over(stale - {taught.fault}, taught)
    proof: Proof = "baseline" if any(own.proof == "baseline" for own in sightings) else "any"
    return [Sighting(taught, level, proof), *others], watch


def _taught(
    sightings: Sequence[Sighting],
    known: Finding | None,
    reading: Reading,
    lessons: Sequence[Lesson],
    seen: Comparison | None,
) -> Finding | None:
    """`known` is the taught fault that the point already has."""
    if reading.label:
        text = f"A user confirmed '{reading.label}' at this point."
        fact = Evidence("taught", text, {"label": reading.label, "by_user": True})
        return None if reading.called_healthy else _finding(reading.label, text, fact)
    if any(own.second_hand for own in sightings):
        return None
    unusual = any(
        own.finding.confirmed or own.proof == "baseline" or own.finding.severity != "watch"
        for own in sightings
    )
    normal = seen.baseline if seen and seen.is_normal else None
    if normal and not (unusual or known):
        return None
    match = None
    if not all(is_healthy(lesson.label) for lesson in lessons):
        from faultshot.plant.judging.taught import recognise

        match = recognise(reading, lessons, normal)
    where = match and listing([f"'{machine}'" for machine in match.machines[:3]])
    # With no sign of a change, the nearest fault may be nearest only for want of a sound example.
    if match and match.sure and (unusual or (match.repeats and (known or sightings))):
        text = f"It shows '{match.label}', as was confirmed on {where}."
        return _finding(match.label, text, match.evidence)
    if known and unusual:
        # A fault that has grown is unlike its example, and is still there.
        text = f"It has not returned to normal since '{known.fault}' was found here."
        return _finding(known.fault, text, Evidence("taught", text, {"label": known.fault}))
    if match and (unusual or (match.sure and (sightings or match.repeats))):
        text = (
            f"It may be '{match.label}', as was confirmed on {where}. Look at the machine, and "
            "confirm what you find."
        )
        action = "Look for that fault first."
        return Finding(match.label, False, "watch", "machine", text, action, 1, (match.evidence,))
    return None


def _finding(label: str, text: str, fact: Evidence) -> Finding:
    return Finding(label, True, "alert", "machine", text, _REPAIR, 1, (fact,))


def _is_taught(finding: Finding) -> bool:
    return any(item.kind == "taught" for item in finding.evidence)
