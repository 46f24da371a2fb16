"""A plant: the one class that the commands, the pages and the app call."""

import warnings
from pathlib import Path
from typing import Any

from faultshot.errors import FaultshotWarning
from faultshot.parallel import Workers
from faultshot.plant import adding, monitoring, notify
from faultshot.plant.background import urgent
from faultshot.plant.backup import back_up
from faultshot.plant.interface.deciding import Deciding
from faultshot.plant.interface.describing import Describing
from faultshot.plant.interface.folder import Folder
from faultshot.plant.interface.looking import Looking
from faultshot.plant.placing import KnownPoints, Placement, Placer
from faultshot.plant.records import Answer, Event, PointStatus
from faultshot.plant.settings import read_settings
from faultshot.progress import Progress, silent
from faultshot.recordings import Entry, Source


class Plant(Looking, Deciding, Describing):
    """The folder that holds a plant's description, readings and decisions.

        plant = Plant("works")
        plant.monitor("readings/")
        for point in plant.status():
            print(point.machine, point.point, point.severity, point.summary)
        plant.confirm("feed pump 7", "motor drive end", label="seal rub")

    The folder is made at first use, unless `create` is false. Any number of threads and processes
    may use one plant at once. A machine, point or number that it lacks raises `NotFound`.
    """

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


def monitor(plant: Folder, source: Source, **options: Any) -> list[Answer]:
    """Add the readings of `source` to the plant in a folder. See `Plant.monitor`."""
    return Plant(plant).monitor(source, **options)


def status(plant: Folder) -> list[PointStatus]:
    """Every point of the plant in a folder, worst first."""
    return Plant(plant, create=False).status()


def confirm(plant: Folder, machine: str, point: str | None = None, **options: Any) -> Event:
    """Say what a reading of the plant in a folder turned out to be. See `Plant.confirm`."""
    return Plant(plant, create=False).confirm(machine, point, **options)
