"""Looking at a plant. Apart from the two `status` and `data`, these methods judge nothing."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import TYPE_CHECKING

from faultshot.analysis.summary import Summary
from faultshot.errors import FaultshotWarning, InputError, OutputError
from faultshot.plant import points, queries
from faultshot.plant.condition import status_of
from faultshot.plant.interface.folder import PlantFolder
from faultshot.plant.names import lookalikes, name_key
from faultshot.plant.records import (
    Event,
    MachineOverview,
    MachineStatus,
    Overview,
    PointStatus,
    Trend,
)
from faultshot.plant.refreshing import Refresher
from faultshot.plant.settings import in_plant_terms, read_settings, stamp
from faultshot.plant.stored import Stored
from faultshot.plant.times import DAWN, now, to_micros
from faultshot.progress import Progress, silent
from faultshot.recordings import Recording
from faultshot.recordings.dates import in_zone
from faultshot.recordings.names import as_text

if TYPE_CHECKING:
    import pandas as pd


class Looking(PlantFolder):
    def status(
        self, *, machine: str | None = None, progress: Progress = silent
    ) -> list[PointStatus]:
        """Every point, worst first. Those that another program is still judging are `pending`."""
        with self._up_to_date(machine, progress) as db:
            return list(queries.overview(db, machine=as_text(machine)).points)

    def machine_status(
        self, *, machine: str | None = None, progress: Progress = silent
    ) -> list[MachineStatus]:
        """Every machine, worst first, with one finding for each cause."""
        with self._up_to_date(machine, progress) as db:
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

    @contextmanager
    def _up_to_date(self, machine: str | None, progress: Progress) -> Iterator[Connection]:
        try:
            Refresher(self._database, self._background, progress=progress).for_looking()
        except OutputError as error:
            text = f"The latest changes are not judged yet. {error}"
            warnings.warn(text, FaultshotWarning, stacklevel=4)
        with self._database.reading() as db:
            if machine is not None:
                points.of_machine(db, machine)
            yield db
