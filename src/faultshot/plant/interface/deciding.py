"""Decisions. `by` is who decides: by default the user of this program, and with "" no one known."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from sqlite3 import Connection

from faultshot.errors import UsageError
from faultshot.plant import decisions, moving, points, queries
from faultshot.plant.database import NotFound
from faultshot.plant.interface.folder import PlantFolder
from faultshot.plant.names import checked_name
from faultshot.plant.records import Event
from faultshot.plant.refreshing import followed_settings
from faultshot.plant.settings import read_settings
from faultshot.plant.times import given_time
from faultshot.recordings.dates import in_zone


class Deciding(PlantFolder):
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

    @contextmanager
    def _changing(self) -> Iterator[Connection]:
        """A transaction, after which all that it touched is judged again."""
        followed_settings(self._database)
        with self._database.writing() as db:
            yield db
        self.refresh()

    def _plant_time(self, time: object) -> datetime | None:
        given = self._time(time)
        return given and in_zone(given, self.time_zone)


def _signed(db: Connection, number: int, by: str | None) -> Event:
    decisions.sign(db, number, by)
    return queries.decision(db, number)
