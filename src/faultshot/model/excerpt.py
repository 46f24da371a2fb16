"""The piece of signal that an example keeps, from which its features can be computed again."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from faultshot.analysis.measurement import Measurement
from faultshot.arrays import FloatArray
from faultshot.recordings import Recording
from faultshot.signals.rotation import Rotation

EXCERPT_SECONDS = 4
"""Four default windows, which is enough to hold one out. At 25.6 kHz it takes 200 kB a channel."""
_FULL_SCALE = 32767


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The start of a block, at its own sample rate, in 16 bits."""

    samples: NDArray[np.int16]
    """(channels, samples), with the mean removed."""
    steps: FloatArray
    """(channels,): what a sample of 1 is in the recording's unit."""
    sample_rate: float
    rotation: Rotation | None

    @classmethod
    def of(cls, block: Measurement, window_seconds: float) -> Self:
        """`EXCERPT_SECONDS` of the block, or two windows if those are longer."""
        rate = block.recording.sample_rate
        count = round(max(EXCERPT_SECONDS, 2 * window_seconds) * rate)
        signal = block.recording.signal[:, :count].astype(np.float64)
        signal -= signal.mean(axis=1, keepdims=True)
        steps = np.abs(signal).max(axis=1) / _FULL_SCALE
        samples = np.rint(signal / np.where(steps > 0, steps, 1)[:, None]).astype(np.int16)
        rotation = block.rotation and block.rotation.between(0, signal.shape[1] / rate)
        return cls(samples, steps, rate, rotation)

    @cached_property
    def recording(self) -> Recording:
        return Recording(self.samples * self.steps[:, None], self.sample_rate)
