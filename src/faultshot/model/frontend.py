"""From a block to embeddings: the sample rate is converted, and windows are cut and pooled."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from faultshot.arrays import FloatArray
from faultshot.methods.base import Layout
from faultshot.methods.views import View, Viewer
from faultshot.model.blocks import Block
from faultshot.recordings import Recording
from faultshot.signals.resampling import resample
from faultshot.signals.windows import spread, standardise, window_starts

CLIP_SECONDS = 0.25
"""Short windows are averaged into clips of this length, which hold several turns of most shafts."""
SAME_RATE = 1e-4
"""Rates that differ by less are one rate, rounded in two ways."""
NEARLY_ALL = 0.95
"""A share of the band that loses only what an instrument's anti-alias filter has taken."""
LEAST_BAND = 0.1
"""With less of the model's band, too few bins are left to compare."""


@dataclass(frozen=True, eq=False)
class Embedded:
    """A recording's embeddings, each (n, channels, d), in time order."""

    clips: FloatArray
    """Means over the windows of a clip."""
    singles: FloatArray
    """Single windows, by which a recording shorter than a clip is judged."""

    def thinned(self, clips: int, singles: int) -> "Embedded":
        return Embedded(
            self.clips[spread(len(self.clips), clips)],
            self.singles[spread(len(self.singles), singles)],
        )


@dataclass(frozen=True, eq=False)
class Frontend:
    """An encoder, and the signals that it takes."""

    viewer: Viewer
    layout: Layout
    channels: tuple[str, ...]

    @property
    def clip(self) -> int:
        """Windows in a clip."""
        return max(1, round(CLIP_SECONDS / self.layout.seconds))

    def embed(self, block: Block) -> Embedded:
        """The embeddings of a block that holds a window. One of under half a clip has no clips."""
        layout = self.layout
        signal = convert(block.recording, layout.sample_rate)
        starts = window_starts(signal.shape[-1], layout.window)
        rotations = None
        if block.rotation:
            times = starts / layout.sample_rate
            rotations = [block.rotation.between(time, time + layout.seconds) for time in times]
        windows = sliding_window_view(signal, layout.window, axis=-1)
        singles = np.stack(
            [self.viewer.features(standardise(row[starts]), rotations) for row in windows], axis=1
        )
        if self.clip == 1:
            return Embedded(singles, singles[:0])
        count = math.floor(len(singles) / self.clip + 0.5)
        if count == 0:
            return Embedded(singles[:0], singles)
        clips = [part.mean(axis=0) for part in np.array_split(singles, count)]
        return Embedded(np.stack(clips), singles)

    def band(self, recording: Recording) -> float:
        """The share of the model's frequencies that a recording holds."""
        share = recording.sample_rate / self.layout.sample_rate
        return 1 if share >= NEARLY_ALL else round(share, 2)

    def views(self, rows: FloatArray, band: float = 1) -> list[View]:
        """The views of (n, channels, d). Sensors on one machine repeat much of each other."""
        count = len(self.channels)
        return [
            replace(view, name=f"{view.name} {number + 1}", trust=view.trust / count**0.5)
            for number in range(count)
            for view in self.viewer.views(rows[:, number], band)
        ]


def convert(recording: Recording, sample_rate: float) -> FloatArray:
    """The recording's (channels, samples) at `sample_rate`."""
    if _same_rate(recording, sample_rate):
        return recording.signal
    return resample(recording.signal, sample_rate=recording.sample_rate, new_rate=sample_rate)


def length_at(recording: Recording, sample_rate: float) -> int:
    """The samples that `convert` gives."""
    samples = recording.signal.shape[-1]
    if _same_rate(recording, sample_rate):
        return int(samples)
    return round(samples * sample_rate / recording.sample_rate)


def why_unfit(recording: Recording, layout: Layout, *, least_band: float) -> str | None:
    """Why a model of this layout cannot take the recording, if it cannot."""
    if recording.sample_rate < least_band * layout.sample_rate:
        return (
            f"Its sample rate of {recording.sample_rate:g} Hz lacks frequencies that the model "
            f"uses. Record at {layout.sample_rate:g} Hz, or train a model on recordings of "
            f"which one is at {recording.sample_rate:g} Hz."
        )
    if (samples := length_at(recording, layout.sample_rate)) < layout.window:
        return (
            f"It is shorter than the model's window: {samples} samples against {layout.window} "
            f"({layout.seconds:.3g} s). Record for longer, or train with a smaller --window."
        )
    return None


def _same_rate(recording: Recording, sample_rate: float) -> bool:
    return math.isclose(recording.sample_rate, sample_rate, rel_tol=SAME_RATE)
