"""One recording that is yet to be read."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from faultshot.recordings.channels import Survey
from faultshot.recordings.parts import Part
from faultshot.recordings.problems import Refusal
from faultshot.recordings.public.signals import PublicRecording
from faultshot.recordings.readers import guarded, open_contents
from faultshot.recordings.readers.archive import Member, unpacked
from faultshot.recordings.readers.contents import Contents, array_tracks
from faultshot.recordings.readings import find_readings
from faultshot.recordings.recording import Recording
from faultshot.recordings.selection import Selection, select
from faultshot.recordings.setup import CARRIED, PARTS, Setup, bearing_column
from faultshot.recordings.spectra import SpectrumReading, read_spectrum
from faultshot.recordings.values import ValueColumn, ValueTable, read_values, stated_values


@dataclass(frozen=True)
class Mistake:
    """What is wrong in a row of a manifest."""

    manifest: Path
    row: int
    text: str
    column: str | None = None
    """The column whose cell was left out. None where no one cell is to blame."""
    cell: str = ""


@dataclass(frozen=True)
class Entry:
    """A file or a `Recording`, with what the user says about it. Reading raises InputError."""

    source: Path | Recording | PublicRecording
    setup: Setup = field(default_factory=Setup)
    origin: str | None = None
    """The manifest's row that lists it."""
    folder: Path = field(default_factory=Path.cwd, compare=False, repr=False)
    """Where a relative path starts, so that a worker in another folder finds the file too."""
    depth: int = field(default=1, compare=False, repr=False)
    """How many parts of its path lie within the SOURCE that it was found in."""
    member: Member | None = None
    """The file within `source`, where that is a ZIP archive."""
    part: Part | None = None
    """Which reading this is, where the file holds several."""
    holds_values: bool = field(default=False, compare=False)
    """Whether the file is a table of overall values with times, each row of which is a reading."""
    mistakes: tuple[Mistake, ...] = ()
    """Those of its row in a manifest. It cannot be read while it has any."""

    @classmethod
    def of(cls, recording: Recording, defaults: Setup) -> "Entry":
        """The entry of a recording in memory, with `defaults` filling in what it lacks."""
        setup = Setup(
            rpm=recording.rpm,
            pulses_per_rev=recording.pulses_per_rev if recording.pulses_per_rev != 1 else None,
            bearing=bearing_column(recording.description),
            **{name: getattr(recording, name) for name in CARRIED},
            **{name: getattr(recording.description, name) for name in PARTS},
        )
        return cls(recording, setup).filled_in(defaults)

    def filled_in(self, defaults: Setup) -> "Entry":
        """This entry, with `defaults` where it has no value."""
        if isinstance(recording := self.source, Recording):
            # What was already done to the samples is not done again.
            defaults = replace(
                defaults,
                sample_rate=None,
                channel=() if recording.chosen else defaults.channel,
                tach_channel=None if recording.tach is not None else defaults.tach_channel,
                scale=None if recording.calibrated else defaults.scale,
                sensitivity=None if recording.calibrated else defaults.sensitivity,
            )
        return replace(self, setup=self.setup.filled_in(defaults))

    @property
    def file(self) -> str:
        """Such as `a.wav`, `all.zip/pump/a.wav`, or `export.csv#3` for a table's third reading."""
        if isinstance(self.source, Recording):
            return self.source.file
        file = f"{self.source}{os.sep}{self.member.name}" if self.member else str(self.source)
        return f"{file}#{self.part.number}" if self.part else file

    @property
    def path(self) -> Path | None:
        """The file on disk, which may hold other readings too."""
        if not isinstance(self.source, Path):
            return None
        return self.source if self.source.is_absolute() else self.folder / self.source

    @property
    def size(self) -> int:
        """About the bytes that it is read from. It is 0 where they are not known."""
        if isinstance(self.source, Recording):
            return self.source.signal.nbytes
        if self.part:
            return self.part.shelved.size
        if self.member:
            return self.member.info.file_size
        with suppress(OSError, ValueError):
            return self.path.stat().st_size if self.path else 0
        return 0

    @property
    def is_whole_file(self) -> bool:
        return not (self.member or self.part)

    @property
    def name(self) -> str:
        """The path within its SOURCE, such as `outer/a.wav`. A full path can hold a user's name."""
        if isinstance(self.source, PublicRecording):
            return self.file
        path = self.source if self.is_whole_file else None
        return "/".join((path if isinstance(path, Path) else Path(self.file)).parts[-self.depth :])

    @property
    def label(self) -> str | None:
        return self.setup.label

    @property
    def condition(self) -> str | None:
        return self.setup.condition

    @property
    def specimen(self) -> str | None:
        return self.setup.specimen

    def load(self) -> Recording:
        """The whole recording, from `start` to `stop` where those are given."""
        with self.open() as survey, self.guard():
            selection = self.select(survey)
            return selection.read(selection.span)

    def blocks(self, seconds: float, opened: Survey | None = None) -> Iterator[Recording]:
        """Equal parts of about `seconds` each, read one at a time. There is no short tail."""
        with nullcontext(opened) if opened else self.open() as survey:
            with self.guard():
                selection = self.select(survey)
                spans = selection.parts(seconds)
            for span in spans:
                with self.guard():
                    block = selection.read(span)
                yield block

    def excerpt(self, start: float, stop: float) -> Recording:
        """The part from `start` to `stop`, in seconds from the start of the file."""
        with self.open() as survey, self.guard():
            selection = self.select(survey)
            return selection.read(selection.between(start, stop))

    def guard(self) -> AbstractContextManager[None]:
        """A context in which every failure to read becomes an InputError that names this entry."""
        return guarded(f"{self.file} ({self.origin})" if self.origin else self.file)

    @contextmanager
    def open(self) -> Iterator[Survey]:
        """The channels of the open file."""
        with ExitStack() as stack:
            with self.guard():
                survey = Survey(self._contents(stack))
            yield survey

    def _contents(self, stack: ExitStack) -> Contents:
        if self.mistakes:
            raise Refusal(f"needs correcting: {' '.join(each.text for each in self.mistakes)}")
        if isinstance(self.source, Recording):
            return _in_memory(self.source)
        if isinstance(self.source, PublicRecording):
            return self.source.contents()
        if self.part:
            return self.part.shelved.contents()
        contents = open_contents(unpacked(self.folder / self.source, self.member, stack), stack)
        first, *others = find_readings(contents)
        if not others:
            return first.contents
        if contents.records or first.time or first.names:
            raise Refusal(
                f"holds {len(others) + 1} readings, where one was expected. Give the file its "
                "usual suffix and name it as a source, so that each is taken by itself."
            )
        return contents  # Its gaps are reported with its other problems.

    def spectrum(self, survey: Survey) -> SpectrumReading:
        """The spectra of the open file, where that is of the kind `spectrum`."""
        return read_spectrum(survey, self.setup)

    def values(self, survey: Survey, *, day_first: bool | None = None) -> ValueTable:
        """The readings of the open file, where that is of the kind `values`."""
        from faultshot.recordings.reading_time import reading_time

        def file_time() -> datetime:
            return reading_time(self, day_first=day_first).time

        return read_values(survey.contents, self.setup, file_time, day_first)

    def stated_values(self, survey: Survey) -> tuple[ValueColumn, ...]:
        """The overall values that come with the open file's waveform or spectrum, one of each."""
        return stated_values(survey.contents, self.setup)

    def select(self, survey: Survey) -> Selection:
        """The channels and samples to use, among those of the open file."""
        base = self.source if isinstance(self.source, Recording) else None
        return select(survey, self.setup, file=self.file, base=base)


def _in_memory(recording: Recording) -> Contents:
    tracks = array_tracks("", recording.signal.T, time_first=True)
    named = zip(tracks, recording.channels, recording.units, strict=True)
    return Contents(
        [
            replace(t, name=name, unit=unit, sample_rate=recording.sample_rate)
            for t, name, unit in named
        ],
        problems=recording.problems,
        has_axes=False,
    )
