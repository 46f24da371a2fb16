"""A confirmed reading. The model's code is slow to import, so only a plant with lessons does."""

from collections.abc import Callable
from dataclasses import dataclass, field

from faultshot.analysis.measurement import Measurement
from faultshot.findings import Detection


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


def lesson_bytes(measurement: Measurement, label: str, detection: Detection) -> bytes:
    """What a plant keeps of a confirmed reading. Raises InputError if it cannot be an example."""
    from faultshot.model.in_memory import example_of, example_to_bytes

    return example_to_bytes(example_of(measurement, label, detection=detection))
