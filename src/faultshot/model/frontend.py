"""From a block to embeddings: the sample rate is converted, and windows are cut and pooled."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.methods.base import Layout
from faultshot.methods.views import View, ViewEncoder
from faultshot.recordings import Recording
from faultshot.signals.angular import resample_by_angle
from faultshot.signals.resampling import resample
from faultshot.signals.speed import Rotation
from faultshot.signals.windows import spread, standardise, window_starts

CLIP_SECONDS = 0.25
"""Short windows are averaged into clips of this length, which hold several turns of most shafts."""
ENOUGH_WINDOWS = 4
"""Of a block with more long windows, a diagnosis takes every other one, which halves its cost."""
SAME_RATE = 1e-4
"""Rates that differ by less are one rate, rounded in two ways."""
NEARLY_ALL = 0.95
"""A share of the band that loses only what an instrument's anti-alias filter has taken."""
LEAST_BAND = 0.1
"""With less of the model's band, too few bins are left to compare."""


class Block(Protocol):
    """A signal with its shaft's angle: a `Measurement`, or an example's excerpt."""

    @property
    def recording(self) -> Recording: ...

    @property
    def rotation(self) -> Rotation | None: ...


@dataclass(frozen=True, eq=False)
class Embedded:
    """A recording's embeddings, each (n, channels, d), in time order."""

    clips: FloatArray
    """Means over the windows of a clip."""
    singles: FloatArray
    """Single windows, by which a recording shorter than a clip is judged."""

    @property
    def windows(self) -> FloatArray:
        """A row for each window. Where a clip is one window, the clips are all that is kept."""
        return self.singles if len(self.singles) else self.clips

    def shifted(self, shift: FloatArray) -> "Embedded":
        return Embedded(self.clips + shift, self.singles + shift)

    def thinned(self, clips: int, singles: int) -> "Embedded":
        return Embedded(
            self.clips[spread(len(self.clips), clips)],
            self.singles[spread(len(self.singles), singles)],
        )


@dataclass(frozen=True, eq=False)
class Frontend:
    """An encoder, and the signals that it takes."""

    encoder: ViewEncoder
    layout: Layout
    channels: tuple[str, ...]

    @property
    def clip(self) -> int:
        """Windows in a clip."""
        return max(1, round(CLIP_SECONDS / self.layout.seconds))

    def stride(self, block: Block) -> int:
        """A diagnosis embeds every `stride`th window. The detectors still see all of the block."""
        windows = round(length_at(block, self.layout) / self.layout.window)
        return 2 if self.clip == 1 and windows > ENOUGH_WINDOWS else 1

    def embed(self, block: Block, stride: int = 1) -> Embedded:
        """The embeddings of a block that holds a window. One of under half a clip has no clips."""
        layout = self.layout
        signal = convert(block, layout)
        starts = window_starts(signal.shape[-1], layout.window)[::stride]
        rotations = None
        if block.rotation and not layout.rpm:
            times = starts / layout.sample_rate
            rotations = [block.rotation.between(time, time + layout.seconds) for time in times]
        windows = np.stack([signal[:, start : start + layout.window] for start in starts], axis=1)
        singles = np.stack(
            [self.encoder.features(standardise(channel), rotations) for channel in windows], axis=1
        )
        if self.clip == 1:
            return Embedded(singles, singles[:0])
        count = math.floor(len(singles) / self.clip + 0.5)
        if count == 0 or len(singles) == 1:
            return Embedded(singles[:0], singles)
        clips = [part.mean(axis=0) for part in np.array_split(singles, count)]
        return Embedded(np.stack(clips), singles)

    def tracked_window(self, window: FloatArray, rotation: Rotation) -> FloatArray:
        """A lone (channels, window) at the layout's speed, cut or mirrored to its length again."""
        layout = self.layout
        tracked = order_track(
            window, sample_rate=layout.sample_rate, rotation=rotation, layout=layout
        )
        missing = max(0, layout.window - tracked.shape[-1])
        return standardise(np.pad(tracked[:, : layout.window], [(0, 0), (0, missing)], "reflect"))

    def band(self, recording: Recording) -> float:
        """The share of the model's frequencies that a recording holds."""
        share = recording.sample_rate / self.layout.sample_rate
        return 1 if share >= NEARLY_ALL else round(share, 2)

    def views(self, rows: FloatArray, band: float = 1) -> list[View]:
        """The views of (n, channels, d)."""
        count = len(self.channels)
        return [
            view.of_channel(number + 1, among=count)
            for number in range(count)
            for view in self.encoder.views(rows[:, number], band)
        ]


def convert(block: Block, layout: Layout) -> FloatArray:
    """The block's (channels, samples) at the layout's sample rate, and at its speed if any."""
    signal, rate = block.recording.signal, block.recording.sample_rate
    if layout.rpm and block.rotation:
        return order_track(signal, sample_rate=rate, rotation=block.rotation, layout=layout)
    if _same_rate(block.recording, layout.sample_rate):
        return signal
    return resample(signal, sample_rate=rate, new_rate=layout.sample_rate)


def order_track(
    signal: FloatArray, *, sample_rate: float, rotation: Rotation, layout: Layout
) -> FloatArray:
    """(..., samples) as they would be at the layout's sample rate and speed."""
    centred = signal - signal.mean(axis=-1, keepdims=True)
    return resample_by_angle(
        centred, sample_rate=sample_rate, rotation=rotation, samples_per_turn=_per_turn(layout)
    )


def length_at(block: Block, layout: Layout) -> int:
    """The samples that `convert` gives."""
    recording = block.recording
    if layout.rpm and block.rotation:
        return int(block.rotation.total_turns * _per_turn(layout))
    if _same_rate(recording, layout.sample_rate):
        return int(recording.signal.shape[-1])
    return round(recording.seconds * layout.sample_rate)


def why_unfit(block: Block, layout: Layout, *, least_band: float) -> str | None:
    """Why a model of this layout cannot take the block, if it cannot."""
    rate = block.recording.sample_rate
    if rate < least_band * layout.sample_rate:
        return (
            f"Its sample rate of {rate:g} Hz lacks frequencies that the model uses. Record at "
            f"{layout.sample_rate:g} Hz, or train a model on recordings at {rate:g} Hz."
        )
    if layout.rpm and not block.rotation:
        return "Order tracking needs the shaft's speed. Set `rpm` or `tach_channel`."
    if (samples := length_at(block, layout)) < layout.window:
        return (
            f"It is shorter than the model's window: {samples} samples against {layout.window} "
            f"({layout.seconds:.3g} s). Record for longer, or train with a smaller `window`."
        )
    return None


def _per_turn(layout: Layout) -> float:
    assert layout.rpm
    return 60 * layout.sample_rate / layout.rpm


def _same_rate(recording: Recording, sample_rate: float) -> bool:
    return math.isclose(recording.sample_rate, sample_rate, rel_tol=SAME_RATE)
