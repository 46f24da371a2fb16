"""The readings of one machine that were taken together, and what one more of them changes."""

import json
from contextlib import suppress
from sqlite3 import Connection, Row

from faultshot.analysis.summary import Summary
from faultshot.errors import InputError
from faultshot.plant import points
from faultshot.plant.condition import BEHIND
from faultshot.plant.judging.neighbours import Effect, Hearing
from faultshot.plant.judging.rules import RULES
from faultshot.plant.points import ROUND
from faultshot.plant.stored import Stored

_SIGNALS = "readings INDEXED BY signals WHERE usable AND value_table IS NULL"
_MOST_KEPT = 128
_kept: dict[tuple[object, ...], Summary] = {}
"""The last summaries that were asked for. Each reading of a round is needed by all the others."""


def neighbours(db: Connection, point: Row, time: int) -> dict[str, Summary]:
    """The reading of each other point of the machine that is nearest to `time`, within a round."""
    near: dict[str, Row] = {}
    for row in db.execute(
        "SELECT points.point AS name, readings.id, digest FROM points CROSS JOIN "
        f"{_SIGNALS} AND readings.point = points.id AND machine_key = ?1 AND points.id != ?2 "
        "AND time BETWEEN ?3 - ?4 AND ?3 + ?4 ORDER BY point_key, abs(time - ?3), time, digest",
        (point["machine_key"], point["id"], time, ROUND),
    ).fetchall():
        near.setdefault(row["name"], row)
    found = {}
    for name, row in near.items():
        with suppress(InputError):
            found[name] = _summary(Stored(db, row["id"]), row["digest"])
    return found


def _summary(stored: Stored, digest: str) -> Summary:
    key = (digest, stored.basis, stored.facts.setup, stored.facts.checksum)
    if not (summary := _kept.get(key)):
        if len(_kept) >= _MOST_KEPT:
            _kept.clear()
        summary = _kept[key] = stored.summary
    return summary


def mark_arrival(db: Connection, point: Row, reading: int, time: int) -> None:
    """Mark a new reading's point, and those other points whose answers it changes."""
    points.mark(db, point["id"], time, time)
    query = f"SELECT count(*) FROM {_SIGNALS} AND point = ? AND time BETWEEN ? AND ?"
    (in_round,) = db.execute(query, (point["id"], time - 2 * ROUND, time + 2 * ROUND)).fetchone()
    stored = Stored(db, reading)
    # What a stale point will look at is not known yet, unless only its words are out of date.
    for other in db.execute(
        "SELECT points.id, time, hearing, stale, stale AND NOT can_wait AS is_unknown "
        "FROM points CROSS JOIN readings ON readings.point = points.id "
        "WHERE machine_key = ? AND points.id != ? AND time BETWEEN ? AND ? "
        "AND (used_neighbours OR is_unknown) AND value_table IS NULL",
        (point["machine_key"], point["id"], points.nearest_from(db, point, time), time + ROUND),
    ).fetchall():
        effect = Effect.ANSWER
        if other["hearing"] and not other["is_unknown"]:
            hearing = Hearing.from_json(json.loads(other["hearing"]))
            with suppress(InputError):
                effect = hearing.effect_of(point["point"], stored.summary, RULES, in_round > 1)
        if effect:
            span = (other["time"], other["time"])
            can_wait, is_answered = effect is Effect.WORDS, other["stale"] in (0, BEHIND)
            points.mark(db, other["id"], *span, can_wait=can_wait, by_others=is_answered)
