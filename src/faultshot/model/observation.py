"""All that a model takes from one block."""

from dataclasses import dataclass, replace
from functools import cached_property

from faultshot.analysis.measurement import Measurement
from faultshot.analysis.summary import Summary
from faultshot.comparison import Comparison
from faultshot.grading import Cause, grade
from faultshot.indications import Detection
from faultshot.model.frontend import Embedded, Frontend
from faultshot.model.signs import Signs


@dataclass(frozen=True, eq=False)
class Observation:
    embedded: Embedded
    summary: Summary
    detection: Detection
    signs: Signs
    band: float
    """The share of the model's frequencies that it holds."""
    condition: str | None
    rpm: float | None
    borrowed_bearing: bool = False
    """Whether its bearing is only that of the examples, which says nothing of another machine."""
    normal: tuple[Comparison, ...] = ()
    """Its channels against its point's healthy baselines, where a plant has those."""

    @cached_property
    def causes(self) -> tuple[Cause, ...]:
        return grade(self.detection.indications)


def observe(
    frontend: Frontend, block: Measurement, detection: Detection, whole: Embedded | None = None
) -> Observation:
    """Embed a block that fits the frontend. Pass its `whole` embedding if that is known."""
    stride = frontend.stride(block)
    embedded = (
        replace(whole, clips=whole.clips[::stride]) if whole else frontend.embed(block, stride)
    )
    return observation_of(frontend, block, detection, embedded)


def observation_of(
    frontend: Frontend, block: Measurement, detection: Detection, embedded: Embedded
) -> Observation:
    recording = block.recording
    signs, band = Signs.of([block], [detection]), frontend.band(recording)
    return Observation(
        embedded, block.summary, detection, signs, band, recording.condition, block.rpm
    )
