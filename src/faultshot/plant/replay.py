"""Feeding a point's readings to the judging in time order, from its last checkpoint on.

Judging is slow, so it holds no lock. Its results are stored only if nothing that they rest on has
changed meanwhile. Otherwise the point is still marked, and is judged again.

A late reading that a baseline takes changes every later state. A caller that cannot wait for all of
them leaves the point `BEHIND`. Its new readings are then judged from its last known state, so their
alarms are not held up, and are judged again when the rest reaches them.
"""

import json
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from sqlite3 import Connection, Row
from typing import Any

from faultshot.analysis.indicators import measure_indicators
from faultshot.analysis.measurement import Measurement
from faultshot.analysis.summary import Summary
from faultshot.analysis.values import Values
from faultshot.diagnosis.answer import Diagnosis
from faultshot.diagnosis.other_kinds import with_measured
from faultshot.diagnosis.rules import unusable
from faultshot.errors import InputError
from faultshot.findings import is_worse
from faultshot.grading import Limits
from faultshot.parallel import one_blas_thread
from faultshot.plant import checkpoints, condition, machines, points, rounds
from faultshot.plant.background import give_way
from faultshot.plant.checkpoints import FIRST, LAST, Checkpoint, Place
from faultshot.plant.database import Database, NotFound
from faultshot.plant.encoding import pack, to_text, unpack
from faultshot.plant.judging import (
    Notice,
    PointState,
    Reading,
    Rules,
    Step,
    TaughtExample,
    judge,
)
from faultshot.plant.replay_values import QuietValues
from faultshot.plant.stored import Stored
from faultshot.plant.taught_examples import examples_for
from faultshot.plant.times import DAWN, DAY, DUSK, SECOND, now

CHECKPOINT_EVERY = 32
"""Readings. A late reading is judged from at most this many before it."""
_PASSING = 2
"""The states after the last readings are kept too. So the next reading is judged alone, and a
neighbour's reading of the same round brings only one more with it."""
_AT_ONCE = 4 * CHECKPOINT_EVERY
"""Readings that are stored in one transaction."""
_MOST_ALONE = 128
"""Only the plant's last readings are judged alone. Any others wait for their point."""
_VALUES_AS_ONE = 32
"""This many quiet readings of overall values take as long as any other one."""
_NEIGHBOURS_AS_ONE = 4
"""So do this many neighbours that a reading is held against."""
_VALUES_CHECKPOINT = 16 * CHECKPOINT_EVERY


@dataclass
class _Replay:
    """A stretch of one point's history, judged but not yet stored."""

    db: Connection
    point: Row
    state: PointState = field(default_factory=PointState)
    held: dict[str, Any] = field(default_factory=dict)
    """The point's condition, as `condition.after` gives it."""
    place: Place = FIRST
    count: int = 0
    finished: bool = False
    neighbours: int = 0
    results: list[dict[str, Any]] = field(default_factory=list)
    quiet: QuietValues = field(init=False)
    start: Place = FIRST
    kept: list[Checkpoint] = field(default_factory=list)
    met: Checkpoint | None = None
    """One of an earlier judging whose state this has reached. All after it still holds."""
    is_worse: bool = False
    """Whether its condition is worse than the earlier judging's, where they were last compared."""
    pins: list[tuple[int, int, set[int]]] = field(default_factory=list)
    """For each span between repairs that has ended: its start, its stop, and the times of the
    readings whose waveforms must stay. Those are its baseline's, and its last alarm's latest."""

    def run(self, allowance: float) -> "_Replay":
        """Judge one stretch. With no `allowance` of readings left, only what has changed itself."""
        db, number, only_changed = self.db, self.point["id"], allowance <= 0
        if start := checkpoints.start_of(db, number, only_changed=only_changed):
            self.state, self.held = PointState.from_bytes(start.state), unpack(start.condition)
            self.start = self.place = (start.time, start.digest)
            self.count = start.readings
        most = _AT_ONCE if only_changed else min(allowance, _AT_ONCE)
        rows, stop = self._next_rows(most)
        self.quiet = QuietValues(db, self.point, rows, self._rules)
        old, index, is_over = self._old_checkpoints(rows), -1, False
        while index + 1 < len(rows) and not is_over:
            give_way()
            ahead = min((one for one in old if one > index), default=stop - 1)
            count, lasting = self._judge_from(rows, index + 1, ahead + 1)
            index += count
            self.place = (rows[index]["time"], rows[index]["digest"])
            is_near_end = index >= len(rows) - _PASSING and stop == len(rows)
            is_enough = index + 1 == stop or self.effort >= most or (only_changed and index in old)
            is_over = is_enough and not is_near_end
            if lasting or is_over or is_near_end or index in old:
                self._keep(old.get(index), lasting=lasting or is_over, passing=is_near_end)
                is_over = is_over or bool(self.met)
        self.finished = not is_over
        if self.finished:
            self._decisions_until(DUSK)
            self._end_baseline(DUSK)
        return self

    def _keep(self, old: Checkpoint | None, *, lasting: bool, passing: bool) -> None:
        """Compare the state with the `old` one of this place, and keep it if it is needed."""
        new = Checkpoint(*self.place, self.count, lasting, pack(self.held), self.state.to_bytes())
        if old:
            before = unpack(old.condition).get("severity")
            self.is_worse = is_worse(self.held.get("severity") or "ok", before or "ok")
            if (new.state, new.condition) == (old.state, old.condition):
                self.met, new = old, new._replace(lasting=True)
        if new.lasting or passing:
            self.kept.append(new)

    def _old_checkpoints(self, rows: Sequence[Row]) -> dict[int, Checkpoint]:
        """By the index of their readings. Near the end, skipping ahead would save nothing."""
        if len(rows) <= _PASSING:
            return {}
        indices = {(row["time"], row["digest"]): index for index, row in enumerate(rows)}
        stop = (rows[-_PASSING]["time"], rows[-_PASSING]["digest"])
        found = checkpoints.lasting_between(self.db, self.point["id"], self.start, stop)
        return {
            indices[place]: one for one in found if (place := (one.time, one.digest)) in indices
        }

    def _next_rows(self, most: float) -> tuple[list[Row], int]:
        """The readings that may be judged with this effort and a few more, and where to stop."""
        cursor = self.db.execute(
            "SELECT readings.id, readings.time, digest, readings.zone, text AS label, value_table, "
            "numbers FROM readings LEFT JOIN decisions ON decisions.reading = readings.id "
            "WHERE readings.point = ? AND (readings.time, digest) > (?, ?) "
            "ORDER BY readings.time, digest",
            (self.point["id"], *self.place),
        )
        rows, effort = [], 0.0
        with closing(cursor):
            while effort < most and (row := cursor.fetchone()):
                rows.append(row)
                effort += 1 / _VALUES_AS_ONE if row["value_table"] else 1
            beyond = cursor.fetchmany(_PASSING)
        return rows + beyond, len(rows) + (len(beyond) if len(beyond) < _PASSING else 0)

    def _judge_from(self, rows: Sequence[Row], start: int, end: int) -> tuple[int, bool]:
        """Judge one reading, or a stretch of quiet ones that holds no decision or checkpoint.

        Returns how many, and whether the state after them is to last.
        """
        time = rows[start]["time"]
        self._decisions_until(time)
        decided = min((one["time"] for one in self._decisions if one["time"] > time), default=DUSK)
        stop = min(
            bisect_left(rows, decided, start, key=lambda row: row["time"]),
            start + _VALUES_CHECKPOINT - self.count % _VALUES_CHECKPOINT,
            max(len(rows) - _PASSING + 1, start + 1),
            end,
        )
        count = 0
        with suppress(InputError):  # A description that clashes is reported for each reading.
            count, self.state, self.held = self.quiet.judge(self.state, self.held, start, stop)
        if not count:
            self._judge(rows[start], self.quiet.values_at(start))
        self.count += count or 1
        return count or 1, self.count % (_VALUES_CHECKPOINT if count else CHECKPOINT_EVERY) == 0

    @property
    def effort(self) -> float:
        """As a number of waveforms."""
        quiet = len(self.quiet.results) / _VALUES_AS_ONE
        return len(self.results) + quiet + self.neighbours / _NEIGHBOURS_AS_ONE

    def save(self, db: Connection) -> None:
        number = self.point["id"]
        query = "SELECT saved_revision, revision, marked_from FROM points WHERE id = ?"
        marks = db.execute(query, [number]).fetchone()
        if not marks or marks["saved_revision"] > self.point["revision"]:  # Another was first.
            return
        db.execute(
            "UPDATE points SET revision = revision + 1, saved_revision = revision + 1, "
            "marked_from = NULL WHERE id = ?",
            [number],
        )
        # Readings that arrive after this stretch do not undo it, or it might never be stored.
        is_marked = marks["revision"] != self.point["revision"]
        if is_marked and (marks["marked_from"] or DAWN) <= self.place[0]:
            return
        is_done = self.finished and not is_marked
        db.executemany(
            "UPDATE readings SET status = :status, severity = :severity, running = :running, "
            "rpm = :rpm, levels = :levels, baseline_time = :baseline_time, event = :event, "
            "event_severity = :event_severity, event_text = :event_text, "
            "steady = :steady, has_signs = :has_signs, used_neighbours = :used_neighbours, "
            "hearing = :hearing, limits_of = NULL WHERE id = :id",
            self.results,
        )
        query = "INSERT OR REPLACE INTO answers VALUES (:id, :basis, :detection, :answer)"
        db.executemany(query, self.results)
        self.quiet.save(db)
        span = (self.start, LAST if is_done else self.place)
        checkpoints.save(db, number, span, self.kept, self.met)
        checkpoints.drop_passing(db, number, self.count - _PASSING)
        for start, stop, times in self.pins:
            query = (
                "SELECT time FROM readings INDEXED BY pinned_readings "
                "WHERE point = ? AND pinned AND time >= ? AND time < ?"
            )
            before = {time for (time,) in db.execute(query, (number, start, stop))}
            db.executemany(
                "UPDATE readings SET pinned = ? WHERE point = ? AND time = ?",
                [(time in times, number, time) for time in before ^ times],
            )
        if is_done and checkpoints.holds_until(db, number) == DUSK:
            condition.save(db, self.point, self.held, self.state.alarm)
        elif is_done:
            condition.save_behind(db, points.get(db, number), self.held, self.state.alarm)
            db.execute("UPDATE plant SET judged_at = 0")  # No one needs to wait for this process.
        elif self.is_worse:
            condition.show_if_worse(db, points.get(db, number), self.held)

    @cached_property
    def _decisions(self) -> list[Row]:
        return self.db.execute(
            "SELECT kind, time, zone, details FROM decisions WHERE machine_key = ? "
            "AND coalesce(point, ?2) = ?2 AND kind IN ('acknowledgement', 'repair') "
            "ORDER BY time, kind",
            (self.point["machine_key"], self.point["id"]),
        ).fetchall()

    @cached_property
    def _examples(self) -> list[TaughtExample]:
        return examples_for(self.db, self.point)

    @cached_property
    def _rules(self) -> Rules:
        return Rules(Limits.parse(json.loads(self.point["limits"])))

    def _decisions_until(self, time: int) -> None:
        for decision in self._decisions:
            if not self.place[0] < decision["time"] <= time:
                continue
            if decision["kind"] == "repair":
                self._end_baseline(decision["time"])
                self.state, self.held = self.state.after_repair(), condition.after_repair(decision)
            elif decision["details"]:
                shown = Notice(*json.loads(decision["details"]))
                self.state = self.state.after_acknowledgement(shown)

    def _end_baseline(self, stop: int) -> None:
        repairs = [one["time"] for one in self._decisions if one["kind"] == "repair"]
        start = max((time for time in repairs if time < stop), default=DAWN)
        times = {round(time * SECOND) for time in self.state.baseline_times}
        if self.state.alarm and self.held.get("time"):
            times.add(self.held["time"][0])
        self.pins.append((start, stop, times))

    def _judge(self, row: Row, values: Values | None = None) -> Diagnosis:
        stored, time = Stored(self.db, row["id"], values), row["time"] / SECOND
        facts = stored.facts
        result = {"id": row["id"], "basis": "", "detection": None, "used_neighbours": False}

        def neighbours() -> Mapping[str, Summary]:
            found = rounds.neighbours(self.db, self.point, row["time"])
            result["used_neighbours"] = True
            self.neighbours += len(found)
            return found

        def earlier(time: float) -> Measurement | None:
            found = self.db.execute(
                "SELECT id FROM readings WHERE point = ? AND time = ? AND usable "
                "AND value_table IS NULL ORDER BY digest",
                (self.point["id"], round(time * SECOND)),
            ).fetchone()
            return Stored(self.db, found[0]).measurement() if found else None

        try:
            summary = stored.summary if stored.is_measured else None
            reading = Reading(
                facts.file,
                time,
                summary,
                stored.detection,
                row["label"],
                stored.measurement,
                earlier,
                running=stored.setup.running,
                values=stored.values,
                kind=facts.kind,
                load=stored.setup.load,
                flat_channels=tuple(facts.flat_channels),
                has_time_of_day=(row["time"] + row["zone"] * SECOND) % DAY != 0,
                point=self.point["point"],
            )
            examples = [example for example in self._examples if example.time <= time]
            step = judge(
                self.state, reading, rules=self._rules, neighbours=neighbours, examples=examples
            )
        except NotFound:
            raise
        except (ValueError, ArithmeticError, LookupError) as error:
            # One odd reading must not keep its point, and so `status`, from ever being judged.
            known = isinstance(error, InputError)
            reason = str(error) if known else f"Judging it failed with {error!r}."
            step = Step(unusable(facts.file, reason), self.state, None)
            answer: Diagnosis = step.answer
        else:
            result |= {"basis": stored.basis, "detection": stored.detection_bytes}
            answer = step.answer
            if summary and not facts.reason:
                answer = replace(
                    answer,
                    rpm=summary.speed.rpm if summary.speed else None,
                    problems=(*facts.problems, *stored.setup.doubts),
                    indicators=measure_indicators(summary),
                )
            elif facts.kind == "values" and stored.values:
                answer = with_measured(answer, stored.values)
        self.state, self.held = step.state, condition.after(self.held, step, row)
        whole = {"start": facts.focus[0], "stop": facts.focus[1]}
        timeline = facts.timeline or [whole | {"status": answer.status, "verdict": answer.verdict}]
        span = {"focus": facts.focus, "timeline": timeline}
        alarm = step.state.alarm if step.event else None
        self.results.append(
            result
            | {
                name: getattr(answer, name)
                for name in ("status", "severity", "running", "rpm", "steady")
            }
            | {
                "answer": pack(answer.to_json() | (span if facts.samples else {})),
                "levels": to_text([condition.level_row(level) for level in step.levels]),
                "baseline_time": step.baseline_time and round(step.baseline_time * SECOND),
                "event": step.event,
                "event_severity": alarm and alarm.severity,
                "event_text": step.condition.findings[0].text if alarm and step.condition else None,
                "has_signs": step.has_signs,
                "hearing": step.hearing and to_text(step.hearing.to_json()),
            }
        )
        return answer

    def alone(self, row: Row) -> Diagnosis:
        """The answer for a reading as if it were the first. `held` is then its condition."""
        self.state, self.held = PointState(), {}
        return self._judge(row)


def judge_points(shared: tuple[Database, Sequence[str], float], numbers: Sequence[int]) -> None:
    """Bring these points up to date, or leave each behind after an allowance of readings.

    `shared` holds the digests of the notify addresses, and that allowance.
    """
    database, addresses, allowance = shared
    waiting: list[_Replay] = []

    def save() -> None:
        with database.writing() as db:
            if sum(one.effort for one in waiting) >= _AT_ONCE / 2:
                db.execute("UPDATE plant SET judged_at = ?", [now() / SECOND])
            for one in waiting:
                one.save(db)
            for key in dict.fromkeys(one.point["machine_key"] for one in waiting):
                machines.settle(db, key, addresses)
        waiting.clear()

    with database.unlocked() as reader, one_blas_thread():
        for number in numbers:
            query, left = "SELECT * FROM points WHERE id = ? AND stale", allowance
            while point := reader.execute(query, [number]).fetchone():
                try:
                    waiting.append(replay := _Replay(reader, point).run(left))
                except NotFound:  # A reading was removed meanwhile.
                    continue
                left -= replay.effort
                if not replay.finished or sum(one.effort for one in waiting) >= _AT_ONCE:
                    save()
                if replay.finished:
                    break
        if waiting:
            save()


def judge_alone(shared: tuple[Database, Sequence[str]], number: int) -> None:
    """Answer a point's latest new readings while its past is still to be judged.

    Such an answer clears nothing, and keeps the point's findings. It can make the point's condition
    worse. Its alarm and its news wait for the past, which may show that it is nothing new.
    """
    database, addresses = shared
    with database.unlocked() as db, one_blas_thread(), suppress(NotFound):
        rows = db.execute(
            "SELECT id, time, zone, NULL AS label FROM readings "
            "LEFT JOIN answers ON answers.reading = id WHERE +point = ? AND status IS NULL "
            "AND answer IS NULL AND id > (SELECT max(id) FROM readings) - ? ORDER BY time",
            (number, _MOST_ALONE),
        ).fetchall()
        replay = _Replay(db, points.get(db, number))
        each = [(row["id"], replay.alone(row), replay.held) for row in rows]
        if not each:
            return
        with database.writing() as db:
            for reading, answer, held in each:
                query = "SELECT 1 FROM readings WHERE id = ? AND status IS NULL"
                if db.execute(query, [reading]).fetchone():
                    meanwhile = condition.meanwhile(db, points.get(db, number), answer, held)
                    db.execute(
                        "INSERT INTO answers VALUES (?1, '', NULL, ?2) "
                        "ON CONFLICT (reading) DO UPDATE SET answer = ?2",
                        (reading, pack(meanwhile.to_json())),
                    )
            machines.settle(db, replay.point["machine_key"], addresses)
