"""Reading a plant: the overview, trends, events and single readings. Nothing here judges."""

import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from sqlite3 import Connection, Row
from typing import Any, NamedTuple

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.analysis.values import Values
from faultshot.diagnosis.answer import Diagnosis
from faultshot.diagnosis.rules import unusable
from faultshot.errors import InputError, UsageError
from faultshot.findings import listing
from faultshot.grading import Limits
from faultshot.plant import checkpoints, machines, points
from faultshot.plant.condition import LEVEL_FIELDS, status_of, uncleared
from faultshot.plant.database import NotFound
from faultshot.plant.encoding import diagnosis_fields, unpack
from faultshot.plant.names import name_key
from faultshot.plant.records import Answer, Event, LevelTrend, MachineOverview, Overview, Trend
from faultshot.plant.stored import Stored
from faultshot.plant.stored_values import fill_in_shared, quiet_answer
from faultshot.plant.times import DUSK, from_micros, now

_ALARMED = "coalesce(severity, 'ok') != 'ok'"
_OVERDUE = "coalesce(due < :now, 0)"
SHOWN = {
    "all": "1",
    "attention": f"{_ALARMED} OR {_OVERDUE}",
    "unacknowledged": f"{_ALARMED} AND NOT acknowledged",
    **{name: f"severity IS '{name}'" for name in ("danger", "alert", "watch")},
    "ok": f"severity IS 'ok' AND NOT {_OVERDUE}",
    "steady": f"steady AND NOT {_OVERDUE}",
    "unknown": "severity IS NULL AND NOT steady",
    "overdue": _OVERDUE,
}
"""The values of `show`, and the points or machines that each chooses."""
_WORST_FIRST = f"max(rank, 0.9 * {_OVERDUE}) DESC"
"""Findings rank from 1 up. What is overdue comes next."""


@dataclass(frozen=True)
class StoredReading:
    """One reading with its spectra, and the numbers of the readings to compare it with."""

    answer: Answer
    summary: Summary | None
    """None for an unusable reading, and for overall values."""
    baseline: int | None
    """The most typical reading of the baseline that it was judged against."""
    previous: int | None
    next: int | None
    kind: str = "waveform"
    """Or `values`, or the kind of its summary's spectrum."""
    values: Values | None = None
    """The overall values that it holds, or that came with its signal."""


def overview(
    db: Connection,
    *,
    search: str = "",
    show: str = "all",
    machine: str | None = None,
    type: str | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> Overview:
    text = "machine_key || ' ' || point_key || ' ' || coalesce(type_key, '') || ' ' || words"
    listed = _Listed("points", "*", text, "machine_key", "machine_key, point_key")
    filters = {"machine_key": machine, "type_key": type}
    rows, counts = _page(db, listed, search, show, filters, offset, limit)
    moment = now()
    return Overview(tuple(status_of(row, moment) for row in rows), counts[show], counts)


def machine_overview(
    db: Connection,
    *,
    search: str = "",
    show: str = "all",
    machine: str | None = None,
    area: str | None = None,
    type: str | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> MachineOverview:
    columns = "*, stale OR key IN (SELECT machine_key FROM points WHERE stale) AS pending"
    text = "key || ' ' || coalesce(type_key, '') || ' ' || coalesce(area_key, '') || ' ' || words"
    listed = _Listed("machines", columns, text, "key", "key")
    filters = {"key": machine, "area_key": area, "type_key": type}
    rows, counts = _page(db, listed, search, show, filters, offset, limit)
    query = "SELECT min(area) FROM machines WHERE area NOT NULL GROUP BY area_key ORDER BY area_key"
    areas, moment = [name for (name,) in db.execute(query)], now()
    statuses = tuple(machines.status_of(row, moment) for row in rows)
    return MachineOverview(statuses, counts[show], counts, areas)


class _Listed(NamedTuple):
    """The SQL that lists the points or the machines."""

    table: str
    columns: str
    searched: str
    machine_key: str
    by_name: str


def _page(
    db: Connection,
    listed: _Listed,
    search: str,
    show: str,
    filters: Mapping[str, str | None],
    offset: int,
    limit: int | None,
) -> tuple[list[Row], dict[str, int]]:
    """The rows of one page, and the count for each of `SHOWN`."""
    if show not in SHOWN:
        raise UsageError(f"`show` must be {listing(list(SHOWN), 'or')}, not {show!r}.")
    words = {f"word{n}": word for n, word in enumerate(name_key(search).split()[:20])}
    keys = {column: name_key(name) for column, name in filters.items() if name}
    values = {
        **words,
        **keys,
        "search": name_key(search),
        "now": now(),
        "offset": min(max(offset, 0), DUSK),
        "limit": -1 if limit is None else min(max(limit, 0), DUSK),
    }
    conditions = [f"{column} = :{column}" for column in keys]
    conditions += [f"instr({listed.searched}, :{name})" for name in words]
    matching = f"FROM {listed.table} WHERE {' AND '.join(conditions) or 1}"
    sums = ", ".join(f"total({condition})" for condition in SHOWN.values())
    totals = db.execute(f"SELECT {sums} {matching}", values).fetchone()
    # The machine of that very name comes first, and then those with it as whole words.
    name = listed.machine_key
    nearest = f"{name} = :search DESC, instr(' ' || {name} || ' ', ' ' || :search || ' ') > 0 DESC"
    order = f"ORDER BY {nearest}, {_WORST_FIRST}, {listed.by_name}"
    # Only the numbers are sorted, because a row with findings is large.
    page = f"SELECT rowid {matching} AND ({SHOWN[show]}) {order} LIMIT :limit OFFSET :offset"
    query = f"SELECT {listed.columns} FROM {listed.table} WHERE rowid IN ({page}) {order}"
    return db.execute(query, values).fetchall(), dict(zip(SHOWN, map(int, totals), strict=True))


def trend(db: Connection, point: Row) -> Trend:
    rows = db.execute(
        "SELECT id, time, zone, severity, status, running, rpm, steady, levels, limits_of, "
        "value_table, numbers FROM readings WHERE point = ? AND status IS NOT NULL "
        "ORDER BY time, digest",
        [point["id"]],
    ).fetchall()
    # Each level's readings and its numbers, in flat lists, which are quick to fill and to convert.
    found: dict[tuple[str, str], tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for index, row in enumerate(rows):
        for level in json.loads(row["levels"]) if row["levels"] else ():
            indices, values = found[level[0], level[1]]
            indices.append(index)
            values += level[2:]
    levels = []
    for (name, unit), (indices, values) in found.items():
        table = np.full((len(rows), len(LEVEL_FIELDS) - 2), np.nan)
        table[indices] = np.array(values, float).reshape(len(indices), -1)
        levels.append(LevelTrend(name, unit, *table.T))
    fill_in_shared(db, rows, levels)
    return Trend(
        tuple(row["id"] for row in rows),
        tuple(from_micros(row["time"], row["zone"]) for row in rows),
        tuple(row["severity"] for row in rows),
        tuple(row["status"] for row in rows),
        tuple(None if row["running"] is None else bool(row["running"]) for row in rows),
        tuple(row["rpm"] for row in rows),
        tuple(levels),
        tuple(bool(row["steady"]) for row in rows),
    )


def spectrum_times(db: Connection, point: Row) -> dict[int, datetime]:
    rows = db.execute(
        "SELECT id, time, zone FROM readings WHERE point = ? AND running AND usable "
        "AND value_table IS NULL ORDER BY time, digest",
        [point["id"]],
    )
    return {row["id"]: from_micros(row["time"], row["zone"]) for row in rows}


def waterfall(db: Connection, point: Row, most: int) -> list[tuple[int, datetime, Summary]]:
    rows = list(spectrum_times(db, point).items())
    spread = np.linspace(len(rows) - 1, 0, max(0, min(most, len(rows)))).round().astype(int)
    return [
        (number, time, summary)
        for number, time in (rows[index] for index in spread[::-1])
        if (summary := _summary(db, number))
    ]


def decisions(db: Connection, condition: str = "1", *values: object) -> list[Event]:
    """What users recorded, newest first. `condition` is SQL, and never a user's text."""
    rows = db.execute(
        "SELECT decisions.*, points.point AS name, type, problem, (SELECT machine FROM points "
        "WHERE machine_key = decisions.machine_key) AS machine FROM decisions "
        "LEFT JOIN points ON points.id = decisions.point "
        "LEFT JOIN lessons ON decision = decisions.id "
        f"WHERE part_of IS NULL AND ({condition}) ORDER BY time DESC, decisions.id DESC",
        values,
    )
    return [
        Event(
            row["kind"],
            row["machine"] or row["machine_key"],
            row["name"],
            from_micros(row["time"], row["zone"]),
            row["text"],
            id=row["id"],
            reading=row["reading"],
            recorded=from_micros(row["recorded"]),
            type=row["type"],
            problem=row["problem"],
            by=row["author"],
        )
        for row in rows
    ]


def decision(db: Connection, number: int) -> Event:
    if found := decisions(db, "decisions.id = ?", points.row_id(number)):
        return found[0]
    raise NotFound(f"The plant has no decision number {number}. It may have been taken back.")


def events(db: Connection, machine: str | None, point: str | None) -> list[Event]:
    if machine is None:
        rows, found = db.execute("SELECT id, machine, point FROM points").fetchall(), decisions(db)
    else:
        rows = [points.find(db, machine, point)] if point else points.of_machine(db, machine)
        found = decisions(db, "decisions.machine_key = ?", rows[0]["machine_key"])
        found = [one for one in found if not point or one.point in (None, rows[0]["point"])]
    found += [
        Event(
            one["event"],
            row["machine"],
            row["point"],
            from_micros(one["time"], one["zone"]),
            one["event_text"] or "The alarm has cleared.",
            reading=one["id"],
            severity=one["event_severity"],
        )
        for row in rows
        for one in db.execute(
            "SELECT * FROM readings WHERE point = ? AND event IS NOT NULL", [row["id"]]
        )
    ]
    return sorted(found, key=lambda one: one.time, reverse=True)


def answer(db: Connection, number: int, **changes: Any) -> Answer:
    row = db.execute(
        "SELECT machine, points.point, readings.time, readings.zone, time_from, event, answer, "
        "text, status, running, limits, stale, points.id AS point_id "
        "FROM readings JOIN points ON points.id = readings.point "
        "LEFT JOIN answers ON answers.reading = readings.id "
        "LEFT JOIN decisions ON decisions.reading = readings.id WHERE readings.id = ?",
        [points.row_id(number)],
    ).fetchone()
    if not row:
        raise NotFound(f"The plant has no reading number {number}.")
    if row["answer"]:
        values = diagnosis_fields(unpack(row["answer"]), Answer)
    elif row["status"] and (stored := Stored(db, number)).values:
        limits, runs = Limits.parse(json.loads(row["limits"])), bool(row["running"])
        values = vars(quiet_answer(stored.facts.file, stored.values, limits, running=runs))
    else:
        text = "It is still to be judged."
        values = {"file": Stored(db, number).facts.file, "status": "unknown", "summary": text}
    is_outdated = row["stale"] and row["time"] > checkpoints.holds_until(db, row["point_id"])
    if is_outdated and (values.get("sound") or values.get("steady")):
        values = vars(uncleared(Diagnosis(**values), ()))
    return Answer(
        **values | changes,
        machine=row["machine"],
        point=row["point"],
        time=from_micros(row["time"], row["zone"]),
        time_from=row["time_from"] or "column",
        reading=number,
        alarm=row["event"],
        label=row["text"],
        pending=row["status"] is None or bool(is_outdated),
    )


def refused(file: str, reason: str, **place: Any) -> Answer:
    """The answer for a file that was not stored."""
    return Answer(**vars(unusable(file, reason)), **place)


def reading(db: Connection, number: int) -> StoredReading:
    one = answer(db, number)
    row = db.execute("SELECT * FROM readings WHERE id = ?", [number]).fetchone()

    def first(condition: str, *values: object) -> int | None:
        query = f"SELECT id FROM readings WHERE point = ? AND {condition} LIMIT 1"
        found = db.execute(query, (row["point"], *values)).fetchone()
        return int(found[0]) if found else None

    place, stored = (row["time"], row["digest"]), Stored(db, number)
    return StoredReading(
        one,
        _summary(db, number),
        first("time = ? AND usable ORDER BY digest", row["baseline_time"]),
        first("(time, digest) < (?, ?) ORDER BY time DESC, digest DESC", *place),
        first("(time, digest) > (?, ?) ORDER BY time, digest", *place),
        stored.facts.kind,
        _values(stored),
    )


def _values(stored: Stored) -> Values | None:
    with suppress(InputError):
        return stored.values
    return None


def _summary(db: Connection, number: int) -> Summary | None:
    with suppress(InputError):
        return Stored(db, number).summary
    return None
