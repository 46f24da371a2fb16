"""The table of points: finding them, describing them, and marking what must be judged again.

A change never judges anything itself. In its own transaction it marks the points that it affects,
and breaks their chains of checkpoints. So whatever ends a process, the next one can go on.
"""

import difflib
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection, Row

from faultshot.errors import UsageError
from faultshot.plant import checkpoints
from faultshot.plant.database import NotFound
from faultshot.plant.names import checked_name, name_key
from faultshot.plant.settings import Settings
from faultshot.plant.times import DAWN, DUSK, SECOND
from faultshot.recordings.names import as_text, listed

ROUND = 30 * 60 * SECOND
"""Readings of one machine this close in time count as simultaneous. Walking around a large machine
with a hand-held sensor takes about as long."""


def get(db: Connection, number: int) -> Row:
    row: Row | None = db.execute("SELECT * FROM points WHERE id = ?", [row_id(number)]).fetchone()
    if not row:
        raise NotFound(f"The plant has no point number {number}.")
    return row


def row_id(number: int) -> int:
    """A user's number, or 0, which no row has, if SQLite cannot hold it."""
    return int(number) if 0 < number < DUSK else 0


def of_machine(db: Connection, machine: str) -> list[Row]:
    """The points of the machine that a user named."""
    key = name_key(as_text(machine) or "")
    rows = db.execute("SELECT * FROM points WHERE machine_key = ? ORDER BY point_key", [key])
    if found := rows.fetchall():
        return found
    names = dict(db.execute("SELECT DISTINCT machine_key, machine FROM points").fetchall())
    close = [names[near] for near in difflib.get_close_matches(key, names, n=3)]
    way = (
        f"Did you mean {listed(close)}?" if close else f"It has {listed(names.values()) or 'none'}."
    )
    raise NotFound(f"The plant has no machine {machine!r}. {way}")


def find(db: Connection, machine: str, point: str | None) -> Row:
    """The point that a user named. A machine's only point need not be named."""
    rows = of_machine(db, machine)
    names = listed(row["point"] for row in rows)
    if point is None and len(rows) > 1:
        raise UsageError(f"{rows[0]['machine']} has several points. Set `point` to one of {names}.")
    for row in rows:
        if point is None or row["point_key"] == name_key(as_text(point) or ""):
            return row
    raise NotFound(f"{rows[0]['machine']} has no point {point!r}. Its points are {names}.")


def ensure(db: Connection, settings: Settings, machine: str, point: str) -> Row:
    """The point, which is added if it is new."""
    keys = (name_key(machine), name_key(point))
    query = "SELECT * FROM points WHERE machine_key = ? AND point_key = ?"
    row: Row | None = db.execute(query, keys).fetchone()
    if row:
        return row
    other = db.execute("SELECT machine FROM points WHERE machine_key = ?", keys[:1]).fetchone()
    db.execute(
        "INSERT INTO points (machine, point, machine_key, point_key) VALUES (?, ?, ?, ?)",
        (other[0] if other else machine, point, *keys),
    )
    row = db.execute(query, keys).fetchone()
    assert row
    _describe(db, settings, row)
    return get(db, row["id"])


def follow(db: Connection, settings: Settings) -> None:
    """Make the points agree with plant.toml. One that has readings stays in any case.

    Only the machines whose description has changed are looked at, or all if `plant.settings` is "".
    """
    followed = {row[0]: row[1] for row in db.execute("SELECT * FROM descriptions")}
    changed = {key for key, _ in followed.items() ^ settings.digests.items()}
    if "" in changed or not db.execute("SELECT settings FROM plant").fetchone()[0]:
        changed.update(settings.digests, (row[0] for row in db.execute("SELECT key FROM machines")))
    # In the file's order, so that the numbers of new points do not depend on chance.
    for key in [key for key in {**settings.digests, **dict.fromkeys(changed)} if key in changed]:
        _follow_machine(db, settings, key)
        db.execute("DELETE FROM descriptions WHERE machine_key = ?", [key])
        if key in settings.digests:
            db.execute("INSERT INTO descriptions VALUES (?, ?)", (key, settings.digests[key]))
    db.execute("UPDATE plant SET settings = ?", [settings.digest])


def _follow_machine(db: Connection, settings: Settings, key: str) -> None:
    described = set()
    if machine := settings.machines.get(key):
        name = checked_name(machine.name, "machine")
        names = (checked_name(point.name, "point") for point in machine.places())
        described = {ensure(db, settings, name, point)["id"] for point in names}
    for row in db.execute("SELECT * FROM points WHERE machine_key = ?", [key]).fetchall():
        if row["readings"] or row["id"] in described:
            _describe(db, settings, row)
        elif not db.execute("SELECT 1 FROM decisions WHERE point = ?", [row["id"]]).fetchone():
            db.execute("DELETE FROM points WHERE id = ?", [row["id"]])


def _describe(db: Connection, settings: Settings, row: Row) -> None:
    machine = settings.machines.get(row["machine_key"])
    point = machine and machine.points.get(row["point_key"])
    names = (
        as_text(machine.name) if machine else row["machine"],
        as_text(point.name) if point else row["point"],
    )
    stored = settings.of(row["machine"], row["point"]).stored
    columns = ("machine", "point", "setup", "limits", "interval", "described_type", "area")
    changed = {
        name for name, new in zip(columns, (*names, *stored), strict=True) if row[name] != new
    }
    if not changed:
        return
    db.execute(
        "UPDATE points SET machine = ?, point = ?, setup = ?, limits = ?, interval = ?, "
        "described_type = ?, area = ? WHERE id = ?",
        (*names, *stored, row["id"]),
    )
    mark(db, row["id"], DAWN if changed & {"setup", "limits"} else DUSK)
    if row["readings"] and changed & {"setup", "point"}:
        mark_neighbours(db, row, DAWN, DUSK)
        renew_examples(db, row["id"])
    settle_type(db, row["id"])


def settle_type(db: Connection, number: int) -> None:
    """A point's type is that of its latest reading that gave one, or else that of plant.toml."""
    row = get(db, number)
    given = db.execute(
        "SELECT type FROM readings WHERE point = ? AND type IS NOT NULL "
        "ORDER BY time DESC, digest DESC LIMIT 1",
        [number],
    ).fetchone()
    name = given[0] if given else row["described_type"]
    if name == row["type"]:
        return
    key = name and name_key(name)
    db.execute("UPDATE points SET type = ?, type_key = ? WHERE id = ?", (name, key, number))
    if key != row["type_key"]:
        for typed in (row, get(db, number)):
            twins = twins_of(db, typed)
            firsts = {twin: _first_confirmation(db, twin) for twin in twins}
            mark(db, number, min(firsts.values()))
            if firsts[number] < DUSK:
                mark_twins(db, typed, firsts[number])


def twins_of(db: Connection, point: Row) -> list[int]:
    """The point itself, and the points of its name on the machines of its type."""
    query = "SELECT id FROM points WHERE type_key = ? AND point_key = ?"
    rows = db.execute(query, (point["type_key"], point["point_key"]))
    return sorted({point["id"], *(row[0] for row in rows)})


def mark(
    db: Connection,
    point: int,
    time: int,
    stop: int = DUSK,
    *,
    can_wait: bool = False,
    by_others: bool = False,
) -> None:
    """The point must be judged again from `time` on: past `stop`, only while its state differs."""
    db.execute(
        "UPDATE points SET can_wait = :can_wait AND (can_wait OR NOT stale), stale = 1, "
        "revision = revision + 1, marked_from = min(coalesce(marked_from, :time), :time) "
        "WHERE id = :point",
        {"point": point, "time": time, "can_wait": can_wait},
    )
    checkpoints.unsettle(db, point, time, stop, by_others=by_others)


def mark_twins(db: Connection, point: Row, time: int) -> None:
    """A confirmation at `time` has changed."""
    for twin in twins_of(db, point):
        mark(db, twin, time)


def mark_round(db: Connection, point: Row, time: int) -> None:
    """A reading at `time` has changed, so its point and the neighbours that it is nearest to."""
    mark(db, point["id"], time, time)
    mark_neighbours(db, point, nearest_from(db, point, time), time + ROUND)


def nearest_from(db: Connection, point: Row, time: int) -> int:
    """The earliest time of a round in which the point's reading at `time` may be its nearest."""
    earlier = db.execute(
        "SELECT time FROM readings WHERE point = ? AND usable AND value_table IS NULL "
        "AND time < ? ORDER BY time DESC",
        (point["id"], time),
    ).fetchone()
    return int(max(time - ROUND, (earlier[0] + time) // 2 if earlier else DAWN))


def mark_neighbours(db: Connection, point: Row, start: int, stop: int) -> None:
    """Mark the machine's other points, where their readings in this span looked at neighbours."""
    query = "SELECT id, stale FROM points WHERE machine_key = ? AND id != ?"
    for other, stale in db.execute(query, (point["machine_key"], point["id"])).fetchall():
        first = db.execute(
            "SELECT time FROM readings WHERE point = ? AND time BETWEEN ? AND ? "
            "AND (used_neighbours OR ?) ORDER BY time LIMIT 1",
            (other, start, stop, stale),  # What a stale point will look at is not known yet.
        ).fetchone()
        if first:
            mark(db, other, first[0], stop)


def renew_examples(db: Connection, point: int) -> None:
    """The point's examples must be made again, because they hold its speed and its unit."""
    db.execute(
        "UPDATE lessons SET stale = stale + 1 WHERE decision IN "
        "(SELECT id FROM decisions WHERE point = ? AND kind = 'confirmation')",
        [point],
    )


def _first_confirmation(db: Connection, point: int) -> int:
    query = "SELECT min(time) FROM decisions WHERE point = ? AND kind = 'confirmation'"
    (time,) = db.execute(query, [point]).fetchone()
    return DUSK if time is None else int(time)


def folder_of_machines(db: Connection, path: Path) -> Path | None:
    """The folder above the machine's, where `path` is or lies in a known `machine/point`.

    A known machine's own folder counts too, if it holds the folder of one of its points.
    """
    query = "SELECT 1 FROM points WHERE machine_key = ? AND point_key = ?"
    inside = []
    with suppress(OSError):
        inside = list(path.iterdir())
    for point in (*inside, path, *path.parents):
        if db.execute(query, (name_key(point.parent.name), name_key(point.name))).fetchone():
            return point.parent.parent
    return None
