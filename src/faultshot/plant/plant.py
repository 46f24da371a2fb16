"""A plant: the one class that the commands, the pages and the app call."""

import copy
import os
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

from faultshot.analysis.summary import Summary
from faultshot.errors import FaultshotWarning, InputError, OutputError, UsageError
from faultshot.parallel import Workers
from faultshot.plant import (
    adding,
    decisions,
    editing,
    monitoring,
    moving,
    notify,
    points,
    queries,
    sheet,
)
from faultshot.plant.background import Background, urgent
from faultshot.plant.backup import back_up
from faultshot.plant.condition import status_of
from faultshot.plant.database import FILE_NAME as DATABASE_NAME
from faultshot.plant.database import Database, NotFound
from faultshot.plant.describing import DescribedMachine
from faultshot.plant.names import checked_name, lookalikes, name_key
from faultshot.plant.patterns import propose
from faultshot.plant.placing import KnownPoints, Placement, Placer
from faultshot.plant.records import (
    Answer,
    Event,
    MachineOverview,
    MachineStatus,
    Overview,
    Pending,
    PointStatus,
    Trend,
)
from faultshot.plant.refreshing import Refresher, followed_settings, pending
from faultshot.plant.settings import FILE_NAME as SETTINGS_NAME
from faultshot.plant.settings import in_plant_terms, read_settings, stamp
from faultshot.plant.sheet import SheetRow
from faultshot.plant.stored import Stored
from faultshot.plant.times import DAWN, given_time, now, to_micros
from faultshot.progress import Progress, silent
from faultshot.recordings import Entry, Recording, Source
from faultshot.recordings.dates import in_zone
from faultshot.recordings.names import as_text
from faultshot.recordings.setup import Setup

if TYPE_CHECKING:
    import pandas as pd

Folder = str | os.PathLike[str]


class Plant:
    """The folder that holds a plant's description, readings and decisions.

        plant = Plant("works")
        plant.monitor("readings/")
        for point in plant.status():
            print(point.machine, point.point, point.severity, point.summary)
        plant.confirm("feed pump 7", "motor drive end", label="seal rub")

    The folder is made at first use, unless `create` is false. Any number of threads and processes
    may use one plant at once. A machine, point or number that it lacks raises `NotFound`.
    """

    def __init__(self, folder: Folder, *, create: bool = True) -> None:
        if not os.fspath(folder):
            raise UsageError("An empty path was given. Name the plant's folder.")
        self.folder = Path(folder).absolute()
        self.files = (self.folder / SETTINGS_NAME, self.folder / DATABASE_NAME)
        self._settings_path, self._database = self.files[0], Database(self.files[1])
        self._background: Background | None = None
        if self.folder.is_file():
            raise UsageError(f"{folder} is a file, but a plant is a folder. Name that first.")
        if not create and not self.exists(folder):
            raise UsageError(
                f"{folder} is not a plant. Check the path, or add readings to it first."
            )
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"{folder} could not be made: {error.strerror}.") from error
        self._database.prepare()
        if editing.is_blank(self._settings_path):
            with self._database.writing() as db:
                if not db.execute("SELECT 1 FROM points").fetchone():
                    editing.start(self._settings_path)

    def __repr__(self) -> str:
        return f"Plant({str(self.folder)!r})"

    @staticmethod
    def exists(folder: Folder) -> bool:
        """Whether `folder` is a plant already."""
        return any(stamp(Path(folder, name)) for name in (SETTINGS_NAME, DATABASE_NAME))

    @property
    def name(self) -> str:
        """The `name` in plant.toml, or else the folder's."""
        with suppress(InputError):
            if name := read_settings(self._settings_path).name:
                return name
        return self.folder.resolve().name

    @property
    def time_zone(self) -> tzinfo | None:
        """The `time_zone` in plant.toml, if that has one and can be read."""
        with suppress(InputError):
            return read_settings(self._settings_path).time_zone
        return None

    def waiting_at_most(self, seconds: float) -> "Plant":
        """This plant, for a caller that would rather fail than wait long for another program."""
        plant = copy.copy(self)
        plant._database = replace(self._database, wait_seconds=seconds)
        return plant

    @contextmanager
    def in_background(self) -> Iterator["Plant"]:
        """This plant, for a program that keeps running. A thread judges its long histories again.

        Its changes return at once, and what they affect is `pending` meanwhile. What is left at the
        end is judged by whoever uses the plant next.
        """
        plant = copy.copy(self)
        plant._background = Background(Refresher(self._database).for_looking)
        with closing(plant._background):
            yield plant

    # Adding readings

    def monitor(self, source: Source, **options: Any) -> list[Answer]:
        """Add readings, judge each against its point's past, and send the news of alarms.

        A folder is `machine/point/file`. It takes the options of `add`, and a manifest's columns.
        A delivery that fails gives a FaultshotWarning, and is tried again at the next call.
        """
        answers = list(self.add(source, **options))
        for failure in self.deliver():
            warnings.warn(failure, FaultshotWarning, stacklevel=2)
        return answers

    def add(
        self,
        source: Source,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        within: Folder | None = None,
        names: str | None = None,
        catch_up: int = 0,
        progress: Progress = silent,
        **columns: Any,
    ) -> monitoring.Answers:
        """Store and judge readings, and send nothing. The answers are then loaded one by one.

        `within` is the folder of machines that `source` lies in, and `names` is a pattern of the
        files' names, such as "{machine} {point} {time}". A file that cannot be read is not stored,
        and gets an unusable answer whose `reading` is None.

        What a late reading changes in a long history stays `pending`. Each call judges a little of
        that, and `catch_up` readings more. `refresh` and `status` finish it.
        """
        workers = Workers(jobs, scheduler)
        entries = self.resolve(source, within=within, names=names, **columns)
        with urgent():
            background = self._background
            return monitoring.add(self._database, entries, workers, progress, background, catch_up)

    def resolve(
        self,
        source: Source,
        *,
        within: Folder | None = None,
        names: str | None = None,
        with_mistakes: bool = False,
        **columns: Any,
    ) -> list[Entry]:
        """The entries that `add` would read. Nothing is read or stored.

        `with_mistakes` gives a manifest's wrong rows too, each with its `mistakes` to correct.
        """
        settings = read_settings(self._settings_path)
        table = settings.defaults.setup.bearing_table
        columns["bearing_table"] = columns.get("bearing_table") or table
        placer = Placer(self._database, settings, columns, within, names, with_mistakes)
        return placer.entries(source)

    def preview(self, source: Source, **options: Any) -> list[Placement]:
        """Where and when `add` would store each file. It takes the options of `resolve`."""
        settings, entries = read_settings(self._settings_path), self.resolve(source, **options)
        known = KnownPoints(self._database, settings)
        return [adding.placement(entry, settings, known) for entry in entries]

    def propose_names(self, source: Source) -> str | None:
        """A pattern for `names` from the files of `source` that have no point yet, if one fits."""
        entries = self.resolve(source)
        return propose([entry.name for entry in entries if not entry.setup.point])

    def refresh(self, *, jobs: int | None = None, progress: Progress = silent) -> None:
        """Follow plant.toml, and judge whatever has changed. With no change, nothing is written."""
        Refresher(self._database, self._background, jobs, progress).after_change()

    def pending(self) -> Pending:
        """How many points and readings are still to be judged."""
        with self._database.reading() as db:
            return pending(db)

    def deliver(self, *, patient: bool = False) -> list[str]:
        """Send the alarms that wait. Returns a sentence for each address that failed."""
        addresses = read_settings(self._settings_path).notify
        return notify.deliver(self._database, addresses, patient=patient)

    def undelivered(self) -> list[str]:
        """A sentence for each address whose last delivery failed. Nothing is sent."""
        return notify.undelivered(self._database, read_settings(self._settings_path).notify)

    def backup(self, folder: Folder) -> "Plant":
        """Make a whole copy of the plant in a new folder, also while readings arrive."""
        back_up(self._database, Path(folder))
        return Plant(folder, create=False)

    def remove(
        self,
        machine: str,
        point: str | None = None,
        *,
        time: object = None,
        reading: int | None = None,
        everything: bool = False,
    ) -> int:
        """Delete a reading that does not belong, or `everything` of a point. Returns how many."""
        if everything == (time is not None or reading is not None):
            raise UsageError("Choose the reading with `time` or `reading`, or set `everything`.")
        with self._changing() as db:
            row = points.find(db, machine, point)
            if time is not None:
                when = given_time(time, read_settings(self._settings_path).day_first)
                reading = decisions.reading_at(db, row, when)
            return decisions.remove_readings(db, row, reading)

    # Looking. Apart from the two `status`, these neither judge nor read plant.toml.

    def status(
        self, *, machine: str | None = None, progress: Progress = silent
    ) -> list[PointStatus]:
        """Every point, worst first. Those that another program is still judging are `pending`."""
        with self._up_to_date(progress) as db:
            if machine is not None:
                points.of_machine(db, machine)
            return list(queries.overview(db, machine=as_text(machine)).points)

    def machine_status(
        self, *, machine: str | None = None, progress: Progress = silent
    ) -> list[MachineStatus]:
        """Every machine, worst first, with one finding for each cause."""
        with self._up_to_date(progress) as db:
            if machine is not None:
                points.of_machine(db, machine)
            return list(queries.machine_overview(db, machine=as_text(machine)).machines)

    def machine_overview(
        self,
        *,
        search: str = "",
        show: str = "all",
        area: str | None = None,
        type: str | None = None,
        offset: int = 0,
        limit: int | None = 100,
    ) -> MachineOverview:
        """A page of machines, as `overview` gives one of points."""
        with self._database.reading() as db:
            return queries.machine_overview(
                db, search=search, show=show, area=area, type=type, offset=offset, limit=limit
            )

    def machine(self, machine: str) -> MachineStatus:
        with self._database.reading() as db:
            name = points.of_machine(db, machine)[0]["machine"]
            return queries.machine_overview(db, machine=name).machines[0]

    def overview(
        self,
        *,
        search: str = "",
        show: str = "all",
        machine: str | None = None,
        type: str | None = None,
        offset: int = 0,
        limit: int | None = 100,
    ) -> Overview:
        """A page of points, worst first. Each word of `search` is in their names or findings.

        `show` is all, attention, unacknowledged, danger, alert, watch, ok, steady, unknown or
        overdue.
        """
        with self._database.reading() as db:
            return queries.overview(
                db, search=search, show=show, machine=machine, type=type, offset=offset, limit=limit
            )

    def point(self, machine: str, point: str | None = None) -> PointStatus:
        with self._database.reading() as db:
            return status_of(points.find(db, machine, point), now())

    def machines(self) -> dict[str, list[str]]:
        """The names of each machine's points."""
        found: dict[str, list[str]] = {}
        with self._database.reading() as db:
            query = "SELECT machine, point FROM points ORDER BY machine_key, point_key"
            for machine, point in db.execute(query):
                found.setdefault(machine, []).append(point)
        return found

    def trend(self, machine: str, point: str | None = None) -> Trend:
        """A point's levels and limits over time."""
        with self._database.reading() as db:
            return queries.trend(db, points.find(db, machine, point))

    def spectrum_times(self, machine: str, point: str | None = None) -> dict[int, datetime]:
        """The time of each reading with a spectrum of the running machine, by its number."""
        with self._database.reading() as db:
            return queries.spectrum_times(db, points.find(db, machine, point))

    def waterfall(
        self, machine: str, point: str | None = None, *, most: int = 30
    ) -> list[tuple[int, datetime, Summary]]:
        """The number, time and spectra of readings spread evenly from the first to the latest."""
        with self._database.reading() as db:
            return queries.waterfall(db, points.find(db, machine, point), most)

    def data(
        self,
        table: str,
        machine: str | None = None,
        point: str | None = None,
        *,
        since: object = None,
    ) -> "pd.DataFrame":
        """The `trends`, `spectra` or `findings` of the plant, a machine or a point.

        trends = plant.data("trends", "feed pump 7", since="2025-01-01")
        trends.pivot_table("value", "time", ["point", "level"]).plot()
        """
        from faultshot.plant.frames import frame_of

        with suppress(OutputError):  # A plant that cannot be written still gives what it has.
            self.refresh()
        zone, start = self.time_zone, self._time(since)
        first = to_micros(in_zone(start, zone)) if start else DAWN
        with self._database.unlocked() as db:
            return frame_of(db, table, machine, point, first, zone or UTC)

    def events(self, machine: str | None = None, point: str | None = None) -> list[Event]:
        """Alarms and decisions, newest first: of the plant, a machine or a point."""
        with self._database.reading() as db:
            return queries.events(db, machine, point)

    def taught(self) -> list[Event]:
        """The confirmations, newest first."""
        with self._database.reading() as db:
            return queries.decisions(db, "kind = 'confirmation'")

    def reading(self, number: int) -> queries.StoredReading:
        with self._database.reading() as db:
            return queries.reading(db, number)

    def recording(self, number: int) -> Recording:
        """A reading's signal, from the plant or else its file. Raises InputError if it is gone."""
        with self._database.unlocked() as db:
            stored = Stored(db, number)
            if recording := stored.recording():
                return recording
        if stored.facts.kind != "waveform":
            raise InputError("This reading came with no waveform.")
        raise InputError(
            f"The waveform of this reading is no longer kept, and its file {stored.facts.file} is "
            "gone or changed. Its levels and spectra remain."
        )

    def changes(self) -> str:
        """A text that differs after any change to the database or to plant.toml."""
        with self._database.reading() as db:
            count = db.execute("SELECT changes FROM plant").fetchone()[0]
        return "-".join(map(str, [count, *(stamp(self._settings_path) or ())]))

    def remarks(self) -> list[str]:
        """A sentence on each pair of names that may be one machine, or one point of a machine."""
        machines = self.machines()
        described = read_settings(self._settings_path).machines
        names = {key: machine.name for key, machine in described.items()}
        names |= {name_key(name): name for name in machines}
        pairs = [("machines", *pair) for pair in lookalikes(names.values())]
        for machine, its_points in machines.items():
            pairs += [(f"points of {machine}", *pair) for pair in lookalikes(its_points)]
        return [
            f"{one!r} and {other!r} are kept as two {kind}, but their names are nearly the same. "
            "If they are one, join them with move."
            for kind, one, other in pairs
        ] + [in_plant_terms(text) for each in described.values() for text in each.remarks()]

    # Deciding. `by` is who decides: by default the user of this program, and with "" no one known.

    def confirm(
        self,
        machine: str,
        point: str | None = None,
        *,
        label: str,
        time: object = None,
        reading: int | None = None,
        by: str | None = None,
    ) -> Event:
        """Say what a reading turned out to be: by default the last that showed the alarm.

        From its time on, this point and its twins know that fault. `healthy` teaches a new normal.
        """
        label = checked_name(label, "label")
        self.refresh()
        with self._changing() as db:
            row = points.find(db, machine, point)
            if reading is None and (when := self._time(time)):
                reading = decisions.reading_at(db, row, when)
            elif reading is None:
                reading = decisions.reading_meant(db, row, label)
            number = decisions.confirm(db, row, reading, label)
            event = _signed(db, number, by)
        # Only now is it known whether it makes an example. Another user may have replaced it.
        with suppress(NotFound), self._database.reading() as db:
            return queries.decision(db, number)
        return event

    def acknowledge(
        self,
        machine: str,
        point: str | None = None,
        *,
        note: str = "",
        shown: str | None = None,
        by: str | None = None,
    ) -> Event:
        """Say that the alarm of a machine, or of one point, is known. It comes back if it worsens.

        `shown` is the `alarm_key` of the status that you looked at. An alarm that has changed
        since then stays open, and a UsageError says so.
        """
        self.refresh()
        with self._changing() as db:
            if point is None:
                rows = points.of_machine(db, machine)
                number = decisions.acknowledge_machine(db, rows, note, shown)
            else:
                number = decisions.acknowledge(db, points.find(db, machine, point), note, shown)
            return _signed(db, number, by)

    def note(
        self,
        machine: str,
        point: str | None = None,
        *,
        text: str,
        time: object = None,
        by: str | None = None,
    ) -> Event:
        """Keep a remark on a point or a whole machine. It changes no answer."""
        if not text.strip():
            raise UsageError("The note is empty. Set `text`.")
        with self._changing() as db:
            number = decisions.record(db, "note", machine, point, self._plant_time(time), text)
            return _signed(db, number, by)

    def repair(
        self,
        machine: str,
        point: str | None = None,
        *,
        time: object = None,
        note: str = "",
        by: str | None = None,
    ) -> Event:
        """Record a repair of a point or a whole machine: by default after its latest reading.

        It ends the alarm. The next readings are held against the last healthy baseline.
        """
        with self._changing() as db:
            number = decisions.record(db, "repair", machine, point, self._plant_time(time), note)
            return _signed(db, number, by)

    def move(
        self,
        machine: str,
        point: str | None = None,
        *,
        to_machine: str | None = None,
        to_point: str | None = None,
        time: object = None,
        reading: int | None = None,
        by: str | None = None,
    ) -> Event:
        """Rename a machine or a point, join it to another, or move the reading of one `time`.

        Its notes, taught faults and tables in plant.toml go with it. No file is needed.

            plant.move("Feed Pump-07", to_machine="feed pump 7")
            plant.move("fan A", "NDE", time="2025-03-01", to_point="DE")
        """
        to_machine = checked_name(to_machine, "to_machine") if to_machine else None
        to_point = checked_name(to_point, "to_point") if to_point else None
        asked = moving.Move(machine, point or None, to_machine, to_point, self._time(time), reading)
        followed_settings(self._database)
        number = moving.move(self._database, asked, by)
        self.refresh()
        with self._database.reading() as db:
            return queries.decision(db, number)

    def undo(self, number: int) -> Event:
        """Take back the decision whose `id` this is, and return it."""
        with self._changing() as db:
            event = queries.decision(db, number)
            if event.kind != "move":
                decisions.undo(db, number)
        if event.kind == "move":
            moving.undo(self._database, number)
            self.refresh()
        return event

    # Describing

    def describe(self, machine: str, point: str | None = None, /, **keys: Any) -> None:
        """Set keys in plant.toml, and judge the history again. None or "" removes a key.

        plant.describe("feed pump 7", rpm=1480, type="feed pump")
        plant.describe("feed pump 7", "motor drive end", bearing="6312")
        """
        with self._database.writing():
            editing.write_keys(self._settings_path, *self._names(machine, point), keys)
        self.refresh()

    def sheet(self) -> bytes:
        """The machines and points as CSV, to change in a spreadsheet for `describe_sheet`."""
        return sheet.sheet_csv(read_settings(self._settings_path))

    def preview_sheet(self, path: str | os.PathLike[str]) -> list[SheetRow]:
        """What each row of a CSV or Excel file would change, or what is wrong with it."""
        return sheet.read_sheet(Path(path), self._settings_path)

    def describe_sheet(self, path: str | os.PathLike[str]) -> None:
        """Describe many machines at once. With a problem in any row, nothing changes."""
        rows = self.preview_sheet(path)
        with self._database.writing():
            sheet.apply_sheet(rows, self._settings_path)
        self.refresh()

    def configure(self, **keys: Any) -> None:
        """Set keys at the top of plant.toml. None or "" removes a key.

        plant.configure(time_zone="Europe/Oslo", day_first=True)
        """
        with self._database.writing():
            editing.write_top_keys(self._settings_path, keys)
        self.refresh()

    def described(self, machine: str, point: str | None = None) -> dict[str, Any]:
        """The keys that plant.toml has in the table of this machine or point itself."""
        return dict(read_settings(self._settings_path).of(machine, point).keys)

    def setup(self, machine: str, point: str | None = None, /, **keys: Any) -> Setup:
        """All that holds for a machine or a point, as it would be with `keys`. Nothing is saved."""
        described = self.machine_with(machine, point, **keys)
        return (described.point(point) if point else described).setup

    def machine_with(
        self, machine: str, point: str | None = None, /, **keys: Any
    ) -> DescribedMachine:
        """A whole machine as it would be with `keys` in its table, or in that of one point."""
        machine, point = self._names(machine, point)
        path = self._settings_path
        settings = editing.with_keys(path, machine, point, keys) if keys else read_settings(path)
        return settings.machine(machine)

    @contextmanager
    def _up_to_date(self, progress: Progress) -> Iterator[Connection]:
        try:
            Refresher(self._database, self._background, progress=progress).for_looking()
        except OutputError as error:
            text = f"The latest changes are not judged yet. {error}"
            warnings.warn(text, FaultshotWarning, stacklevel=4)
        with self._database.reading() as db:
            yield db

    @contextmanager
    def _changing(self) -> Iterator[Connection]:
        """A transaction, after which all that it touched is judged again."""
        followed_settings(self._database)
        with self._database.writing() as db:
            yield db
        self.refresh()

    def _time(self, time: object) -> datetime | None:
        day_first = read_settings(self._settings_path).day_first
        return None if time in (None, "") else given_time(time, day_first)

    def _plant_time(self, time: object) -> datetime | None:
        given = self._time(time)
        return given and in_zone(given, self.time_zone)

    @staticmethod
    def _names(machine: str, point: str | None) -> tuple[str, str | None]:
        return checked_name(machine, "machine"), checked_name(point, "point") if point else None


def _signed(db: Connection, number: int, by: str | None) -> Event:
    decisions.sign(db, number, by)
    return queries.decision(db, number)


def monitor(plant: Folder, source: Source, **options: Any) -> list[Answer]:
    """Add the readings of `source` to the plant in a folder. See `Plant.monitor`."""
    return Plant(plant).monitor(source, **options)


def status(plant: Folder) -> list[PointStatus]:
    """Every point of the plant in a folder, worst first."""
    return Plant(plant, create=False).status()


def confirm(plant: Folder, machine: str, point: str | None = None, **options: Any) -> Event:
    """Say what a reading of the plant in a folder turned out to be. See `Plant.confirm`."""
    return Plant(plant, create=False).confirm(machine, point, **options)
