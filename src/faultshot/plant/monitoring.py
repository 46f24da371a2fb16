"""From entries to answers: measure in workers, store in batches, judge, and answer."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby
from sqlite3 import Connection
from time import monotonic
from typing import TypeVar

from faultshot.errors import InputError, OutputError
from faultshot.parallel import WORTH_WORKERS, Workers
from faultshot.plant import adding, editing, points, queries
from faultshot.plant.added_rows import AddedTable, table_answers
from faultshot.plant.adding import Arrival
from faultshot.plant.adding_values import add_table
from faultshot.plant.background import Background
from faultshot.plant.database import DamagedPlant, Database, NotFound
from faultshot.plant.measuring import Measured, measure_file
from faultshot.plant.names import name_key
from faultshot.plant.records import Answer
from faultshot.plant.refreshing import Refresher, followed_settings, settings_path
from faultshot.plant.settings import Settings
from faultshot.progress import Progress
from faultshot.recordings import Entry

T = TypeVar("T")

_MEASURED_AT_ONCE = 1000
"""Workers run ahead of the database by at most this many files, which bounds the memory."""
_STORED_AT_ONCE, _STORED_BYTES = 64, 16_000_000
"""The readings, and the bytes of waveforms, in one transaction."""


class Answers(Iterator[Answer]):
    """The answer for each reading of a source, in its order. Each is loaded when it is needed."""

    def __init__(
        self, database: Database, arrivals: Sequence[Arrival], tables: Mapping[int, AddedTable]
    ) -> None:
        """`tables` has the rows of each arrival that is a table of values, by its `id`."""
        self._database, self._arrivals, self._tables = database, arrivals, tables
        self._all = self._answers(arrivals, lambda table: range(len(table.times)))

    def __next__(self) -> Answer:
        return next(self._all)

    def one_for_each_file(self) -> Iterator[Answer]:
        """For a table of values, that is the answer for its latest reading."""
        return self._answers(self._arrivals, lambda table: [table.latest])

    def without_known_rows(self) -> Iterator[Answer]:
        """All but those for the rows of a table that the plant had, as when that grows."""
        return self._answers(self._arrivals, lambda table: table.changed.tolist())

    def of_changed_files(self) -> Iterator[Answer]:
        """Those for the files that had to be read. It is quick where a large folder has few.

        Of a table of values, which may have millions of rows, it gives only the remarkable ones.
        """
        changed = [each for each in self._arrivals if not each.is_unchanged]
        return self._answers(changed, lambda table: table.remarkable(self._database))

    def unchanged(self) -> Counter[tuple[str, str]]:
        """How many of the other files, and of the other rows, each machine and point has."""
        found = Counter((each.machine, each.point) for each in self._arrivals if each.is_unchanged)
        for table in self._tables.values():
            found += table.by_place(~table.is_new & (table.readings > 0))
        return found

    @property
    def tables(self) -> dict[str, AddedTable]:
        """What became of the rows of each table of values, by its file."""
        return {a.entry.file: self._tables[id(a)] for a in self._arrivals if id(a) in self._tables}

    def _answers(
        self, arrivals: Sequence[Arrival], rows: Callable[[AddedTable], Sequence[int]]
    ) -> Iterator[Answer]:
        for table, group in groupby(arrivals, lambda arrival: self._tables.get(id(arrival))):
            each = list(group)
            if table:
                yield from table_answers(self._database, each[0].entry.file, table, rows(table))
            else:
                yield from _answers(self._database, each)


def add(
    database: Database,
    entries: Sequence[Entry],
    workers: Workers,
    progress: Progress,
    background: Background | None,
    spare: int,
) -> Answers:
    """Store and judge all of the entries. Their answers are then loaded as they are asked for."""
    settings, started, jobs = followed_settings(database), monotonic(), workers.jobs
    with database.unlocked() as db:
        arrivals = list(adding.arrivals(db, settings, entries))
    unread = [arrival for arrival in arrivals if arrival.time]
    unread.sort(key=lambda each: (each.time and each.time.time, each.machine, each.point))
    _store(database, settings, unread, workers, progress)
    tables = _add_tables(database, settings, arrivals, progress)
    if workers == Workers() and unread and monotonic() - started > WORTH_WORKERS:
        jobs = -1  # The workers are running already, so even a little judging repays them.
    machines = {arrival.machine for arrival in arrivals if arrival.new}
    _list_in_settings(database, machines.union(*(table.machines for table in tables.values())))
    counts = Counter(name_key(arrival.machine) for arrival in arrivals if arrival.reading)
    for table in tables.values():
        for (machine, _), count in table.by_place(table.place >= 0).items():
            counts[name_key(machine)] += count
    Refresher(database, background, jobs, progress).after_readings(counts, spare)
    return Answers(database, arrivals, tables)


def _add_tables(
    database: Database, settings: Settings, arrivals: Sequence[Arrival], progress: Progress
) -> dict[int, AddedTable]:
    tables, waiting = {}, [arrival for arrival in arrivals if arrival.is_table]
    for arrival in progress(waiting, total=len(waiting), description="Storing") if waiting else ():
        try:
            tables[id(arrival)] = add_table(database, settings, arrival.entry)
        except DamagedPlant:
            raise
        except InputError as error:
            arrival.reason = str(error)
    return tables


def _store(
    database: Database,
    settings: Settings,
    arrivals: Sequence[Arrival],
    workers: Workers,
    progress: Progress,
) -> None:
    tasks = [(each.entry, settings.of(each.machine, each.point).setup) for each in arrivals]
    results = chain.from_iterable(
        workers.map(measure_file, None, batch) for batch in _batches(tasks, _MEASURED_AT_ONCE)
    )
    waiting: list[tuple[Arrival, Measured]] = []
    size = unjudged = 0
    shown = progress(results, total=len(arrivals), description="Measuring")
    for result, arrival in zip(shown, arrivals, strict=True):
        if isinstance(result, str):
            arrival.reason = result
        elif result is None:
            arrival.is_table = True
        else:
            waiting.append((arrival, result))
            size += len(result.waveform or b"")
        if len(waiting) >= _STORED_AT_ONCE or size > _STORED_BYTES or arrival is arrivals[-1]:
            with database.writing() as db:
                # If plant.toml has changed meanwhile, new points must follow it afterwards.
                db.execute("UPDATE plant SET settings = '' WHERE settings != ?", [settings.digest])
                for pair in waiting:
                    adding.store(db, settings, *pair)
            waiting, size, unjudged = [], 0, unjudged + size
        # Only judging tells which waveforms may go, so a large source is judged on the way.
        if unjudged > max(settings.waveform_bytes / 10, 4 * _STORED_BYTES):
            Refresher(database, jobs=1).after_change()
            unjudged = 0


def _list_in_settings(database: Database, machines: set[str]) -> None:
    settings = followed_settings(database)
    with database.reading() as db:
        rows = [row for machine in machines for row in points.of_machine(db, machine)]
    missing = [
        (row["machine"], row["point"])
        for row in rows
        if row["point_key"] not in settings.machine(row["machine"]).points
    ]
    if missing:
        with suppress(OutputError):  # The empty tables are only a convenience.
            with database.writing():
                editing.add_places(settings_path(database), missing)
            followed_settings(database)


def _answers(database: Database, arrivals: Sequence[Arrival]) -> Iterator[Answer]:
    for batch in _batches(arrivals, _STORED_AT_ONCE):
        with database.reading() as db:
            answers = [_answer(db, arrival) for arrival in batch]
        yield from answers


def _answer(db: Connection, arrival: Arrival) -> Answer:
    file, reason = arrival.entry.file, arrival.reason
    try:
        if arrival.reading:
            return queries.answer(db, arrival.reading, file=file, new=arrival.new)
    except NotFound as error:
        reason = str(error)
    time = arrival.time
    return queries.refused(
        file,
        reason or "",
        machine=arrival.machine or None,
        point=arrival.point or None,
        time=time.time if time else arrival.entry.setup.time,
        time_from=time and time.origin,
    )


def _batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
