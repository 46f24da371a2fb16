"""What was read from a file, and what is wrong with it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from faultshot.analysis.measurement import block_seconds, measure
from faultshot.errors import InputError
from faultshot.recordings.channels import Channel, Survey
from faultshot.recordings.entry import Entry
from faultshot.recordings.problems import Problem, Refusal
from faultshot.recordings.reading_time import Origin, reading_time
from faultshot.recordings.roles import Role
from faultshot.recordings.selection import Selection

_BLOCK_VALUES = 2**20
_MOST_PROBLEMS = 20


@dataclass(frozen=True)
class ChannelSummary:
    """One channel of a file, over its whole length."""

    number: int
    name: str
    role: Role
    used: bool
    """Whether it is among the vibration channels that would be diagnosed."""
    unit: str | None
    sample_rate: float | None
    samples: int
    rms: float | None
    """With the mean removed, in the file's units. None if no sample is a number."""


@dataclass(frozen=True)
class Inspection:
    """What `faultshot inspect` reports about one recording."""

    file: str
    channels: tuple[ChannelSummary, ...] = ()
    """Empty if the file could not be read at all."""
    problems: tuple[Problem, ...] = ()
    label: str | None = None
    condition: str | None = None
    time: str | None = None
    """When it was recorded, in ISO 8601, as `monitor` would take it."""
    time_origin: Origin | None = None
    seconds: float | None = None
    """The length of the part that would be used."""
    rpm: float | None = None
    speed_source: str | None = None
    """`tachometer`, `refined` or `nominal`."""

    @property
    def unusable(self) -> bool:
        """Whether it is too bad to diagnose or to learn from, as it stands."""
        return any(problem.fatal for problem in self.problems)

    def to_json(self) -> dict[str, Any]:
        """The plain values that `faultshot inspect --json` prints."""
        return asdict(self) | {
            "channels": [asdict(channel) for channel in self.channels],
            "problems": [problem.text for problem in self.problems],
            "unusable": self.unusable,
        }


def inspect(entry: Entry) -> Inspection:
    """Go through a recording in blocks. One that cannot be read gets a fatal problem."""
    found: dict[str, Any] = {"label": entry.label, "condition": entry.condition}
    try:
        with entry.open() as survey:
            selection = None
            try:
                with entry.guard():
                    selection = entry.select(survey)
                found |= _examine(entry, selection)
            except InputError as error:
                found["problems"] = (*survey.contents.problems, _fatal(entry, error))
            with entry.guard():
                found["channels"] = _summaries(survey, selection, entry)
    except InputError as error:
        found["problems"] = (_fatal(entry, error),)
    with suppress(InputError):  # Only `monitor` needs a time, and it will say what is wrong.
        taken = reading_time(entry)
        found |= {"time": taken.time.isoformat(), "time_origin": taken.origin}
    return Inspection(entry.file, **found)


def _fatal(entry: Entry, error: InputError) -> Problem:
    return Problem(str(error).replace(entry.file, "The file", 1), fatal=True)


def _examine(entry: Entry, selection: Selection) -> dict[str, Any]:
    """The speed and the problems. A bad stretch is fatal only if no other is usable."""
    with entry.guard():
        parts = selection.parts(block_seconds(entry))
    places: dict[Problem, list[float]] = {}
    speeds, sources, usable = [], [], False
    for span in parts:
        with entry.guard():
            block = measure(selection.read(span))
        if not block.reason and block.rotation:
            speeds.append(block.rotation.rpm)
            sources.append(block.rotation.source)
        usable |= not block.reason
        for problem in block.flaws:
            places.setdefault(problem, []).append(block.recording.start)
    return {
        "problems": _gather(places, len(parts), usable),
        "seconds": len(selection.span) / selection.sample_rate,
        "rpm": sum(speeds) / len(speeds) if speeds else None,
        "speed_source": max(sources, key=sources.count) if sources else None,
    }


def _gather(places: dict[Problem, list[float]], blocks: int, usable: bool) -> tuple[Problem, ...]:
    problems = []
    for problem in sorted(places, key=lambda problem: not problem.fatal):
        first, *later = places[problem]
        where = f"From {first:.0f} s{f' and in {len(later)} later blocks' * bool(later)}: "
        text = problem.text if len(later) + 1 >= blocks else where + problem.text
        problems.append(Problem(text, problem.fatal and not usable))
    if len(problems) > _MOST_PROBLEMS:
        problems[_MOST_PROBLEMS:] = [Problem(f"There are {len(problems) - _MOST_PROBLEMS} more.")]
    return tuple(problems)


def _summaries(
    survey: Survey, selection: Selection | None, entry: Entry
) -> tuple[ChannelSummary, ...]:
    levels: dict[Channel, float | None] = {}
    for samples in {channel.track.samples for channel in survey.channels}:
        alike = [channel for channel in survey.channels if channel.track.samples == samples]
        levels |= dict(zip(alike, _rms(survey, alike), strict=True))
    summaries = []
    for channel in survey.channels:
        used = selection is not None and channel in selection.channels
        unit = channel.unit
        if used:
            setup = entry.setup
            # The RMS is in the file's own numbers, so a unit that needs `scale` is not shown.
            given = None if setup.scale or setup.sensitivity else setup.unit
            unit = channel.stated_unit(given) or given
        summaries.append(
            ChannelSummary(
                channel.number,
                channel.name,
                selection.role(channel) if selection else survey.role(channel),
                used,
                unit,
                _stated_rate(channel, entry.setup.sample_rate),
                channel.track.samples,
                levels[channel],
            )
        )
    return tuple(summaries)


def _stated_rate(channel: Channel, given: float | None) -> float | None:
    """The channel's rate; the file's own where the user's contradicts it."""
    try:
        return channel.sample_rate(given)
    except Refusal:
        return _stated_rate(channel, None) if given else None


def _rms(survey: Survey, channels: Sequence[Channel]) -> list[float | None]:
    """The standard deviation of each of channels of one length, pooled over blocks."""
    tracks = [channel.track for channel in channels]
    length = _BLOCK_VALUES // len(survey.contents.tracks)
    blocks: list[list[tuple[int, float, float]]] = [[] for _ in tracks]
    for start in range(0, tracks[0].samples, length):
        span = range(start, min(start + length, tracks[0].samples))
        for moments, row in zip(blocks, survey.contents.read(tracks, span), strict=True):
            if (values := row[np.isfinite(row)].astype(np.float64)).size:
                # A power of two, so that scaling is exact and the squares stay in range.
                scale = 2.0 ** (math.frexp(np.abs(values).max())[1] - 1)
                values /= scale
                moments.append((values.size, values.mean() * scale, values.std() * scale))
    levels: list[float | None] = []
    for moments in blocks:
        counts, means, spreads = np.reshape(moments, (-1, 3)).T
        shares = counts / counts.sum()
        parts = np.sqrt(shares) * np.hypot(spreads, means - shares @ means)
        levels.append(math.hypot(*parts) if moments else None)
    return levels
