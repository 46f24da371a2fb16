"""The channels of an open file: their numbers, names, roles and sample rates."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.recordings.clock import Clock, find_axes, is_nameless, is_time, read_clock
from faultshot.recordings.kinds import (
    Kind,
    holds_values,
    is_in_decibels,
    looks_like_spectrum,
    states_lines,
)
from faultshot.recordings.limits import MAX_SAMPLE_RATE
from faultshot.recordings.names import (
    FREQUENCY_UNITS,
    SECONDS_IN,
    is_motion,
    is_unit,
    label_key,
    listed,
    split_unit,
    unit_key,
)
from faultshot.recordings.problems import Problem, Refusal
from faultshot.recordings.readers.contents import Contents, Track
from faultshot.recordings.roles import Role, assign_roles, is_in_rpm, is_named_spectrum, meaning
from faultshot.recordings.split_clock import join_clock

_RATE_SLACK = 1e-3
"""A share. Rates are often rounded: 48,828 for 48,828.125, or 66,670 for 66,666.67."""
_ROUGH_RATE = 0.006
"""A rate less sure than this share moves the fault lines by a third of their search range."""
_PROBES, _PROBE_SAMPLES = 8, 32_768
"""A long file is judged on stretches spread over it. At 51.2 kHz, each holds a turn at 100 rpm."""
_MOST_PROBED_VALUES = 2**22
_STEADY = 0.03
"""A speed channel that wanders by more than this share has no one speed to stand for it."""


def rates_agree(first: float, second: float, slack: float = 0) -> bool:
    """Whether two sample rates are the same but for rounding."""
    return abs(first / second - 1) <= max(slack, _RATE_SLACK)


@dataclass(frozen=True, eq=False)
class Channel:
    """A signal in a file. Time columns are not channels, and are not counted."""

    number: int
    name: str
    track: Track
    clock: Clock | None
    unit: str | None
    """Its own, or else the one that the file gives to all its vibration."""

    def stated_unit(self, given: str | None) -> str | None:
        """The file's unit. None where it is unknown to faultshot and the user has `given` one."""
        known = self.unit and is_unit(self.unit) and unit_key(self.unit) != "eu"
        return self.unit if known or not given else None

    @property
    def axis_step(self) -> float | None:
        """The step of a time column whose unit is unknown."""
        return self.clock.step if self.clock and not self.clock.sample_rate else None

    def timing_problems(self, given: float | None) -> tuple[Problem, ...]:
        """Doubts about when the samples were taken, where `given` is the user's sample rate."""
        problems = self.clock.problems if self.clock else ()
        timed = self.clock and self.clock.sample_rate
        if self.track.rate_slack > _ROUGH_RATE and not (given or timed):
            text = (
                f"The file rounds its time step, so the sample rate may be "
                f"{self.track.rate_slack:.1%} off. Set `sample_rate` to the true one."
            )
            return (*problems, Problem(text))
        return problems

    def sample_rate(self, given: float | None = None) -> float | None:
        """The rate in Hz, from the file or else from the user. The two must not disagree."""
        rate, slack = self.track.sample_rate, self.track.rate_slack
        if self.clock and (timed := self.clock.sample_rate):
            if rate and not rates_agree(rate, timed, slack + self.clock.slack):
                raise Refusal(
                    f"states a sample rate of {rate:g} Hz, but its time column gives {timed:g} Hz. "
                    "Remove the one that is wrong."
                )
            if not rate or slack > self.clock.slack:
                rate, slack = timed, self.clock.slack
        if rate and not 0 < rate <= MAX_SAMPLE_RATE:
            raise Refusal(f"states an impossible sample rate, {rate:g} Hz. Export it again.")
        if rate and given and not rates_agree(given, rate, slack):
            raise Refusal(
                f"states a sample rate of {rate:g} Hz, but {given:g} Hz was given. "
                "Correct `sample_rate`, or leave it out."
            )
        step = None if rate else self.axis_step
        if given and step and not any(rates_agree(step * given, 1000**n, 0.01) for n in range(4)):
            raise Refusal(
                f"has a time column in steps of {step:g}, which does not fit the given "
                f"{given:g} Hz in any unit. Correct `sample_rate`, or remove that column."
            )
        return given if given and (slack or not rate) else rate


def _shared_unit(track: Track, signals: list[Track]) -> str | None:
    """The file's one unit, unless the track's name says that it measures something else."""
    if not track.shared_unit or len(signals) == 1:
        return track.shared_unit
    quantities = {tuple(re.findall("acc|vel|disp", other.name.lower())) for other in signals}
    fits = meaning(track) in ("vibration", "sensor", None) and len(quantities - {()}) < 2
    return track.shared_unit if fits else None


def _is_in_time(unit: str | None) -> bool:
    return not unit or unit_key(unit) in SECONDS_IN


def _along(track: Track, axes: dict[Track, str | None]) -> str | None:
    """The unit of the axis along which a signal was sampled."""
    units = (unit for axis, unit in axes.items() if axis.samples == track.samples)
    column = next((unit for unit in units if not _is_in_time(unit)), None)
    # At a stated sample rate, a column of angles is one more thing that was logged.
    logged = track.sample_rate and unit_key(column) not in FREQUENCY_UNITS
    return track.axis_unit if logged or not column else column


class Survey:
    """Numbers the channels of a file. Their samples are looked at only where that is needed."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.channels: list[Channel] = []
        self._axes: dict[Track, str | None] = {}
        self._clocks: dict[Track, Clock] = {}
        self.kind: Kind = "values" if holds_values(contents) else "waveform"
        if self.kind == "values":
            return
        if contents.has_axes:
            self.contents = join_clock(contents, self._probes)
            if self.contents is not contents:
                del self._probes
            self._axes = find_axes(self._probes)
        signals = [track for track in self.contents.tracks if track not in self._axes]
        if not signals:
            raise Refusal("holds a time column, but no signal. Export it with its channels.")
        timed = [track for track in signals if _is_in_time(_along(track, self._axes))]
        if timed and not self._are_bare_spectra(timed):
            signals = timed
            self._clocks = {
                axis: read_clock(self.contents, axis, unit)
                for axis, unit in self._axes.items()
                if _is_in_time(unit)
            }
        elif timed or unit_key(unit := _along(signals[0], self._axes)) in FREQUENCY_UNITS:
            self.kind = "spectrum"
        else:
            raise Refusal(
                f"was not sampled in time: its axis is in {unit}. Export the time waveform, at a "
                "fixed sample rate."
            )
        counts = Counter(label_key(track.name) for track in signals)
        for number, track in enumerate(signals, 1):
            name = track.name.strip() or str(number)
            if track.name and counts[label_key(track.name)] > 1:
                name = f"{name} #{number}"
            unit = track.unit or _shared_unit(track, signals)
            self.channels.append(Channel(number, name, track, self._clock_of(track), unit))

    def _are_bare_spectra(self, signals: list[Track]) -> bool:
        """Whether signals with no axis of frequencies are spectra, by name or by shape."""
        if not self.contents.has_axes:
            return False
        candidates = [t for t in signals if meaning(t) in ("vibration", "sensor", None)]
        linear = [self._probes[t] for t in candidates if not is_in_decibels(t, self._probes[t])]
        if not candidates or any((values < 0).any() for values in linear):
            return False
        if all(is_named_spectrum(track) for track in candidates):
            return True
        timed = any(unit or is_time(a, self._probes[a]) for a, unit in self._axes.items())
        if timed or (any(t.sample_rate for t in candidates) and not states_lines(self.contents)):
            return False
        return all(map(looks_like_spectrum, linear))

    def frequency_axis(self, channel: Channel) -> tuple[Track, str | None] | None:
        """The column of a spectrum's frequencies, and its unit. A count of lines is none."""
        tracks = self.contents.tracks
        fitting = [
            (axis, unit)
            for axis, unit in self._axes.items()
            if axis.samples == channel.track.samples
            and (unit_key(unit) in FREQUENCY_UNITS or (not unit and is_nameless(axis)))
        ]

        def remoteness(found: tuple[Track, str | None]) -> tuple[bool, bool, int]:
            before = (tracks.index(channel.track) - tracks.index(found[0])) % len(tracks)
            return not found[1], unit_key(found[1]).startswith("order"), before

        return min(fitting, key=remoteness, default=None)

    def _clock_of(self, track: Track) -> Clock | None:
        """Of several time columns, a signal's own is the nearest before it that tells a rate."""
        tracks = self.contents.tracks

        def remoteness(axis: Track) -> tuple[bool, bool, bool, int]:
            clock = self._clocks[axis]
            before = (tracks.index(track) - tracks.index(axis)) % len(tracks)
            return not clock.sample_rate, not clock.step, axis.group != track.group, before

        fitting = [axis for axis in self._clocks if axis.samples == track.samples]
        return self._clocks[min(fitting, key=remoteness)] if fitting else None

    def role(self, channel: Channel) -> Role:
        """What it seems to be. The file's unit of motion settles a doubt."""
        role = self._roles[channel.number - 1]
        settled = is_motion(channel.unit) and meaning(channel.track) == "sensor"
        return "vibration" if role == "unclear" and settled else role

    def find(self, wanted: str) -> Channel:
        """The channel of a name, of a number, or of the last part of a name like `rig.acc`."""
        key, bare = label_key(wanted), label_key(split_unit(wanted)[0])
        for matches in (
            [c for c in self.channels if c.name == wanted],
            [c for c in self.channels if label_key(c.name) in (key, bare, key.replace("/", "."))],
            [c for c in self.channels if str(c.number) == key.lstrip("0")],
            [c for c in self.channels if label_key(c.name).endswith((f".{key}", f"/{key}"))],
        ):
            if len(matches) == 1:
                return matches[0]
        raise Refusal(
            f"has no channel {wanted}. Its channels are {self.describe()}. A time column is "
            "not counted."
        )

    def describe(self) -> str:
        """The channels, for a message."""
        return listed(
            f"{c.name if c.name == str(c.number) else f'{c.number} {c.name}'} ({self.role(c)})"
            for c in self.channels
        )

    def stated_rpm(self) -> float | None:
        """The shaft speed, where the file states just one."""
        speeds = [self.contents.rpm] if self.contents.rpm else []
        for channel in self.channels:
            if is_in_rpm(channel.track) and self.role(channel) == "speed":
                values = self._probes[channel.track]
                low, middle, high = np.percentile(values, [5, 50, 95]) if values.size else (0, 0, 0)
                if not high - low < 2 * _STEADY * middle:
                    return None
                speeds.append(float(middle))
        return speeds[-1] if speeds and rates_agree(min(speeds), max(speeds), _STEADY) else None

    @cached_property
    def _roles(self) -> list[Role]:
        tracks = [channel.track for channel in self.channels]
        return assign_roles(tracks, [self._probes[track] for track in tracks])

    @cached_property
    def _probes(self) -> dict[Track, FloatArray]:
        """Finite samples of each track: all of a short one, and stretches of a long one."""
        tracks = self.contents.tracks
        length = min(_PROBE_SAMPLES, _MOST_PROBED_VALUES // (_PROBES * len(tracks)))
        probes = {}
        for samples in {track.samples for track in tracks}:
            alike = [track for track in tracks if track.samples == samples]
            spans = [range(samples)]
            if samples > 2 * _PROBES * length:
                starts = np.linspace(0, samples - length, _PROBES).astype(int).tolist()
                spans = [range(start, start + length) for start in starts]
            stretches = [self.contents.read(alike, span) for span in spans]
            for index, track in enumerate(alike):
                values = np.concatenate([rows[index] for rows in stretches], dtype=np.float64)
                probes[track] = values[np.isfinite(values)]
        return {track: probes[track] for track in tracks}
