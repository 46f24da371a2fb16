"""Workbooks. Each sheet is laid out as a text recording would be."""

import datetime
import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineWorkbook

from faultshot.recordings.limits import MAX_WORKBOOK_BYTES, check_size, check_unpacked_size
from faultshot.recordings.problems import Refusal
from faultshot.recordings.readers.contents import Contents
from faultshot.recordings.readers.facts import find_facts

# A shorter table beside a long one holds notes or settings.
_SHORTEST_SIGNAL = 64


def sheets(path: Path) -> Iterator[tuple[str, Sequence[Sequence[object]]]]:
    """The name and the rows of each sheet. Formulas give their stored values, and are not run."""
    check_size(path.stat().st_size, MAX_WORKBOOK_BYTES)
    check_unpacked_size(path)
    with CalamineWorkbook.from_path(path) as workbook:
        for name in workbook.sheet_names:
            yield name, workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)


def read(path: Path, stack: ExitStack) -> Contents:
    from faultshot.recordings.readers.headings import properties
    from faultshot.recordings.readers.text import read_table

    texts = {
        name: "".join("\t".join(map(_cell, row)) + "\t\n" for row in rows)
        for name, rows in sheets(path)
    }
    long = {name: text for name, text in texts.items() if text.count("\n") >= _SHORTEST_SIGNAL}
    notes = [line for name in texts.keys() - long.keys() for line in texts[name].splitlines()]
    facts = find_facts(properties(notes, "\t") if long else [])
    tables, refusals = {}, []
    for name, text in (long or texts).items():
        try:
            tables[name] = read_table(io.StringIO(text), stack)
        except Refusal as refusal:
            refusals.append(refusal)
    if not tables:
        raise refusals[0]
    tracks = [
        replace(
            track,
            name=f"{name}/{track.name or number}" if len(tables) > 1 else track.name,
            sample_rate=track.sample_rate or facts.sample_rate,
            group=name,
        )
        for name, table in tables.items()
        for number, track in enumerate(table.tracks, 1)
    ]
    speeds = {facts.rpm, *(table.rpm for table in tables.values())} - {None}
    problems = tuple(problem for table in tables.values() for problem in table.problems)
    return Contents(tracks, speeds.pop() if len(speeds) == 1 else None, problems)


def _cell(value: object) -> str:
    if isinstance(value, datetime.date) and not isinstance(value, datetime.datetime):
        return f"{value} 00:00:00"  # Midnight, in a column of times.
    return " ".join(str(value).replace('"', "").split())
