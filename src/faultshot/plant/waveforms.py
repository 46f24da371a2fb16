"""Keeping the waveforms within the plant's disk budget."""

from sqlite3 import Connection

from faultshot.plant.database import Database
from faultshot.plant.stored import Stored

_AT_ONCE = 200
"""Waveforms that one transaction drops, so that others need not wait long."""


def prune(database: Database, budget: int) -> None:
    """Drop the oldest waveforms until the rest fit in `budget` bytes.

    Those of baselines, of changes to an alarm and of confirmed readings stay, whatever they take.
    So do those of a point that is still to be judged.
    """
    while True:
        with database.reading() as db:
            if not _spare(db, budget):
                return
        with database.writing() as db:
            for reading in _spare(db, budget):
                drop(db, reading)
            # Some free pages stay for the next readings. Beyond that, the file shrinks.
            free, size = (
                db.execute(f"PRAGMA {n}").fetchone()[0] for n in ("freelist_count", "page_size")
            )
            for _ in range(free - budget // 10 // size):
                db.execute("PRAGMA incremental_vacuum(1)")


def drop(db: Connection, reading: int) -> None:
    db.execute("DELETE FROM waveforms WHERE reading = ?", [reading])
    db.execute("UPDATE readings SET waveform_bytes = 0 WHERE id = ?", [reading])


def bring_back(db: Connection, reading: int) -> None:
    """Keep a dropped waveform again, if its file is still there."""
    if samples := Stored(db, reading).waveform_from_file():
        db.execute("INSERT OR REPLACE INTO waveforms VALUES (?, ?)", (reading, samples))
        db.execute("UPDATE readings SET waveform_bytes = ? WHERE id = ?", (len(samples), reading))


def _spare(db: Connection, budget: int) -> list[int]:
    excess = db.execute("SELECT waveform_bytes FROM plant").fetchone()[0] - budget
    if excess <= 0:
        return []
    rows = db.execute(
        "SELECT id, waveform_bytes FROM readings INDEXED BY spare_waveforms "
        "WHERE waveform_bytes AND NOT pinned AND NOT confirmed AND event IS NULL "
        "AND point NOT IN (SELECT id FROM points WHERE stale) ORDER BY time, digest LIMIT ?",
        [_AT_ONCE],
    ).fetchall()
    chosen = []
    for reading, size in rows:
        if excess > 0:
            chosen.append(reading)
            excess -= size
    return chosen
