"""Adding readings to a plant: where and when each belongs, and whether it is there already."""

import json
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from sqlite3 import Connection, Row

from faultshot.errors import InputError, UsageError
from faultshot.plant import decisions, points, rounds
from faultshot.plant.encoding import digest_of, setup_from_text, setup_to_text, to_text
from faultshot.plant.measuring import Measured
from faultshot.plant.moving import moved_reading
from faultshot.plant.names import checked_name
from faultshot.plant.placing import Placement, Unplaced, content_of
from faultshot.plant.settings import Settings, stamp
from faultshot.plant.stored import READ_WITH, basis_of
from faultshot.plant.times import SECOND, is_to_come, shown, to_micros, zone_of
from faultshot.recordings import Entry, ReadingTime, reading_time
from faultshot.recordings.setup import PARTS, Setup

ONLY_POINT = "1"
"""The point of a reading that names only its machine."""
_TIES = 100_000
"""The most undated files of one point and second that keep their order."""
_SIGNED_LAST = ("machine", "point", "type", "time", "start", "stop")
"""A signature has the machine's parts, and then these, last. Another order would read all again."""
_ROUGH = ("modified", "folder")
"""The origins of a time that many files can share, and that a copy of a file can lose."""


class UnclearDate(InputError):
    """A date whose day and month cannot be told apart."""


@dataclass
class Arrival:
    """One entry of a source on its way into the plant."""

    entry: Entry
    machine: str = ""
    point: str = ""
    time: ReadingTime | None = None
    content: str | None = None
    """Equal for one part of one unchanged file."""
    signature: str | None = None
    """Equal where the columns are the same too, so that there is no need to read it again."""
    reading: int | None = None
    new: bool = False
    reason: str | None = None
    """Why it was not stored."""
    is_table: bool = False
    """Whether it holds overall values, each row of which is placed and dated by itself."""

    @property
    def is_unchanged(self) -> bool:
        """Whether the plant knew its file, and so did not read it."""
        return bool(self.reading) and not self.time


def arrivals(db: Connection, settings: Settings, entries: Sequence[Entry]) -> Iterator[Arrival]:
    """Each entry with its place and time, or with its reading if the plant knows the file."""
    place = None
    for entry in entries:
        arrival = Arrival(entry, is_table=entry.holds_values)
        if arrival.is_table:
            yield arrival
            continue
        try:
            if not place or place.setup is not entry.setup:  # The files of a folder share theirs.
                place = _Place.of(entry, settings)
            place.fill_in(arrival)
            query = "SELECT reading FROM files WHERE signature = ?"
            if known := db.execute(query, [arrival.signature]).fetchone():
                arrival.reading = known[0]
            elif moved := moved_reading(db, arrival.content, arrival.machine, arrival.point):
                arrival.reading = moved
            else:
                arrival.time = dated(entry, settings)
        except (InputError, UsageError) as error:
            arrival.reason = str(error)
        yield arrival


def placement(entry: Entry, settings: Settings, known: Container[tuple[str, str]]) -> Placement:
    """Where and when an entry would be stored."""
    if entry.holds_values:  # Its rows have their own places and times.
        return Placement(entry, entry.setup.machine, entry.setup.point, None, is_new_point=False)
    arrival, errors = Arrival(entry), []
    try:
        _Place.of(entry, settings).fill_in(arrival)
    except (InputError, UsageError) as error:
        errors.append(error)
    try:
        arrival.time = dated(entry, settings)
    except InputError as error:
        errors.append(error)
    return Placement(
        entry,
        arrival.machine or None,
        arrival.point or None,
        arrival.time,
        is_new_point=bool(arrival.machine) and (arrival.machine, arrival.point) not in known,
        problem=" ".join(map(str, errors)) or None,
        needs_day_first=any(isinstance(error, UnclearDate) for error in errors),
    )


def dated(entry: Entry, settings: Settings) -> ReadingTime:
    """A reading from the future is refused. It would stay the latest, and hide all real ones."""
    try:
        found = reading_time(entry, day_first=settings.day_first, zone=settings.time_zone)
    except InputError as error:
        if _is_dated_in_one_order(entry):
            raise UnclearDate(f"{error} Or set day_first in plant.toml.") from None
        raise
    if is_to_come(found.time):
        raise InputError(
            f"{entry.file} is dated {shown(found.time)}, which is in the future. Correct its date "
            "or set `time`. Check the clocks of the instrument and of this computer."
        )
    return found


def _is_dated_in_one_order(entry: Entry) -> bool:
    with suppress(InputError):
        return bool(reading_time(entry, day_first=True))
    return False


@dataclass(frozen=True)
class _Place:
    """The machine and the point of a setup, and all else that decides how its files are stored."""

    setup: Setup
    machine: str
    point: str
    columns: tuple[object, ...]

    @classmethod
    def of(cls, entry: Entry, settings: Settings) -> "_Place":
        setup = entry.setup
        if isinstance(entry, Unplaced) and not setup.machine:
            raise InputError(entry.reason)
        if not setup.machine:
            raise InputError(
                f"{entry.file} belongs to no machine. Set `machine` and `point`, keep it in "
                "folders named machine/point, or set `names` to the pattern of its name."
            )
        machine = checked_name(setup.machine, "machine")
        point = checked_name(setup.point or ONLY_POINT, "point")
        given = [(n, v) for n, v in vars(setup).items() if v not in (None, ()) and n != "notes"]
        given.sort(key=lambda pair: (pair[0] in _SIGNED_LAST, pair[0] in PARTS))
        read_with = _read_with(settings.of(machine, point).setup)
        return cls(setup, machine, point, (given, read_with, settings.day_first))

    def fill_in(self, arrival: Arrival) -> None:
        arrival.machine, arrival.point = self.machine, self.point
        arrival.content = content_of(arrival.entry)
        if arrival.content:
            arrival.signature = digest_of(arrival.content, *self.columns)


def store(db: Connection, settings: Settings, arrival: Arrival, measured: Measured) -> None:
    """Store a reading, or bring the one that is there up to date. This fills in `arrival`."""
    assert arrival.time
    point = points.ensure(db, settings, arrival.machine, arrival.point)
    given = arrival.entry.setup
    old = _same_reading(db, point["id"], arrival, measured)
    if old:
        arrival.reading = number = old["id"]
        _update(db, point, old, measured)
        if old["time_from"] == "modified" != arrival.time.origin:
            _redate(db, point, old, arrival.time)
    else:
        time = _stored_time(db, point["id"], arrival.time)
        arrival.reading = number = (
            db.execute(
                "INSERT INTO readings (point, time, digest, zone, time_from, opening, usable) "
                "VALUES (?, ?, ?, ?, ?, '', 0)",
                (
                    point["id"],
                    time,
                    measured.digest,
                    zone_of(arrival.time.time),
                    arrival.time.origin,
                ),
            ).lastrowid
            or 0
        )
        arrival.new = True
        db.execute(
            "INSERT INTO measurements VALUES (?, ?, NULL, '', NULL)", (number, measured.columns)
        )
        db.execute("UPDATE points SET readings = readings + 1 WHERE id = ?", [point["id"]])
        _put(db, number, measured)
        rounds.mark_arrival(db, point, number, time)
    if given.type and not (old and old["type"] == given.type):
        name = checked_name(given.type[:200], "type")
        db.execute("UPDATE readings SET type = ? WHERE id = ?", (name, number))
        points.settle_type(db, point["id"])
    # A label counts once, so that a confirmation which was taken back stays so.
    if given.label and not measured.facts.reason and not (old and old["label"] == given.label):
        label = checked_name(given.label[:200], "label")
        db.execute("UPDATE measurements SET label = ? WHERE reading = ?", (label, number))
        decisions.record_confirmation(db, number, label)
    # An unusable file is read again next time, because a new description may have mended it.
    if arrival.signature and not measured.facts.reason:
        db.execute("DELETE FROM files WHERE reading = ? AND content = ?", (number, arrival.content))
        row = (arrival.signature, arrival.content, number)
        db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", row)


def _stored_time(db: Connection, point: int, taken: ReadingTime) -> int:
    """Undated files that were copied in one second keep the order of their names, 1 µs apart."""
    time = to_micros(taken.time)
    if taken.origin not in _ROUGH:
        return time
    query = "SELECT max(time) + 1 FROM readings WHERE point = ? AND time >= ? AND time < ?"
    return int(db.execute(query, (point, time, time + _TIES)).fetchone()[0] or time)


def _redate(db: Connection, point: Row, old: Row, taken: ReadingTime) -> None:
    """A reading that was dated by its saving has come again with its real time."""
    time = _stored_time(db, point["id"], taken)
    values = (time, zone_of(taken.time), old["id"])
    db.execute("UPDATE readings SET time = ?, zone = ? WHERE id = ?", values)
    db.execute("UPDATE decisions SET time = ?, zone = ? WHERE reading = ?", values)
    db.execute("UPDATE readings SET time_from = ? WHERE id = ?", (taken.origin, old["id"]))
    for moment in (old["time"], time):
        points.mark_round(db, point, moment)
    if old["confirmed"]:
        points.mark_twins(db, point, min(old["time"], time))


def _same_reading(db: Connection, point: int, arrival: Arrival, measured: Measured) -> Row | None:
    """The stored reading with these samples at this time, or an earlier form of the same file."""
    assert arrival.time
    time = to_micros(arrival.time.time)

    def rows(condition: str, *values: object) -> list[Row]:
        return db.execute(
            "SELECT readings.*, columns, label, facts FROM readings "
            f"JOIN measurements ON measurements.reading = id WHERE point = ? AND {condition}",
            (point, *values),
        ).fetchall()

    then, span = "time BETWEEN ? AND ?", (time, time + _TIES * (arrival.time.origin in _ROUGH))
    same = rows(f"{then} AND digest = ?", *span, measured.digest) or rows(
        f"{then} AND id IN (SELECT reading FROM files WHERE content = ?)", *span, arrival.content
    )
    if same:
        return same[0]
    for row in rows("opening = ? AND opening != ''", measured.opening):
        if _is_copy(row, arrival.time, measured) or _has_grown(row, arrival.time, measured):
            return row
    return None


def _is_copy(old: Row, taken: ReadingTime, measured: Measured) -> bool:
    """Whether the same samples have come again, with another time that does not make them new.

    That is a time of saving, or the same digits in a zone that the plant has been given since.
    """
    if old["digest"] != measured.digest:
        return False
    if old["time"] + old["zone"] * SECOND == to_micros(taken.time) + zone_of(taken.time) * SECOND:
        return True
    if "modified" not in (old["time_from"], taken.origin):
        return False
    # A dead sensor gives the same samples each time. Only the same name in a copied folder counts.
    if measured.opening == measured.digest:
        facts, name = json.loads(old["facts"]), measured.facts.file
        return "/" in name and facts["file"] == name and facts["path"] != measured.facts.path
    return True


def _has_grown(old: Row, taken: ReadingTime, measured: Measured) -> bool:
    """Whether the stored reading is the start of this very file."""
    if not (measured.facts.path and measured.summary):
        return False
    facts = json.loads(old["facts"])
    is_same_time = old["time"] == to_micros(taken.time)
    is_undated = old["time_from"] in _ROUGH and taken.origin in _ROUGH
    is_longer = facts["samples"] < measured.facts.samples
    return facts["path"] == measured.facts.path and is_longer and (is_undated or is_same_time)


def _update(db: Connection, point: Row, old: Row, measured: Measured) -> None:
    """What is said of a reading now holds, and what was said before fills in."""
    number, facts = old["id"], json.loads(old["facts"])
    # A description mends a wrong option, such as a sample rate, when the file comes again.
    read_with = setup_from_text(measured.facts.setup)
    outdated = {name: getattr(Setup(), name) for name in READ_WITH if getattr(read_with, name)}
    before = replace(setup_from_text(old["columns"]), **outdated)
    try:
        merged = setup_from_text(measured.columns).filled_in(before)
        now = merged.filled_in(setup_from_text(point["setup"]))
    except InputError:
        merged, now = setup_from_text(measured.columns), read_with
    columns = setup_to_text(merged)
    read_anew = _read_with(setup_from_text(facts["setup"])) != _read_with(now)
    mended = not (measured.facts.reason or old["usable"])
    if read_anew or mended or old["digest"] != measured.digest:
        db.execute("DELETE FROM files WHERE reading = ?", [number])
        _put(db, number, measured)
    elif columns == old["columns"]:
        if measured.facts.path and not (facts["path"] and stamp(Path(facts["path"]))):
            moved = to_text(facts | {"path": measured.facts.path})
            db.execute("UPDATE measurements SET facts = ? WHERE reading = ?", (moved, number))
        return
    db.execute("UPDATE measurements SET columns = ? WHERE reading = ?", (columns, number))
    points.mark_round(db, point, old["time"])
    if old["confirmed"]:
        points.renew_examples(db, point["id"])


def _put(db: Connection, number: int, measured: Measured) -> None:
    facts = measured.facts
    db.execute(
        "UPDATE readings SET digest = ?, opening = ?, usable = ?, waveform_bytes = ? WHERE id = ?",
        (
            measured.digest,
            measured.opening,
            not facts.reason,
            len(measured.waveform or b""),
            number,
        ),
    )
    db.execute(
        "UPDATE measurements SET facts = ?, summary = ? WHERE reading = ?",
        (to_text(vars(facts)), measured.summary, number),
    )
    db.execute(
        "INSERT INTO answers VALUES (?, ?, ?, NULL) ON CONFLICT (reading) "
        "DO UPDATE SET basis = excluded.basis, detection = excluded.detection",
        (number, basis_of(facts.setup), measured.detection),
    )
    if measured.waveform:
        db.execute("INSERT OR REPLACE INTO waveforms VALUES (?, ?)", (number, measured.waveform))


def _read_with(setup: Setup) -> list[object]:
    return [getattr(setup, name) for name in READ_WITH]
