"""Recognising the faults that users confirmed, at a point and on its twins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from faultshot.analysis.measurement import Measurement
from faultshot.errors import InputError
from faultshot.findings import PARTS, Detection, Evidence
from faultshot.labels import is_healthy
from faultshot.model.examples import Example
from faultshot.model.frontend import LEAST_BAND, why_unfit
from faultshot.model.guards import GUARDS
from faultshot.model.in_memory import example_from_bytes, example_of, example_to_bytes, matcher_of
from faultshot.model.matching import Matcher, observe
from faultshot.model.repeats import Repeats
from faultshot.plant.judging.reading import Reading
from faultshot.recordings import label_key

MOST_EXAMPLES = 8
"""The latest this many confirmations of each label are used, so that the cost stays bounded."""
LIKE, LIKELY = 0.75, 0.7
"""Where the head withholds a label, it is still suggested if the resonances correlate this well
with an example's, and it is this probable. On cwru, hit and uestc no other kind of fault does."""
_SOUND = "healthy"


@dataclass(frozen=True)
class Lesson:
    """A confirmed reading of this point, or of the same point of a machine of the same type."""

    key: str
    """Lessons with one key have the same bytes, as a digest of those bytes ensures."""
    label: str
    machine: str
    time: float
    load: Callable[[], bytes] = field(compare=False)
    """What `lesson_bytes` gave."""


@dataclass(frozen=True)
class Match:
    """The taught fault that a reading is most like."""

    label: str
    sure: bool
    """Whether the head gives it as its verdict."""
    repeats: bool
    """Whether the reading is as near to one of its examples as a second recording would be."""
    machines: tuple[str, ...]
    """Where it was confirmed."""
    evidence: Evidence


def lesson_bytes(measurement: Measurement, label: str, detection: Detection) -> bytes:
    """What a plant keeps of a confirmed reading. Raises InputError if it cannot be an example."""
    return example_to_bytes(example_of(measurement, label, detection=detection))


def recognise(
    block: Measurement, reading: Reading, lessons: Sequence[Lesson], *, sound_time: float | None
) -> Match | None:
    """The taught fault that the reading's waveform `block` shows, if any.

    The head tells a lone label only from an exact repeat. So a lone fault gets the point's own
    sound reading of `sound_time` as its rival, and is then recognised at other speeds too.
    """
    channels = len(block.recording.channels)
    by_label: dict[str, list[Lesson]] = {}
    for lesson in sorted(lessons, key=lambda own: (-own.time, own.key)):
        own = by_label.setdefault(
            _SOUND if is_healthy(lesson.label) else label_key(lesson.label), []
        )
        if len(own) < MOST_EXAMPLES and len(_example(lesson).signs.levels) == channels:
            own.append(lesson)
    used = tuple(
        replace(lesson, label=own[-1].label) for own in by_label.values() for lesson in own
    )
    if not (faults := {lesson.label for lesson in used if not is_healthy(lesson.label)}):
        return None
    matcher = _matcher(used)
    rival = None if sound_time is None or len(faults) > 1 else _sound_example(reading, sound_time)
    if rival and len(rival.signs.levels) == channels:
        matcher = matcher_of([*map(_example, used), rival], sound={_SOUND})
    support = matcher.support
    if why_unfit(block, support.frontend.layout, least_band=LEAST_BAND):
        return None
    seen = observe(support.frontend, block, reading.detection)
    answer = matcher.match(seen)
    if answer.sound or not answer.probabilities:
        return None
    label = answer.verdict or max(answer.probabilities, key=lambda own: answer.probabilities[own])
    if label not in faults:
        return None
    examples = [example for example in support.examples if example.label == label]
    owners, alike = np.zeros(len(examples), int), np.zeros((len(examples),) * 2, bool)
    prints = Repeats([example.fingerprint for example in examples], owners, alike)
    likeness, chance = prints.compare(seen.fingerprint, seen.band), answer.probabilities[label]
    if not answer.verdict and (
        likeness.machine_similarity < LIKE
        or chance < LIKELY
        or any(guard(seen, examples) for guard in GUARDS["views"])
    ):
        return None
    # The head hardly sees a shaft's tones, so a fault that is known by them must show them.
    lacking = set.intersection(
        *({f for f, firm in e.signs.findings.items() if firm} for e in examples)
    )
    lacking -= {*PARTS, "bearing", "level", *(own.fault for own in reading.detection.findings)}
    machines = tuple(sorted({lesson.machine for lesson in used if lesson.label == label}))
    values = {"label": label, "probability": round(chance, 3), "novelty": round(answer.novelty, 3)}
    readings = f"{len(examples)} confirmed reading{'s' * (len(examples) > 1)}"
    text = f"It was compared with {readings} of '{label}'."
    fact = Evidence(
        "taught", f"{text} {answer.reason or ''}".strip(), values | {"machines": list(machines)}
    )
    return Match(
        label, bool(answer.verdict) and not lacking, bool(likeness.changes[0] <= 1), machines, fact
    )


@lru_cache(maxsize=128)
def _example(lesson: Lesson) -> Example:
    label = _SOUND if is_healthy(lesson.label) else lesson.label
    return replace(example_from_bytes(lesson.load()), label=label, specimen=lesson.machine)


@lru_cache(maxsize=4)
def _matcher(lessons: tuple[Lesson, ...]) -> Matcher:
    return matcher_of(list(map(_example, lessons)), sound={_SOUND})


def _sound_example(reading: Reading, time: float) -> Example | None:
    try:
        block = reading.earlier_waveform(time)
        return block and example_of(block, _SOUND)
    except InputError:
        return None
