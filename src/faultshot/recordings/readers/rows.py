"""Parsing the rows of a text table: at full speed where they are clean, and with care where not."""

import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.csv

from faultshot.arrays import BoolArray, FloatArray
from faultshot.recordings.problems import Refusal
from faultshot.recordings.readers.cells import SPACES, grouped_by, kind_of, plain, split
from faultshot.recordings.readers.layout import Field, Layout
from faultshot.recordings.readers.stamps import numbers_of

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

_MOST_THREADS = 4
"""More would wait for the one that reads the file."""


@dataclass(frozen=True)
class Numbers:
    """The cells of a column of numbers."""

    values: FloatArray
    blank: BoolArray | None = None
    worded: BoolArray | None = None
    """Which cells are empty, and which hold words. None where none does."""


@dataclass(frozen=True)
class Rows:
    """Parsed lines, by the position of each column."""

    count: int
    numbers: dict[int, Numbers]
    texts: dict[int, Any]
    """Arrow arrays of text."""
    extra: int = 0
    """How many numbers the table's first row has beyond its columns."""


def as_text(data: bytes) -> str:
    """Lines in UTF-8 as text, whatever ends them."""
    return data.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def parse_chunks(chunks: Iterable[bytes], layout: Layout) -> Iterator[Rows]:
    """Parse a table's rows, which come as runs of whole lines in UTF-8."""

    def parse(data: bytes) -> tuple[bytes, Rows | None, int]:
        lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        return data, _parse_clean(data, layout), lines

    line = layout.first_row
    for data, rows, lines in _map_ahead(parse, chunks):
        yield rows or _Untidy(layout, line).parse(as_text(data))
        line += lines


def _map_ahead(function: Callable[[bytes], T], chunks: Iterable[bytes]) -> Iterator[T]:
    """Past the first chunks, threads work ahead. Arrow's own would wait while we use its result."""
    chunks, threads = iter(chunks), min(pa.cpu_count(), _MOST_THREADS)
    yield from map(function, islice(chunks, 2 if threads > 1 else None))
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[T]] = deque()
        for chunk in chunks:
            ahead.append(pool.submit(function, chunk))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def _text_positions(layout: Layout) -> set[int]:
    dates = {field.date_position for field in layout.fields if field.date_position is not None}
    return dates | {field.position for field in layout.fields if field.holds != "number"}


def _parse_clean(data: bytes, layout: Layout) -> Rows | None:
    """By Arrow. None unless every line has all its cells, with plain numbers or none."""
    first = re.search(rb"[^\r\n]+", data)
    width = len(split(as_text(first[0]), layout.delimiter)) if first else 0
    texts = _text_positions(layout)
    numbers = [field.position for field in layout.fields if field.holds == "number"]
    if (
        any(f.thousands for f in layout.fields)
        or not max(*numbers, *texts, 0) < width <= layout.width
    ):
        return None
    types = {str(p): pa.float64() for p in numbers} | {str(p): pa.string() for p in texts}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=[str(position) for position in range(width)],
                block_size=len(data) + 1,
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(delimiter=layout.delimiter),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=[""],
                decimal_point=layout.decimal,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if layout.delimiter == SPACES and any(column.null_count for column in table.columns):
        return None
    return Rows(
        table.num_rows,
        {position: _clean_numbers(table[str(position)]) for position in numbers},
        {position: table[str(position)] for position in texts},
    )


def _clean_numbers(cells: Any) -> Numbers:
    blank = numbers_of(cells.is_null()) > 0 if cells.null_count else None
    return Numbers(numbers_of(cells), blank)


def _floats(texts: "pd.Series[str]") -> FloatArray:
    import pandas as pd

    return np.array(pd.to_numeric(texts.str.replace(",", "."), errors="coerce"), np.float64)


class _Untidy:
    """By pandas, for padded or ragged lines, remarks, and numbers in a spreadsheet's dress."""

    def __init__(self, layout: Layout, line: int) -> None:
        self.layout, self._line, self._extra = layout, line, 0

    def parse(self, text: str) -> Rows:
        frame = self._frame(text)
        if frame is None:
            return Rows(0, {}, {})
        numbers = {
            field.position: self._numbers(frame[field.position], field)
            for field in self.layout.fields
            if field.holds == "number"
        }
        texts = {
            position: pa.array(frame[position].fillna("").tolist(), pa.string())
            for position in _text_positions(self.layout)
        }
        return Rows(len(frame), numbers, texts, self._extra)

    def _frame(self, text: str) -> "pd.DataFrame | None":
        import pandas as pd

        layout = self.layout
        # pandas drops what lies past the columns that it is given, so give it one to spare.
        names = range(layout.width + 1)
        textual = _text_positions(layout) | {f.position for f in layout.fields if f.thousands}
        try:
            frame = pd.read_csv(
                io.StringIO(text),
                sep=r"\s+" if layout.delimiter == SPACES else layout.delimiter,
                decimal=layout.decimal,
                header=None,
                names=list(names),
                index_col=False,
                dtype=dict.fromkeys(textual, str),
                keep_default_na=False,
                na_values=["nan", "NaN"],
                skipinitialspace=True,
                low_memory=False,
            )
        except pd.errors.EmptyDataError:
            return None
        except pd.errors.ParserError:
            frame = None
        if frame is not None and frame[names[-1]].fillna("").eq("").all():
            return frame
        return self._frame(self._without_long_lines(text))

    def _without_long_lines(self, text: str) -> str:
        """Drop remarks below the table, and notes beside it. Two rows in one line are refused."""
        lines, delimiter = text.split("\n"), self.layout.delimiter
        for index, line in enumerate(lines):
            cells = split(line, delimiter)
            if len(cells) <= self.layout.width and not line.count('"') % 2:
                continue
            kept, extra = cells[: self.layout.width], cells[self.layout.width :]
            is_first = self._line + index == self.layout.first_row
            numbered = bool(extra) and kind_of(extra[0]) == "number"
            if kept and extra and (is_first or not numbered) and not line.count('"') % 2:
                self._extra += sum(map(bool, extra)) if numbered else 0
                lines[index] = delimiter.join('"{}"'.format(cell.replace('"', "")) for cell in kept)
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

    @staticmethod
    def _numbers(cells: "pd.Series[Any]", field: Field) -> Numbers:
        if cells.dtype.kind in "iuf":
            return Numbers(cells.to_numpy(np.float64))
        digits = texts = cells.fillna("nan").astype(str).str.strip()
        if mark := field.thousands:
            digits = texts.mask(texts.str.fullmatch(grouped_by(mark)), texts.str.replace(mark, ""))
        values, blank = _floats(digits), (texts == "").to_numpy(bool)
        dressed = np.isnan(values) & ~blank
        values[dressed] = _floats(digits[dressed].map(plain).astype(str))
        worded = np.isnan(values) & ~blank
        worded[worded] = [kind_of(text) != "missing" for text in texts[worded]]
        return Numbers(values, blank, worded)
