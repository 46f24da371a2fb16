"""The plant's SQLite database: its tables, its format version, and transactions.

It uses SQLite's rollback journal. So the plant is one file whenever nothing writes, and it works in
a read-only folder and on a network share, where a write-ahead log does not.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from faultshot.errors import FaultshotError, InputError, OutputError, UsageError
from faultshot.plant.migrations import MIGRATIONS

FILE_NAME = "plant.db"
FORMAT_VERSION = 1 + len(MIGRATIONS)
_APPLICATION_ID = 0x46534854  # "FSHT"
_WAIT_SECONDS = 120
_CHECKED_BYTES = 50_000_000
"""A database up to this size is checked whole when it is opened, which takes under 0.1 s. In a
larger one, damage shows when its page is read."""

# These are the tables of version 1. `migrations` adds to them.
# Times are microseconds since 1970 in UTC, and `zone` is the offset in seconds that they came with.
# Large values have tables of their own, so that a trend reads only small rows.
_SCHEMA = """
CREATE TABLE plant (
    changes INTEGER NOT NULL,        -- counts the transactions that changed anything
    settings TEXT NOT NULL,          -- a digest of the plant.toml that the points follow
    waveform_bytes INTEGER NOT NULL
);
INSERT INTO plant VALUES (0, '', 0);

CREATE TABLE points (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine TEXT NOT NULL, point TEXT NOT NULL, machine_key TEXT NOT NULL, point_key TEXT NOT NULL,
    setup TEXT NOT NULL DEFAULT '{}', limits TEXT NOT NULL DEFAULT '{}',  -- from plant.toml
    interval REAL, described_type TEXT,                                   -- from plant.toml
    type TEXT, type_key TEXT,
    readings INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,  -- rises with every change to what it is judged from
    stale INTEGER NOT NULL DEFAULT 0,
    severity TEXT, rank REAL NOT NULL DEFAULT 0.3, acknowledged INTEGER NOT NULL DEFAULT 0,
    due INTEGER, words TEXT NOT NULL DEFAULT '', condition TEXT NOT NULL DEFAULT '{}',
    told_severity TEXT, told_time INTEGER,  -- the alarm that users were last told of
    UNIQUE (machine_key, point_key)
);
CREATE INDEX stale_points ON points (id) WHERE stale;
CREATE INDEX twins ON points (type_key, point_key);

CREATE TABLE readings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    point INTEGER NOT NULL REFERENCES points,
    time INTEGER NOT NULL, digest TEXT NOT NULL, zone INTEGER NOT NULL, time_from TEXT NOT NULL,
    opening TEXT NOT NULL, usable INTEGER NOT NULL, type TEXT,
    waveform_bytes INTEGER NOT NULL DEFAULT 0,
    -- The rest follows from judging.
    status TEXT, severity TEXT, running INTEGER, rpm REAL, levels TEXT, baseline_time INTEGER,
    event TEXT, event_severity TEXT, event_text TEXT,
    used_neighbours INTEGER NOT NULL DEFAULT 1, pinned INTEGER NOT NULL DEFAULT 0,
    confirmed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (point, time, digest)
);
CREATE INDEX openings ON readings (point, opening);
CREATE INDEX usable_readings ON readings (point, time, digest) WHERE usable;
CREATE INDEX typed_readings ON readings (point, time, digest) WHERE type IS NOT NULL;
CREATE INDEX alarm_events ON readings (point, time) WHERE event IS NOT NULL;
CREATE INDEX pinned_readings ON readings (point, time) WHERE pinned;
CREATE INDEX spare_waveforms ON readings (time, digest)
    WHERE waveform_bytes AND NOT pinned AND NOT confirmed AND event IS NULL;
CREATE TRIGGER count_waveforms AFTER UPDATE OF waveform_bytes ON readings BEGIN
    UPDATE plant SET waveform_bytes = waveform_bytes + new.waveform_bytes - old.waveform_bytes;
END;

CREATE TABLE measurements (
    reading INTEGER PRIMARY KEY REFERENCES readings ON DELETE CASCADE,
    columns TEXT NOT NULL,  -- what its row, its options and its file said of the machine
    label TEXT,             -- the label that its row gave
    facts TEXT NOT NULL, summary BLOB
);
CREATE TABLE waveforms (
    reading INTEGER PRIMARY KEY REFERENCES readings ON DELETE CASCADE, samples BLOB NOT NULL
);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL, machine_key TEXT NOT NULL, point INTEGER REFERENCES points,
    reading INTEGER UNIQUE REFERENCES readings ON DELETE CASCADE,  -- of a confirmation
    time INTEGER NOT NULL, zone INTEGER NOT NULL, text TEXT NOT NULL, recorded INTEGER NOT NULL
);
CREATE INDEX machine_decisions ON decisions (machine_key, kind, time);
CREATE INDEX point_decisions ON decisions (point, kind, time);
CREATE TABLE outbox (
    address TEXT NOT NULL,  -- a digest, because an address can hold a password
    place INTEGER NOT NULL, -- the address's place in the list, from 1
    point INTEGER NOT NULL REFERENCES points ON DELETE CASCADE,
    severity TEXT NOT NULL, title TEXT NOT NULL, body TEXT NOT NULL,
    tries INTEGER NOT NULL DEFAULT 0, tried REAL NOT NULL DEFAULT 0,
    claimed REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (address, point)
);

-- The tables below can be made again from those above.
CREATE TABLE answers (
    reading INTEGER PRIMARY KEY REFERENCES readings ON DELETE CASCADE,
    basis TEXT NOT NULL, detection BLOB, answer BLOB
);
CREATE TABLE lessons (
    decision INTEGER PRIMARY KEY REFERENCES decisions ON DELETE CASCADE,
    stale INTEGER NOT NULL DEFAULT 1, digest TEXT, problem TEXT, example BLOB
);
CREATE INDEX stale_lessons ON lessons (decision) WHERE stale;
CREATE TABLE checkpoints (
    point INTEGER NOT NULL REFERENCES points ON DELETE CASCADE,
    time INTEGER NOT NULL, digest TEXT NOT NULL, count INTEGER NOT NULL, lasting INTEGER NOT NULL,
    version INTEGER NOT NULL, condition BLOB NOT NULL, state BLOB NOT NULL,
    UNIQUE (point, time, digest)
);
CREATE INDEX passing_checkpoints ON checkpoints (point, count) WHERE NOT lasting;
CREATE TABLE files (
    signature TEXT PRIMARY KEY, content TEXT NOT NULL,
    reading INTEGER NOT NULL REFERENCES readings ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX file_contents ON files (content);
CREATE INDEX file_readings ON files (reading);
"""


class NotFound(UsageError, LookupError):
    """The plant has no such machine, point, reading or decision."""


class DamagedPlant(InputError):
    """The plant's database cannot be read."""


@dataclass(frozen=True)
class Database:
    """A path. Every use has its own connection, so any thread or process may hold one of these."""

    path: Path
    wait_seconds: float | None = None
    """How long to wait while another program holds the file, if less than usual."""

    def prepare(self) -> None:
        """Make the tables if the file is new. Otherwise check it, and upgrade an older format."""
        with self._connected("rwc") as db:
            if not db.execute("PRAGMA page_count").fetchone()[0]:
                db.execute("PRAGMA auto_vacuum = INCREMENTAL")
            if _is_blank(db):
                db.execute("BEGIN IMMEDIATE")
                if _is_blank(db):  # Another process may have been first.
                    for statement in _statements():
                        db.execute(statement)
                    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    db.execute("PRAGMA user_version = 1")
                    _upgrade(db)
                db.execute("COMMIT")
            self._check_version(db)
            small = self.path.stat().st_size <= _CHECKED_BYTES
            if small and db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise self._damaged()
            if _version(db) < FORMAT_VERSION:
                db.execute("BEGIN IMMEDIATE")
                _upgrade(db)
                db.execute("COMMIT")

    @contextmanager
    def unlocked(self) -> Iterator[sqlite3.Connection]:
        """For long work that only reads. Others may write between any two of its queries."""
        with self._connected("rw") as db:
            self._check_version(db)
            yield db

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Queries that all see the plant at one moment."""
        with self.unlocked() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Changes that are stored together, or not at all."""
        with self.unlocked() as db:
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("BEGIN IMMEDIATE")
            yield db
            if db.total_changes:
                db.execute("UPDATE plant SET changes = changes + 1")
            db.execute("COMMIT")

    @contextmanager
    def _connected(self, mode: str) -> Iterator[sqlite3.Connection]:
        # The path of a Windows share starts with two slashes, which SQLite takes after "file://".
        uri = self.path.as_uri()
        uri = uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)
        wait = self.wait_seconds or _WAIT_SECONDS
        try:
            with closing(
                sqlite3.connect(f"{uri}?mode={mode}", timeout=wait, isolation_level=None, uri=True)
            ) as db:
                db.row_factory = sqlite3.Row
                yield db
        except (zlib.error, json.JSONDecodeError) as error:
            raise self._damaged() from error
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def _check_version(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise DamagedPlant(
                f"{self.path} is not the database of a plant, and was not changed. "
                "Choose another folder for the plant."
            )
        version = _version(db)
        if version > FORMAT_VERSION:
            raise DamagedPlant(
                f"{self.path} has format version {version}, from a newer faultshot, and was not "
                f"changed. This one reads version {FORMAT_VERSION}. Upgrade faultshot."
            )

    def _explained(self, error: sqlite3.DatabaseError) -> FaultshotError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            way = "Another program holds it. Close that, and try again"
        elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            way = "The disk may be full. Free some space, and try again"
        elif code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
            way = "Check that it is there, and that you may write in its folder"
        else:
            return self._damaged()
        return OutputError(f"{self.path} could not be used: {error}. Nothing in it is lost. {way}.")

    def _damaged(self) -> DamagedPlant:
        return DamagedPlant(
            f"{self.path} is damaged, and was left as it is. Put back a copy from a backup. "
            "Or move it away, and add the readings again."
        )


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _upgrade(db: sqlite3.Connection) -> None:
    """The version is read under the lock, because another process may have been first."""
    for migrate in MIGRATIONS[_version(db) - 1 :]:
        migrate(db)
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _is_blank(db: sqlite3.Connection) -> bool:
    return not db.execute("PRAGMA schema_version").fetchone()[0] or not any(
        db.execute(query).fetchone()[0]
        for query in ("SELECT count(*) FROM sqlite_master", "PRAGMA user_version")
    )


def _statements() -> Iterator[str]:
    """`executescript` would commit, and so let another process see half of the tables."""
    statement = ""
    for line in _SCHEMA.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
