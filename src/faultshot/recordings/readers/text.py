"""Delimited text, parsed a few megabytes at a time."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, Any, AnyStr, TextIO

import numpy as np
import pyarrow.compute as pc

from faultshot.arrays import BoolArray
from faultshot.recordings.keys import PLACE_KEYS
from faultshot.recordings.kinds import holds_values
from faultshot.recordings.limits import MAX_READINGS, MAX_REPORT_BYTES, MAX_STREAMED_BYTES
from faultshot.recordings.names import SECONDS_IN, TIME_WORDS, unit_key, words
from faultshot.recordings.problems import Problem, Refusal
from faultshot.recordings.readers import FORMAT_NAMES
from faultshot.recordings.readers.cells import TOTAL, split
from faultshot.recordings.readers.contents import Contents, Track, cut_short
from faultshot.recordings.readers.encoding import open_text
from faultshot.recordings.readers.facts import find_facts
from faultshot.recordings.readers.folding import unfolded
from faultshot.recordings.readers.headings import sections
from faultshot.recordings.readers.layout import Field, Layout, find_layout, time_in
from faultshot.recordings.readers.records import is_long_row, read_long_rows
from faultshot.recordings.readers.rows import Numbers, Rows, as_text, parse_chunks
from faultshot.recordings.readers.serial import SerialLog, find_serial_log
from faultshot.recordings.readers.spool import Spool
from faultshot.recordings.readers.stacked import split_reports
from faultshot.recordings.readers.stamps import Stamps, Texts, joined, numbers_of

_HEAD_CHARACTERS = 2**18
_CHUNK_CHARACTERS = 2**21
_DATED_CHARACTERS = 2**14
_MAY_BE_DATED = re.compile(r"(?i)date|time|start|zeit|datum|record|creat|\d:\d\d")
_MOST_SKIPPED = 0.01
"""With a greater share of rows without numbers, the table is not one unbroken signal."""
_FEWEST_ROWS = 8
"""Fewer rows do not show a layout, or whether the last one is whole."""
_FEW_SKIPPED, _LONGEST_FOOTER = 3, 50
"""Rows. Even a short table may have this many remarks among its samples, and below them."""


def read(path: Path, stack: ExitStack) -> Contents:
    with open_text(path) as file:
        return read_table(file, stack, may_be_stacked=path.stat().st_size <= MAX_REPORT_BYTES)


def read_time(path: Path, stack: ExitStack) -> object:
    head = stack.enter_context(open_text(path)).read(_DATED_CHARACTERS)
    return time_in(head.split("\n")[:-1]) if _MAY_BE_DATED.search(head) else None


def read_table(file: TextIO, stack: ExitStack, *, may_be_stacked: bool = False) -> Contents:
    """The table of numbers in an open text."""
    head = _read_lines(file, _HEAD_CHARACTERS)
    if "\0" in head.rstrip("\0"):
        raise Refusal(f"is neither text nor a known format. The formats read are {FORMAT_NAMES}.")
    if log := find_serial_log(head.split("\n")):
        head = log.as_table(head)
    lines = head.split("\n")
    if any(map(is_long_row, lines[-_FEWEST_ROWS:])):
        resume = file.tell()
        rest = iter(lambda: _read_lines(file, 0), "")
        if contents := read_long_rows(chain(lines, (line.rstrip("\n") for line in rest))):
            return contents
        file.seek(resume)
    layout = find_layout(lines)
    table = _Table(layout, stack)
    data = "\n".join(lines[layout.first_row :]).encode(errors="replace")
    table.read(data, _chunks(file, log))
    if may_be_stacked and table.skipped:
        file.seek(0)
        texts = split_reports(file.read(), lines[: layout.first_row])
        with suppress(Refusal):  # What recurs is then no header, and is reported as a remark.
            if stacked := _read_reports(texts, stack):
                return stacked
    contents = table.contents()
    if table.spool.rows < _FEWEST_ROWS and not holds_values(contents):
        raise Refusal(
            f"holds only {table.spool.rows} rows of numbers. Export the whole signal. "
            "If it is a manifest, give its column of paths the heading file."
        )
    return contents


def _read_reports(texts: Sequence[str], stack: ExitStack) -> Contents | None:
    """The readings in a row of reports. None if they are only the pages of one."""
    if not 1 < len(texts) <= MAX_READINGS:
        return None
    records = []
    for text in texts:
        contents = read_table(io.StringIO(text), stack)
        if holds_values(contents):
            return None
        records.append(replace(contents, time=find_facts(contents.properties).time))
    places = {(record.time, *record.named(PLACE_KEYS).values()) for record in records}
    return Contents([], records=records) if len(places) > 1 else None


def _chunks(file: TextIO, log: SerialLog | None) -> Iterator[bytes]:
    """The rest of a text in UTF-8, as runs of whole lines."""
    if not log and file.encoding in ("utf-8", "UTF-8-SIG") and file.newlines in ("\n", "\r\n"):
        # Decoding a file only to encode it again would add a third to the time.
        position = file.tell()
        if position < MAX_STREAMED_BYTES:  # It is a plain offset, with no state of the decoder.
            file.buffer.seek(position)
            while data := _read_lines(file.buffer, _CHUNK_CHARACTERS):
                yield data
            return
    while text := _read_lines(file, _CHUNK_CHARACTERS):
        yield (log.as_table(text) if log else text).encode(errors="replace")


def _read_lines(file: IO[AnyStr], size: int) -> AnyStr:
    """About `size` characters, to the end of a line."""
    text = file.read(size)
    rest = file.readline(_CHUNK_CHARACTERS)
    if len(rest) == _CHUNK_CHARACTERS:
        raise Refusal("has a line of over two million characters. Save a row for each sample.")
    return text + rest


def _without_sections(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The samples, and the properties below them where a `#Key` line stands above each value."""
    footer = re.search(r"(?:\n#[^\W\d].*\n[^#\n].*)+\s*$", text[-_DATED_CHARACTERS:])
    if not footer:
        return text, []
    return text[: -len(footer[0])] + "\n", list(sections(footer[0].split("\n")))


def _is_time(field: Field) -> bool:
    return unit_key(field.unit) in SECONDS_IN or not TIME_WORDS.isdisjoint(words(field.name))


class _Table:
    """Gathers the samples, and keeps count of the rows that hold none."""

    def __init__(self, layout: Layout, stack: ExitStack) -> None:
        self.layout = layout
        self.spool = Spool(np.float64, stack)
        self._has_numbers = np.zeros(len(layout.fields), bool)
        self._encoders: dict[Field, Stamps | Texts] = {
            field: Stamps() if field.holds == "stamp" else Texts()
            for field in layout.fields
            if field.holds != "number"
        }
        self.skipped = 0
        self._trailing = 0
        self._cut = False
        self._extra = 0
        self._footer: list[tuple[str, str]] = []

    def read(self, first: bytes, others: Iterable[bytes]) -> None:
        """Parse runs of whole lines, in UTF-8. The last may have been cut, or have a footer."""

        def chunks(data: bytes) -> Iterator[bytes]:
            for following in others:
                yield data
                data = following
            text, self._footer = _without_sections(self._without_broken_line(as_text(data)))
            yield text.encode()

        for rows in parse_chunks(chunks(first), self.layout):
            self._extra += rows.extra
            if rows.count:
                self._add(rows)

    def _add(self, rows: Rows) -> None:
        columns = {field: self._column(rows, field) for field in self.layout.fields}
        block, end = [column.values for column in columns.values()], rows.count
        if (kept := _rows_of_samples(columns, rows.count)) is not None:
            block = [values[kept] for values in block]
            end = int(np.flatnonzero(kept).max(initial=-1)) + 1
        if end:
            self.skipped += self._trailing + end - len(block[0])
            self._trailing = rows.count - end
            if not self._has_numbers.all():
                self._has_numbers |= [np.isfinite(values).any() for values in block]
            self.spool.append(block)
        else:
            self._trailing += rows.count

    def contents(self) -> Contents:
        fields, stated = self.layout.fields, (*self.layout.properties, *self._footer)
        facts = find_facts(stated, self.layout.decimal)
        signals = [field for field in fields if field.holds == "number" and not _is_time(field)]
        tracks, labels = [], []
        for column, field in enumerate(fields):
            name = field.name or (signals == [field] and facts.name) or ""
            track = Track(name, self.spool.rows, self.spool.column(column), unit=field.unit)
            if field in self._encoders:
                track = self._encoders[field].describe(track)
            if field.holds == "text":
                labels.append(track)
            elif self._has_numbers[column]:
                tracks.append(facts.describe(track))
        table = Contents(tracks, facts.rpm, labels=labels, properties=stated)
        contents = unfolded(table)
        # A remark breaks nothing between rows that each stand alone, or between a report's pages.
        if holds_values(contents) or 1 < len(contents.tracks) < len(table.tracks):
            self.skipped = 0
        return replace(contents, problems=(*self.layout.problems, *self.problems()))

    def _column(self, rows: Rows, field: Field) -> Numbers:
        if field.holds == "number":
            return rows.numbers[field.position]
        cells: Any = rows.texts[field.position]
        if field.date_position is not None:
            days = pc.replace_substring_regex(rows.texts[field.date_position], "[ T]0?0:00.*", "")
            cells = joined(days, " ", cells)
        values = self._encoders[field].encode(cells)
        if field.holds == "text" or np.isfinite(values).all():
            return Numbers(values)
        # A row whose stamp cannot be read is still a row. A footer has a word and no digit there.
        worded = numbers_of(pc.match_substring_regex(cells, r"^\D*\pL\D*$")) > 0
        for others in rows.texts.values():
            worded |= numbers_of(pc.match_substring_regex(others, TOTAL)) > 0
        return Numbers(values, np.isnan(values) & ~worded, np.isnan(values) & worded)

    def problems(self) -> Iterator[Problem]:
        if self._cut:
            yield cut_short(self.spool.rows)
        if self._extra:
            yield Problem(
                f"The first row has {self._extra} more numbers than the others. They were ignored."
            )
        if self.skipped:
            text = f"Rows without numbers were skipped among the samples: {self.skipped} in all."
            if self.skipped > max(_FEW_SKIPPED, _MOST_SKIPPED * self.spool.rows):
                yield Problem(f"{text} Export one unbroken table.", fatal=True)
            else:
                yield Problem(text)
        if self._trailing > max(_LONGEST_FOOTER, _MOST_SKIPPED * self.spool.rows):
            yield Problem(f"The last {self._trailing} rows hold no numbers, and were skipped.")

    def _without_broken_line(self, text: str) -> str:
        """Drop a last line that was cut: `-2.41` may be what is left of `-2.416e-03`."""
        whole, _, tail = text.rpartition("\n")
        if not whole or not re.match(r'[\s"]*[-+.\d]', tail):
            return text.rstrip("\0\x1a")
        earlier = [split(line, self.layout.delimiter) for line in whole[-20_000:].split("\n")[1:]]
        cells = split(tail.rstrip("\0"), self.layout.delimiter)
        if len(earlier) < _FEWEST_ROWS:
            return text
        shortest = min(
            ((len(row), len(row[-1].lstrip("+-"))) for row in earlier if row), default=(0, 0)
        )
        unfinished = tail.count('"') % 2 or re.search(r"\d[eE][-+]?$|[-+]$|\0", tail)
        self._cut = bool(unfinished) or (len(cells), len(cells[-1].lstrip("+-"))) < shortest
        return whole + "\n" if self._cut else text


def _rows_of_samples(columns: dict[Field, Numbers], count: int) -> BoolArray | None:
    """Which rows hold samples. None where all do."""
    measured = {field: column for field, column in columns.items() if field.holds != "text"}
    if all(column.blank is None and column.worded is None for column in measured.values()):
        return None
    nowhere = np.zeros(count, bool)
    blank = [nowhere if column.blank is None else column.blank for column in measured.values()]
    worded = [nowhere if column.worded is None else column.worded for column in measured.values()]
    # A footer or a repeated header has a word for its time, or else for its first number.
    # Elsewhere a word is a missing sample.
    first = next((n for n, field in enumerate(measured) if field.holds == "stamp"), 0)
    kept: BoolArray = ~(np.logical_and.reduce(np.logical_or(blank, worded)) | worded[first])
    return kept
