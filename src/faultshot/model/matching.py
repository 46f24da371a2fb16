"""Matching one block to the labels of the enrolled examples."""

from dataclasses import dataclass, replace

from faultshot.analysis.measurement import Measurement
from faultshot.diagnosis.answer import ModelAnswer
from faultshot.indications import Detection
from faultshot.methods.recipe import Recipe
from faultshot.model.decision import decide_label
from faultshot.model.frontend import LEAST_BAND, NEARLY_ALL, why_unfit
from faultshot.model.observation import Observation, observation_of
from faultshot.model.reporting import answer_of
from faultshot.model.support import SupportSet
from faultshot.recordings import Recording
from faultshot.steps import Steps, alone


@dataclass(frozen=True)
class Matcher:
    """Names a label of the enrolled examples."""

    support: SupportSet
    recipe: Recipe
    trained_labels: tuple[str, ...]

    @property
    def channels(self) -> tuple[str, ...]:
        return self.support.frontend.channels

    @property
    def window_seconds(self) -> float:
        return self.support.frontend.layout.seconds

    def described(self, recording: Recording) -> Recording:
        """The recording, with the examples' description of the machine where it has none."""
        description = recording.description.filled_in(self.support.description)
        same = description == recording.description
        return recording if same else replace(recording, description=description)

    def why_unfit(self, block: Measurement) -> str | None:
        if (count := len(block.recording.channels)) != len(self.channels):
            return f"It has {count} channels, and the examples have {len(self.channels)}."
        least_band = NEARLY_ALL if self.recipe.network else LEAST_BAND
        return why_unfit(block, self.support.frontend.layout, least_band=least_band)

    def answer(self, block: Measurement, detection: Detection) -> ModelAnswer:
        """The answer for a block, given what the detectors found in it."""
        return alone(self.answering(block, detection))

    def answering(self, block: Measurement, detection: Detection) -> Steps[ModelAnswer]:
        if reason := self.why_unfit(block):
            return ModelAnswer("unusable", reason=reason)
        frontend = self.support.frontend
        embedded = frontend.embed(block, frontend.stride(block))
        yield
        borrowed = block.recording.description.bearings is self.support.description.bearings
        observation = observation_of(frontend, block, detection, embedded)
        return (yield from self._matching(replace(observation, borrowed_bearing=borrowed)))

    def match(self, observation: Observation) -> ModelAnswer:
        return alone(self._matching(observation))

    def _matching(self, observation: Observation) -> Steps[ModelAnswer]:
        yield
        decision = decide_label(self.support, observation, self.recipe, self.trained_labels)
        yield
        return answer_of(self.support, observation, decision)
