"""A stretch of a recording made ready to be judged: screened, with its speed and its lines."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from numpy.lib.stride_tricks import sliding_window_view

from faultshot.physics.bearing import BearingFindings, examine_bearing
from faultshot.physics.indicators import Indicators, measure_indicators
from faultshot.recordings import (
    Entry,
    Recording,
    match_channels,
    rotation_of,
    screen,
    speed_problems,
)
from faultshot.signals.spectra import amplitude_spectrum
from faultshot.signals.speed import Rotation
from faultshot.signals.windows import standardise

BLOCK_SECONDS = 10
"""Long enough to resolve fault lines, and short enough to tell when a fault began."""
TONE_SECONDS = 2


@dataclass(frozen=True, eq=False)
class Block:
    """About `BLOCK_SECONDS` of a recording, or all of a short one."""

    recording: Recording
    rotation: Rotation | None = None
    problems: tuple[str, ...] = ()
    reason: str | None = None
    """Why it cannot be used."""

    @cached_property
    def findings(self) -> BearingFindings | None:
        """The fault lines, where the speed and the fault orders are known."""
        recording = self.recording
        if not (self.rotation and recording.orders and recording.orders.strikes):
            return None
        return examine_bearing(
            recording.signal,
            sample_rate=recording.sample_rate,
            rotation=self.rotation,
            orders=recording.orders,
        )

    @cached_property
    def indicators(self) -> tuple[Indicators, ...]:
        """One for each channel."""
        own = self.recording
        return tuple(
            measure_indicators(row, sample_rate=own.sample_rate, channel=name, unit=unit)
            for row, name, unit in zip(own.signal, own.channels, own.units, strict=True)
        )

    @cached_property
    def tones(self) -> tuple[float, ...]:
        """The share of each channel's power that its strongest line holds."""
        rate = self.recording.sample_rate
        signal = standardise(self.recording.signal[:, : round(TONE_SECONDS * rate)])
        segment = max(16, round(TONE_SECONDS * rate / 8))
        power = amplitude_spectrum(signal, sample_rate=rate, segment=segment).values ** 2
        lines = sliding_window_view(power, 4, axis=1).sum(axis=2)  # The width of a Hann peak.
        return tuple((lines.max(axis=1) / (power.sum(axis=1) + 1e-12)).tolist())

    @property
    def rpm(self) -> float | None:
        return self.rotation.rpm if self.rotation else None

    def with_channels(self, channels: tuple[str, ...]) -> "Block":
        return replace(self, recording=match_channels(self.recording, channels))


def read_blocks(
    entry: Entry, *, channels: tuple[str, ...] | None = None, window_seconds: float = 0
) -> Iterator[Recording]:
    """The entry's stretches, with a model's `channels`, each able to hold a window if any is."""
    for recording in entry.blocks(max(BLOCK_SECONDS, 2 * window_seconds)):
        yield match_channels(recording, channels) if channels else recording


def prepare(recording: Recording) -> Block:
    """Screen a stretch, and find its speed."""
    screening = screen(recording)
    recording = screening.recording
    if screening.reason:
        return Block(recording, reason=screening.reason)
    rotation = rotation_of(recording)
    flaws = (*screening.problems, *speed_problems(recording, rotation))
    problems = [flaw.text for flaw in flaws if not flaw.fatal]
    if rotation:
        problems += rotation.problems
    elif recording.tach is not None:
        problems.append("The tachometer channel gives no speed. Check it, or pass --rpm.")
    reason = " ".join(flaw.text for flaw in flaws if flaw.fatal) or None
    return Block(recording, rotation, tuple(problems), reason)
