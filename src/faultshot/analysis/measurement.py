"""One block of a recording, screened, with its speed. All else is computed from it once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from numpy.lib.stride_tricks import sliding_window_view

from faultshot.analysis.indicators import Indicators, measure_indicators
from faultshot.analysis.profile import Profile, measure_profile
from faultshot.recordings import Entry, Problem, Recording, match_channels, screen
from faultshot.signals.spectra import amplitude_spectrum
from faultshot.signals.speed import Rotation, find_rotation
from faultshot.signals.windows import standardise

BLOCK_SECONDS = 10
"""Long enough to resolve fault lines, and short enough to tell when a fault began."""
BLOCK_TURNS = 30
"""A slow shaft gets longer blocks, which hold this many turns: a dozen turns of the cage."""
LONGEST_BLOCK_SECONDS = 120
"""This bounds the memory that a block takes. It holds `BLOCK_TURNS` at 15 rpm."""
FEWEST_TURNS = 10
"""With fewer turns, orders are resolved more coarsely than 0.1."""
TONE_SECONDS = 2


@dataclass(frozen=True, eq=False)
class Measurement:
    """One block of a recording, or all of a short one."""

    recording: Recording
    rotation: Rotation | None = None
    flaws: tuple[Problem, ...] = ()

    @property
    def reason(self) -> str | None:
        """Why it cannot be used."""
        return " ".join(flaw.text for flaw in self.flaws if flaw.fatal) or None

    @property
    def problems(self) -> tuple[str, ...]:
        """The flaws that are mild enough to go on."""
        return tuple(flaw.text for flaw in self.flaws if not flaw.fatal)

    @property
    def rpm(self) -> float | None:
        return self.rotation.rpm if self.rotation else None

    @cached_property
    def indicators(self) -> tuple[Indicators, ...]:
        """One for each channel."""
        own = self.recording
        return tuple(
            measure_indicators(row, sample_rate=own.sample_rate, channel=name, unit=unit)
            for row, name, unit in zip(own.signal, own.channels, own.units, strict=True)
        )

    @cached_property
    def profile(self) -> Profile:
        """The first channel's spectra, thinned for plots."""
        own = self.recording
        return measure_profile(own.signal[0], sample_rate=own.sample_rate, rotation=self.rotation)

    @cached_property
    def tones(self) -> tuple[float, ...]:
        """The share of each channel's power that its strongest line holds."""
        rate = self.recording.sample_rate
        signal = standardise(self.recording.signal[:, : round(TONE_SECONDS * rate)])
        segment = max(16, round(TONE_SECONDS * rate / 8))
        power = amplitude_spectrum(signal, sample_rate=rate, segment=segment).values ** 2
        lines = sliding_window_view(power, 4, axis=1).sum(axis=2)  # The width of a Hann peak.
        return tuple((lines.max(axis=1) / (power.sum(axis=1) + 1e-12)).tolist())

    def with_channels(self, channels: tuple[str, ...]) -> "Measurement":
        return replace(self, recording=match_channels(self.recording, channels))


def block_seconds(entry: Entry) -> float:
    """The length of the blocks in which a recording is judged."""
    turning = BLOCK_TURNS * 60 / entry.setup.rpm if entry.setup.rpm else 0
    return min(max(BLOCK_SECONDS, turning), LONGEST_BLOCK_SECONDS)


def read_blocks(
    entry: Entry, *, channels: tuple[str, ...] | None = None, window_seconds: float = 0
) -> Iterator[Recording]:
    """The entry's blocks, with a model's `channels`, each able to hold a window if any is."""
    for recording in entry.blocks(max(block_seconds(entry), 2 * window_seconds)):
        yield match_channels(recording, channels) if channels else recording


def measure(recording: Recording) -> Measurement:
    """Screen a block, and find its speed."""
    screening = screen(recording)
    recording = screening.recording
    if screening.reason:
        return Measurement(recording, flaws=screening.problems)
    rotation = find_rotation(
        recording.signal,
        sample_rate=recording.sample_rate,
        rpm=recording.rpm,
        tach=recording.tach,
        pulses_per_rev=recording.pulses_per_rev,
    )
    flaws = (*screening.problems, *speed_problems(recording, rotation))
    return Measurement(recording, rotation, flaws)


def speed_problems(recording: Recording, rotation: Rotation | None) -> tuple[Problem, ...]:
    """What is wrong with the speed, the number of turns, or the sample rate at that speed."""
    if rotation is None:
        text = "The tachometer channel gives no speed. Check it, or set `rpm`."
        return (Problem(text),) * (recording.tach is not None)
    problems = []
    if rotation.total_turns < FEWEST_TURNS:
        text = (
            f"The shaft turns only {rotation.total_turns:.1f} times, which blurs the fault lines. "
            f"Record {math.ceil(2 * FEWEST_TURNS * 60 / rotation.rpm)} s or more."
        )
        problems.append(Problem(text))
    if recording.orders and recording.orders.strikes:
        highest = max(recording.orders.strikes.values()) * rotation.rpm / 60
        needed = 2.56 * 3 * highest  # Three harmonics, below an analyser's anti-alias filter.
        if recording.sample_rate < needed:
            text = (
                f"The sample rate of {recording.sample_rate:g} Hz is too low for faults that "
                f"strike at up to {highest:.0f} Hz. Record at {needed:.0f} Hz at the very least."
            )
            problems.append(Problem(text, fatal=recording.sample_rate < 2 * highest))
    return (*problems, *map(Problem, rotation.problems))
