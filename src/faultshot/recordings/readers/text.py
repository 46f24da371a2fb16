"""Delimited text, parsed by pandas a few megabytes at a time."""

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from faultshot.arrays import BoolArray, FloatArray
from faultshot.recordings.names import SECONDS_IN, TIME_WORDS, unit_key, words
from faultshot.recordings.problems import Problem, Refusal
from faultshot.recordings.readers import FORMAT_NAMES
from faultshot.recordings.readers.cells import (
    SPACES,
    TIME_OF_DAY,
    grouped_by,
    kind_of,
    plain,
    split,
)
from faultshot.recordings.readers.contents import Contents, Track, cut_short
from faultshot.recordings.readers.encoding import open_text
from faultshot.recordings.readers.layout import Field, Layout, find_layout, time_in
from faultshot.recordings.readers.spool import Spool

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
        return read_table(file, stack)


def read_time(path: Path, stack: ExitStack) -> object:
    head = stack.enter_context(open_text(path)).read(_DATED_CHARACTERS)
    return time_in(head.split("\n")[:-1]) if _MAY_BE_DATED.search(head) else None


def read_table(file: TextIO, stack: ExitStack) -> Contents:
    """The table of numbers in an open text."""
    head = _read_lines(file, _HEAD_CHARACTERS)
    if "\0" in head.rstrip("\0"):
        raise Refusal(f"is neither text nor a known format. The formats read are {FORMAT_NAMES}.")
    lines = head.split("\n")
    layout = find_layout(lines)
    table = _Table(layout, stack)
    text = "\n".join(lines[layout.first_row :])
    while text:
        following = _read_lines(file, _CHUNK_CHARACTERS)
        table.add(text, last=not following)
        text = following
    if table.spool.rows < _FEWEST_ROWS:
        raise Refusal(
            f"holds only {table.spool.rows} rows of numbers. Export the whole signal. "
            "If it is a manifest, give its column of paths the heading file."
        )
    fields = layout.fields
    signals = [field for field in fields if not _is_time(field)]
    tracks = [
        layout.facts.describe(
            Track(
                field.name or (signals == [field] and layout.facts.name) or "",
                table.spool.rows,
                table.spool.fetch,
                column,
                unit=field.unit,
            )
        )
        for column, field in enumerate(fields)
        if table.has_numbers[column]
    ]
    return Contents(tracks, layout.facts.rpm, (*layout.problems, *table.problems()))


def _read_lines(file: TextIO, size: int) -> str:
    """About `size` characters, to the end of a line."""
    text = file.read(size)
    rest = file.readline(_CHUNK_CHARACTERS)
    if len(rest) == _CHUNK_CHARACTERS:
        raise Refusal("has a line of over two million characters. Save a row for each sample.")
    return text + rest


def _is_time(field: Field) -> bool:
    return unit_key(field.unit) in SECONDS_IN or not TIME_WORDS.isdisjoint(words(field.name))


def _floats(texts: "pd.Series[str]") -> FloatArray:
    return np.array(pd.to_numeric(texts.str.replace(",", "."), errors="coerce"), np.float64)


class _Table:
    """Gathers the samples, and keeps count of the rows that hold none."""

    def __init__(self, layout: Layout, stack: ExitStack) -> None:
        self.layout = layout
        self.spool = Spool(len(layout.fields), np.float64, stack)
        self.has_numbers = np.zeros(len(layout.fields), bool)
        self._line = layout.first_row
        self._skipped = 0
        self._trailing = 0
        self._cut = False
        self._extra = 0
        self._last_stamp: dict[int, float] = {}

    def add(self, text: str, *, last: bool) -> None:
        """Parse whole lines of samples."""
        if last:
            text = self._without_broken_line(text)
        frame = self._parse(text)
        self._line += text.count("\n")
        if frame.empty:
            return
        values, blank, worded = zip(
            *(self._column(frame[field.position], field) for field in self.layout.fields),
            strict=True,
        )
        # A footer or a repeated header starts with a word. Elsewhere a word is a missing sample.
        kept = ~(np.logical_and.reduce(np.logical_or(blank, worded)) | worded[0])
        block = np.column_stack(values)[kept]
        if len(block):
            end = np.flatnonzero(kept)[-1] + 1
            self._skipped += self._trailing + int(end) - len(block)
            self._trailing = len(kept) - int(end)
            self.has_numbers |= np.isfinite(block).any(axis=0)
            self.spool.append(block)
        else:
            self._trailing += len(kept)

    def problems(self) -> Iterator[Problem]:
        if self._cut:
            yield cut_short(self.spool.rows)
        if self._extra:
            yield Problem(
                f"The first row has {self._extra} more numbers than the others. They were ignored."
            )
        if self._skipped:
            text = f"Rows without numbers were skipped among the samples: {self._skipped} in all."
            if self._skipped > max(_FEW_SKIPPED, _MOST_SKIPPED * self.spool.rows):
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
        shortest = min(
            ((len(row), len(row[-1].lstrip("+-"))) for row in earlier if row), default=(0, 0)
        )
        unfinished = tail.count('"') % 2 or re.search(r"\d[eE][-+]?$|[-+]$|\0", tail)
        self._cut = bool(unfinished) or (len(cells), len(cells[-1].lstrip("+-"))) < shortest
        return whole + "\n" if self._cut else text

    def _parse(self, text: str) -> pd.DataFrame:
        layout = self.layout
        # pandas drops what lies past the columns that it is given, so give it one to spare.
        names = range(layout.width + 1)
        try:
            frame = pd.read_csv(
                io.StringIO(text),
                sep=r"\s+" if layout.delimiter == SPACES else layout.delimiter,
                decimal=layout.decimal,
                header=None,
                names=list(names),
                index_col=False,
                dtype={f.position: str for f in layout.fields if f.is_stamp or f.thousands},
                keep_default_na=False,
                na_values=["nan", "NaN"],
                skipinitialspace=True,
                low_memory=False,
            )
        except pd.errors.EmptyDataError:
            return pd.DataFrame()
        except pd.errors.ParserError:
            frame = None
        if frame is not None and frame[names[-1]].fillna("").eq("").all():
            return frame
        return self._parse(self._without_long_lines(text))

    def _without_long_lines(self, text: str) -> str:
        """Drop remarks below the table, and notes beside it. Two rows in one line are refused."""
        lines, delimiter = text.split("\n"), self.layout.delimiter
        for index, line in enumerate(lines):
            cells = split(line, delimiter)
            if len(cells) <= self.layout.width and not line.count('"') % 2:
                continue
            own, extra = cells[: self.layout.width], cells[self.layout.width :]
            is_first = self._line + index == self.layout.first_row
            numbered = bool(extra) and kind_of(extra[0]) == "number"
            if own and extra and (is_first or not numbered) and not line.count('"') % 2:
                self._extra += numbered * sum(map(bool, extra))
                lines[index] = delimiter.join('"{}"'.format(cell.replace('"', "")) for cell in own)
            elif cells and re.match(r"[-+.\d]", cells[0]):
                raise Refusal(
                    f"has {len(cells)} cells in line {self._line + index + 1}, where other lines "
                    f"have {self.layout.width}: {line[:60].strip()}. Correct or remove that line."
                )
            else:
                lines[index] = "remark"
        if (tidy := "\n".join(lines)) == text:
            raise Refusal(f"has a malformed line after line {self._line}. Export it again.")
        return tidy

    def _column(
        self, cells: "pd.Series[Any]", field: Field
    ) -> tuple[FloatArray, BoolArray, BoolArray]:
        """A column's numbers, which of its cells are empty, and which hold words."""
        if cells.dtype.kind in "iuf":
            nowhere = np.zeros(len(cells), bool)
            return cells.to_numpy(np.float64), nowhere, nowhere
        texts = cells.fillna("nan").astype(str).str.strip()
        if field.is_stamp:
            values = self._seconds(texts, field)
        else:
            digits = texts
            if mark := field.thousands:
                digits = texts.mask(
                    texts.str.fullmatch(grouped_by(mark)), texts.str.replace(mark, "")
                )
            values = _floats(digits)
            dressed = np.isnan(values)
            values[dressed] = _floats(digits[dressed].map(plain).astype(str))
        blank = (texts == "").to_numpy(bool)
        worded = np.isnan(values) & ~blank
        worded[worded] = [kind_of(text) != "missing" for text in texts[worded]]
        return values, blank, worded

    def _seconds(self, texts: "pd.Series[str]", field: Field) -> FloatArray:
        """Time stamps as seconds. Minutes and seconds suffice, and leave no date to misread."""
        parts = texts.str.replace(",", ".").str.extract(TIME_OF_DAY).astype(np.float64).to_numpy()
        seconds: FloatArray = 60 * parts[:, 0] + parts[:, 1]
        known = np.isfinite(seconds)
        if known.any():
            last = self._last_stamp.get(field.position, seconds[known][0])
            seconds[known] = np.unwrap(np.append(last, seconds[known]), period=3600)[1:]
            self._last_stamp[field.position] = seconds[known][-1]
        return seconds
