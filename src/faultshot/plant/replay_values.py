"""The quiet overall values among the readings that a replay judges, and what is stored of them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from sqlite3 import Connection, Row
from typing import Any, NamedTuple

from faultshot.analysis.values import ValueRows, Values
from faultshot.plant import condition
from faultshot.plant.encoding import to_text
from faultshot.plant.judging import Level, PointState, Rules, Step
from faultshot.plant.judging.quiet import pass_quiet
from faultshot.plant.stored_values import ValueTable, quiet_answer, value_rows
from faultshot.plant.times import SECOND

_WITH_LEVELS = 30
"""The latest readings get levels of their own, so that a sparkline reads nothing else."""


class _Run(NamedTuple):
    """Readings of values that follow each other, and that were given with the same options."""

    start: int
    rows: ValueRows
    times: list[float]


@dataclass
class QuietValues:
    """Judges those of `readings` that need no more than a look at their limits."""

    db: Connection
    point: Row
    readings: Sequence[Row]
    rules: Rules
    results: list[tuple[Any, ...]] = field(default_factory=list)
    _runs: list[_Run] | None = None

    def judge(
        self, state: PointState, held: dict[str, Any], start: int, stop: int
    ) -> tuple[int, PointState, dict[str, Any]]:
        """How many are quiet from `start` on, and the state and the condition after them."""
        run = self._run_at(start)
        if not run:
            return 0, state, held
        first, last = start - run.start, min(stop - run.start, len(run.rows))
        state, each = pass_quiet(state, run.rows, run.times, first, last, self.rules)
        rpms = run.rows.operation[first : first + len(each), 0].tolist()
        anchors: dict[int, int] = {}
        for index, (levels, rpm) in enumerate(zip(each, rpms, strict=True), start):
            number, text, anchor = self.readings[index]["id"], None, None
            if levels and index >= len(self.readings) - _WITH_LEVELS:
                text = _text(levels, run.rows[index - run.start].sizes)
            elif levels and (anchor := anchors.setdefault(id(levels), number)) == number:
                text, anchor = _text(levels, [level.value for level in levels]), None
            runs = levels is not None
            status = "uncertain" if runs else "unknown"
            self.results.append((status, runs, rpm, text, anchor, number))
        running = [index for index, levels in enumerate(each) if levels][-1:]
        for index in running or range(len(each))[-1:]:
            values = run.rows[first + index]
            answer = quiet_answer("", values, self.rules.limits, running=bool(running))
            step = Step(answer, state, answer if running else None)
            held = condition.after(held, step, self.readings[start + index])
        return len(each), state, held

    def values_at(self, index: int) -> Values | None:
        """Those of a reading that `judge` was offered, so that they are not loaded again."""
        run = self._run_at(index) if self._runs else None
        return run.rows[index - run.start] if run else None

    def save(self, db: Connection) -> None:
        db.executemany(
            "UPDATE readings SET status = ?1, severity = NULL, running = ?2, steady = ?2, "
            "rpm = ?3, levels = ?4, limits_of = ?5, event = NULL, event_severity = NULL, "
            "event_text = NULL, has_signs = 0 WHERE id = ?6",
            self.results,
        )
        db.executemany("DELETE FROM answers WHERE reading = ?", [r[-1:] for r in self.results])

    def _run_at(self, index: int) -> _Run | None:
        if not self.readings[index]["value_table"] or self.readings[index]["label"]:
            return None
        if self._runs is None:
            self._runs = self._all_runs()
        run = self._runs[bisect_right(self._runs, index, key=lambda run: run.start) - 1]
        return run if index < run.start + len(run.rows) else None

    def _all_runs(self) -> list[_Run]:
        numbers = {row["value_table"] for row in self.readings} - {None}
        tables = {number: ValueTable.load(self.db, number) for number in numbers}

        def options_of(row: Row) -> str | None:
            is_plain = row["value_table"] and not row["label"]
            return tables[row["value_table"]].columns if is_plain else None

        runs, start = [], 0
        for columns, group in groupby(self.readings, options_of):
            readings = list(group)
            if columns:
                rows = value_rows(self.db, self.point, readings, tables)
                runs.append(_Run(start, rows, [row["time"] / SECOND for row in readings]))
            start += len(readings)
        return runs


def _text(levels: Sequence[Level], sizes: Sequence[float]) -> str:
    rows = (condition.level_row(level) for level in levels)
    return to_text([[*row[:2], size, *row[3:]] for row, size in zip(rows, sizes, strict=True)])
