"""One block of a recording, screened, with its speed. All else is computed from it once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from faultshot.analysis.indicators import Indicators, measure_indicators
from faultshot.analysis.profile import Profile, profile_of
from faultshot.analysis.speed import Speed, curve_of, find_speed, shown_rpm
from faultshot.analysis.summary import Summary, summarise
from faultshot.recordings import Entry, Problem, Recording, match_channels, screen
from faultshot.recordings.channels import Survey
from faultshot.signals.angular import even_out_speed
from faultshot.signals.demodulation import Spectra, analysing
from faultshot.signals.rotation import SpeedSource
from faultshot.signals.spectra import SAMPLES_A_PERIOD
from faultshot.signals.speed import Rotation, find_rotation
from faultshot.signals.tracking import Tracked, track_speed
from faultshot.steps import Steps, alone

BLOCK_SECONDS = 10
"""Long enough to resolve fault lines, and short enough to tell when a fault began."""
BLOCK_TURNS = 30
"""A slow shaft gets longer blocks, which hold this many turns: a dozen turns of the cage."""
LONGEST_BLOCK_SECONDS = 120
"""This bounds the memory that a block takes. It holds `BLOCK_TURNS` at 15 rpm."""
FEWEST_TURNS = 10
"""With fewer turns, orders are resolved more coarsely than 0.1."""


@dataclass(frozen=True, eq=False)
class Measurement:
    """One block of a recording, or all of a short one."""

    recording: Recording
    screened: tuple[Problem, ...] = ()
    """The flaws of the signal itself."""

    @property
    def spectra(self) -> Spectra:
        """The spectra at full resolution. Where the speed changes they follow the shaft's angle."""
        return self._steadied[0].spectra

    @property
    def speed(self) -> Speed | None:
        """The shaft's mean speed, which is estimated where nothing states it."""
        return self._steadied[1]

    @cached_property
    def rotation(self) -> Rotation | None:
        """The shaft's angle, by a tachometer or a stated speed. An estimate gives none."""
        if self._by_tachometer or not self.recording.rpm:
            return self._by_tachometer
        tracked, speed = self._steadied
        assert speed
        source: SpeedSource = "refined" if speed.source == "refined" else "nominal"
        course = tracked.rotation or Rotation.steady(speed.rpm, self.recording.seconds)
        return course.at_rpm(speed.rpm, source=source)

    @cached_property
    def summary(self) -> Summary:
        """What detectors read, and what a plant keeps."""
        tracked, speed = self._steadied
        summary = summarise(self.recording, tracked.spectra, speed)
        return replace(summary, speed_curve=curve_of(tracked.rotation), speed_lost=tracked.lost)

    @cached_property
    def flaws(self) -> tuple[Problem, ...]:
        if any(flaw.fatal for flaw in self.screened):
            return self.screened
        return (*self.screened, *speed_problems(self.recording, self.rotation))

    @property
    def reason(self) -> str | None:
        """Why it cannot be used."""
        return " ".join(flaw.text for flaw in self.flaws if flaw.fatal) or None

    @property
    def is_measurable(self) -> bool:
        """A clipped block is unusable, but its levels are still the least that the machine has."""
        return all(flaw.sensor_fault == "clipped" for flaw in self.flaws if flaw.fatal)

    @property
    def sensor_faults(self) -> tuple[str, ...]:
        return tuple({flaw.sensor_fault: None for flaw in self.flaws if flaw.sensor_fault})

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
        return measure_indicators(self.summary)

    @cached_property
    def profile(self) -> Profile:
        """The first channel's spectra, thinned for plots."""
        return profile_of(self.summary)

    def measuring(self) -> Steps[None]:
        """Compute what detectors need, a step at a time."""
        yield
        if not any(flaw.fatal for flaw in self.screened):
            vars(self)["_first_spectra"] = yield from self._analysing()
            yield
        if self.is_measurable:
            yield
            _ = self.summary
            yield

    def with_channels(self, channels: tuple[str, ...]) -> "Measurement":
        return replace(self, recording=match_channels(self.recording, channels))

    @cached_property
    def _first_spectra(self) -> Spectra:
        return alone(self._analysing())

    def _analysing(self) -> Steps[Spectra]:
        """Spectra that follow a tachometer, or else those of a speed that is taken to be steady."""
        recording, pulses = self.recording, self._by_tachometer
        signal, rate, rpm = recording.signal, recording.sample_rate, recording.rpm
        if pulses and pulses.source == "tachometer":
            signal, rpm = even_out_speed(signal, sample_rate=rate, rotation=pulses), pulses.rpm
        return analysing(signal, sample_rate=rate, shaft_hz=rpm and rpm / 60)

    @cached_property
    def _steadied(self) -> tuple[Tracked, Speed | None]:
        """The spectra with any change of speed taken out, and the mean speed."""
        recording, pulses, spectra = self.recording, self._by_tachometer, self._first_spectra
        signal, rate, rpm = recording.signal, recording.sample_rate, recording.rpm
        if pulses and pulses.source == "tachometer":
            variation = pulses.variation
            return Tracked(spectra, pulses), Speed(pulses.rpm, "tachometer", variation=variation)
        speed = self._speed_in(spectra)
        shown = shown_rpm(speed, spectra.tones) if speed else None
        tracked = track_speed(signal, spectra, sample_rate=rate, rpm=rpm, found_rpm=shown)
        if tracked.rotation:
            speed = self._speed_in(tracked.spectra, curve_of(tracked.rotation))
        return tracked, speed

    def _speed_in(self, spectra: Spectra, curve: tuple[float, ...] = ()) -> Speed | None:
        return find_speed(
            spectra.tones,
            spectra.envelope_lines,
            seconds=self.recording.seconds,
            rpm=self.recording.rpm,
            description=self.recording.description,
            curve=curve,
        )

    @cached_property
    def _by_tachometer(self) -> Rotation | None:
        recording = self.recording
        if recording.tach is None or any(flaw.fatal for flaw in self.screened):
            return None
        return find_rotation(
            recording.signal,
            sample_rate=recording.sample_rate,
            rpm=recording.rpm,
            tach=recording.tach,
            pulses_per_rev=recording.pulses_per_rev,
        )


def block_seconds(entry: Entry) -> float:
    """The length of the blocks in which a recording is judged."""
    turning = BLOCK_TURNS * 60 / entry.setup.rpm if entry.setup.rpm else 0
    return min(max(BLOCK_SECONDS, turning), LONGEST_BLOCK_SECONDS)


def read_blocks(
    entry: Entry,
    opened: Survey | None = None,
    *,
    channels: tuple[str, ...] | None = None,
    window_seconds: float = 0,
) -> Iterator[Recording]:
    """The entry's blocks, with a model's `channels`, each able to hold a window if any is."""
    for recording in entry.blocks(max(block_seconds(entry), 2 * window_seconds), opened):
        yield match_channels(recording, channels) if channels else recording


def measure(recording: Recording) -> Measurement:
    """Screen a block. The rest is measured when it is first asked for."""
    screening = screen(recording)
    return Measurement(screening.recording, screening.problems)


def speed_problems(recording: Recording, rotation: Rotation | None) -> tuple[Problem, ...]:
    """What is wrong with the speed, the number of turns, or the sample rate at that speed."""
    if rotation is None:
        text = "The tachometer channel gives no speed. Check it, or set `rpm`."
        return () if recording.tach is None else (Problem(text),)
    problems = []
    if rotation.total_turns < FEWEST_TURNS:
        text = (
            f"The shaft turns only {rotation.total_turns:.1f} times, which blurs the fault lines. "
            f"Record {math.ceil(2 * FEWEST_TURNS * 60 / rotation.rpm)} s or more."
        )
        problems.append(Problem(text))
    if recording.orders and recording.orders.strikes:
        highest = max(recording.orders.strikes.values()) * rotation.rpm / 60
        needed = SAMPLES_A_PERIOD * 3 * highest  # Three harmonics.
        if recording.sample_rate < needed:
            text = (
                f"The sample rate of {recording.sample_rate:g} Hz is too low for faults that "
                f"strike at up to {highest:.0f} Hz. Record at {needed:.0f} Hz at the very least."
            )
            problems.append(Problem(text, fatal=recording.sample_rate < 2 * highest))
    return (*problems, *map(Problem, rotation.problems))
