"""Bringing a plant up to date after any change, whichever process made it."""

import math
import time
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection, Row

from faultshot.parallel import Workers
from faultshot.plant import machines, notify, points, waveforms
from faultshot.plant.background import Background
from faultshot.plant.checkpoints import BACKLOG
from faultshot.plant.condition import BEHIND
from faultshot.plant.database import Database
from faultshot.plant.records import Pending
from faultshot.plant.replay import CHECKPOINT_EVERY, judge_alone, judge_points
from faultshot.plant.settings import FILE_NAME, Settings, read_settings
from faultshot.plant.taught_examples import make_examples
from faultshot.progress import Progress, silent

_JUDGED_AT_ONCE = 64
"""A worker gets points with about this many readings in all, or one point."""
_SHORT = CHECKPOINT_EVERY + 8
"""Readings of one point that are judged again while the sender of a new one waits."""
_WHILE_WAITING = 100
"""Readings in all that are judged again while the maker of any other change waits."""
_CATCH_UP = 48
"""With no background, a machine's points share this many readings before they are left behind.
Those that are behind then share as many again."""
_TRIES = 3
"""Other readings of the machine may arrive while one is judged. It then has to be judged again."""
_FEW_REWORDED = 3
"""Points. Where a new reading changes only the words of more, they wait for the round's end."""
_BEAT_SECONDS = 3
"""A process that judges a long history stores a part of it at least this often."""

Choice = Callable[[list[Row]], list[Row]]
"""Which of the marked points to judge. Each has its `backlog` of readings."""


def settings_path(database: Database) -> Path:
    return database.path.with_name(FILE_NAME)


def followed_settings(database: Database) -> Settings:
    """What plant.toml says, once the database follows it."""
    settings = read_settings(settings_path(database))
    with database.reading() as db:
        followed = db.execute("SELECT settings FROM plant").fetchone()[0]
    if followed != settings.digest:
        with database.writing() as db:
            # It is read again under the lock, so that an older text never replaces a newer.
            settings = read_settings(settings_path(database))
            points.follow(db, settings)
    return settings


def pending(db: Connection) -> Pending:
    count, readings = db.execute(
        f"SELECT count(*), total(max({BACKLOG}, 0)) FROM points WHERE stale"
    ).fetchone()
    return Pending(count, int(readings))


@dataclass(frozen=True)
class Refresher:
    """Judges the points that are marked. With a `background`, it leaves long work to that."""

    database: Database
    background: Background | None = None
    jobs: int | None = None
    progress: Progress = silent

    def after_change(self) -> None:
        """Judge everything, or with a background the little that is quickly done."""
        if self.background:
            self._judge(_quickest, tries=1)
        else:
            self._judge(lambda stale: stale)

    def for_looking(self) -> None:
        """The same, but long work that another process is doing is left to that."""
        if self.background:
            self.after_change()
        else:
            self._judge(self._not_in_hand)

    def after_readings(self, counts: Mapping[str, int], spare: int = 0) -> None:
        """Give new readings their answers. `counts` has how many there are, by machine's key.

        With no background, points that are behind catch up a little, and by `spare` readings more.
        """
        if not self.background:
            self._without_long_work(counts, spare)
            return

        def choose(stale: list[Row]) -> list[Row]:
            return [p for p in _needed(stale) if p["backlog"] <= _SHORT + counts[p["machine_key"]]]

        addresses = self._judge(choose, tries=_TRIES, among=counts)
        for point in self._stale(counts):
            if not point["can_wait"]:
                judge_alone((self.database, addresses), point["id"])

    def _without_long_work(self, machine_keys: Container[str], spare: int) -> None:
        def changed(stale: list[Row]) -> list[Row]:
            needed = [p for p in (stale if spare else _needed(stale)) if p["stale"] != BEHIND]
            others = [point for point in needed if point["machine_key"] not in machine_keys]
            theirs = [point for point in needed if point["machine_key"] in machine_keys]
            return [*theirs, *self._not_in_hand(others)]

        def behind(stale: list[Row]) -> list[Row]:
            most = (_CATCH_UP + spare) // CHECKPOINT_EVERY
            return [point for point in stale if point["stale"] == BEHIND][:most]

        self._judge(changed, most=lambda each: _CATCH_UP * len({p["machine_key"] for p in each}))
        if behind(self._stale(None)):
            self._judge(behind, most=lambda _: _CATCH_UP + spare, tries=1)

    def _judge(
        self,
        choose: Choice,
        *,
        tries: int | None = None,
        among: Collection[str] | None = None,
        most: Callable[[list[Row]], float] = lambda _: math.inf,
    ) -> Sequence[str]:
        """Then keep the waveforms to their budget. Returns the digests of the notify addresses.

        `most` gives the readings that the chosen points share. Past that they are left behind.
        """
        settings, database = followed_settings(self.database), self.database
        shared = (database, notify.digests(settings.notify))
        with database.reading() as db:  # After an upgrade, no machine has a condition yet.
            query = "SELECT key FROM machines WHERE stale AND condition = '{}'"
            unlisted = {key for (key,) in db.execute(query)}.difference(among or ())
        machines.settle_all(*shared, unlisted)
        make_examples(database)
        while tries != 0 and (chosen := choose(self._stale(among))):
            groups, allowance = list(_groups(chosen)), most(chosen) / len(chosen)
            done = Workers(self.jobs).map(judge_points, (*shared, allowance), groups)
            for _ in self.progress(done, total=len(groups), description="Judging"):
                pass
            make_examples(database)
            tries = tries and tries - 1
        machines.settle_all(*shared, among)
        waveforms.prune(database, settings.waveform_bytes)
        if self.background:
            with database.reading() as db:
                tables = ("points", "machines")
                if any(db.execute(f"SELECT 1 FROM {t} WHERE stale").fetchone() for t in tables):
                    self.background.wake()
        return shared[1]

    def _stale(self, machine_keys: Collection[str] | None) -> list[Row]:
        """Those with a new reading come first, and then those that are soonest done."""
        query = (
            f"SELECT id, machine_key, stale, can_wait, {BACKLOG} AS backlog, "
            "(SELECT status IS NULL FROM readings WHERE point = points.id ORDER BY time DESC "
            "LIMIT 1) IS 1 AS has_new FROM points WHERE stale"
        )
        with self.database.reading() as db:
            if machine_keys is None:
                rows = db.execute(query).fetchall()
            else:
                query += " AND machine_key = ?"
                rows = [row for key in machine_keys for row in db.execute(query, [key])]
        return sorted(rows, key=lambda row: (not row["has_new"], row["backlog"], row["id"]))

    def _not_in_hand(self, stale: list[Row]) -> list[Row]:
        quick = _quickest(stale)
        return quick if len(quick) < len(stale) and self._is_in_hand() else stale

    def _is_in_hand(self) -> bool:
        """Whether another process is seen to work. One that was killed has left its last beat."""

        def last_beat() -> float:
            with self.database.reading() as db:
                return float(db.execute("SELECT judged_at FROM plant").fetchone()[0])

        beat = last_beat()
        while abs(time.time() - beat) < _BEAT_SECONDS:
            time.sleep(0.05)
            if last_beat() != beat:
                return True
        return False


def _needed(stale: list[Row]) -> list[Row]:
    if sum(point["can_wait"] for point in stale) > _FEW_REWORDED:
        return [point for point in stale if not point["can_wait"]]
    return stale


def _quickest(stale: list[Row]) -> list[Row]:
    chosen, load = [], 0
    for point in sorted(stale, key=lambda point: point["backlog"]):
        if (load := load + max(point["backlog"], 1)) <= _WHILE_WAITING:
            chosen.append(point)
    return chosen


def _groups(stale: list[Row]) -> Iterator[list[int]]:
    group, load = [], 0
    for point in stale:
        group.append(point["id"])
        load += max(point["backlog"], 1)
        if load >= _JUDGED_AT_ONCE or point is stale[-1]:
            yield group
            group, load = [], 0
