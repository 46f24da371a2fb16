"""The saved states of a point's judging, which let a change be judged without the whole history.

They form a chain in time. A checkpoint is `broken` where something has changed since the one before
it. Judging starts before a broken one, and skips ahead once it meets a state that it had. Each link
stands by itself, so a new reading can be judged from the last state while earlier links wait.
"""

from collections.abc import Sequence
from sqlite3 import Connection, Row
from typing import NamedTuple

from faultshot.plant.judging import STATE_VERSION
from faultshot.plant.times import DAWN, DUSK

Place = tuple[int, str]
"""A reading's time and digest, which order a point's readings."""
FIRST: Place = (DAWN, "")
LAST: Place = (DUSK, "")

_CHANGED, _FOLLOWING = 1, 2
"""How a link is broken: by its own readings, or only by an earlier state or a neighbour."""

BACKLOG = """readings - coalesce((
    SELECT count FROM checkpoints WHERE point = points.id AND time < coalesce((
        SELECT min(time) FROM checkpoints INDEXED BY broken_checkpoints
        WHERE point = points.id AND broken
    ), time + 1) ORDER BY time DESC, digest DESC LIMIT 1
), 0)"""
"""SQL for the most readings that a row of `points` has to judge."""


class Checkpoint(NamedTuple):
    """The state after one reading."""

    time: int
    digest: str
    readings: int
    """Up to this one."""
    lasting: bool
    """Those that do not last are kept only for the latest readings."""
    condition: bytes
    state: bytes


def unsettle(db: Connection, point: int, start: int, stop: int, *, by_others: bool) -> None:
    """Something has changed from `start` to `stop`. Later readings are affected only through it.

    A change `by_others` leaves each of the point's readings an answer to go on with.
    """
    query = "DELETE FROM checkpoints WHERE point = ? AND time BETWEEN ? AND ?"
    db.execute(query, (point, start, stop))
    _break_next(db, point, (start, ""), _FOLLOWING if by_others else _CHANGED)


def start_of(db: Connection, point: int, *, only_changed: bool = False) -> Checkpoint | None:
    """The last one that still holds, or the one before the first link whose readings changed."""
    broken = db.execute(
        "SELECT time, digest FROM checkpoints INDEXED BY broken_checkpoints "
        "WHERE point = ? AND broken AND broken <= ? ORDER BY time, digest",
        (point, _CHANGED if only_changed else _FOLLOWING),
    ).fetchone()
    row = db.execute(
        "SELECT * FROM checkpoints WHERE point = ? AND (time, digest) < (?, ?) "
        "ORDER BY time DESC, digest DESC LIMIT 1",
        (point, *(broken or LAST)),
    ).fetchone()
    return _checkpoint(row) if row and row["version"] == STATE_VERSION else None


def holds_until(db: Connection, point: int) -> int:
    """The time up to which no link is broken."""
    query = "SELECT 1 FROM checkpoints INDEXED BY broken_checkpoints WHERE point = ? AND broken"
    if not db.execute(query, [point]).fetchone():
        return DUSK
    return start.time if (start := start_of(db, point)) else DAWN


def lasting_between(db: Connection, point: int, start: Place, stop: Place) -> list[Checkpoint]:
    """Those of an earlier judging, after `start` and before `stop`."""
    rows = db.execute(
        "SELECT * FROM checkpoints WHERE point = ? AND (time, digest) > (?, ?) "
        "AND (time, digest) < (?, ?) AND lasting AND version = ?",
        (point, *start, *stop, STATE_VERSION),
    )
    return [_checkpoint(row) for row in rows]


def save(
    db: Connection,
    point: int,
    span: tuple[Place, Place],
    new: Sequence[Checkpoint],
    met: Checkpoint | None,
) -> None:
    """Put `new` in the place of those in `span`. `met` is an old one that equals the last."""
    if span[0] == FIRST:
        query = "DELETE FROM checkpoints WHERE point = ? AND version != ?"
        db.execute(query, (point, STATE_VERSION))
    later = "WHERE point = ? AND (time, digest) > (?, ?)"
    query = f"DELETE FROM checkpoints {later} AND (time, digest) <= (?, ?)"
    db.execute(query, (point, *span[0], *span[1]))
    db.executemany(
        "INSERT INTO checkpoints (point, version, time, digest, count, lasting, condition, state) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [(point, STATE_VERSION, *checkpoint) for checkpoint in new],
    )
    if not met:
        _break_next(db, point, span[1], _FOLLOWING)
    elif added := new[-1].readings - met.readings:
        db.execute(f"UPDATE checkpoints SET count = count + ? {later}", (added, point, *span[1]))


def drop_passing(db: Connection, point: int, readings: int) -> None:
    """Those that do not last, up to this many readings."""
    query = "DELETE FROM checkpoints WHERE point = ? AND NOT lasting AND NOT broken AND count <= ?"
    db.execute(query, (point, readings))


def _break_next(db: Connection, point: int, place: Place, how: int) -> None:
    db.execute(
        "UPDATE checkpoints SET broken = ? WHERE broken != ? AND rowid = (SELECT rowid FROM "
        "checkpoints WHERE point = ? AND (time, digest) > (?, ?) ORDER BY time, digest LIMIT 1)",
        (how, _CHANGED, point, *place),
    )


def _checkpoint(row: Row) -> Checkpoint:
    names = ("time", "digest", "count", "lasting", "condition", "state")
    return Checkpoint._make(row[name] for name in names)
