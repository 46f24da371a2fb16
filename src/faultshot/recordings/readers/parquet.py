"""Parquet tables with a column for each channel or an array in each row, read in batches."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from faultshot.recordings.dates import is_time, parse_time
from faultshot.recordings.keys import key_of
from faultshot.recordings.limits import MAX_STREAMED_BYTES, check_channels, check_size
from faultshot.recordings.names import split_unit
from faultshot.recordings.readers.contents import Calendar, Contents, Track
from faultshot.recordings.readers.facts import find_facts
from faultshot.recordings.readers.records import contents_of_records
from faultshot.recordings.readers.spool import Spool
from faultshot.recordings.readers.stamps import Stamps, Texts, numbers_of

_BATCH_VALUES = 2**19


def read(path: Path, stack: ExitStack) -> Contents:
    file = stack.enter_context(pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False))
    schema, stated = file.schema_arrow, _properties(file)
    if any(_is_array(field.type) for field in schema):
        return contents_of_records(dict(stated) | record for record in _records(file))
    fields = [f for f in schema if _is_number(f.type) or _is_time(f.type) or _is_text(f.type)]
    if not fields:
        return Contents([])
    check_channels(len(fields))
    check_size(8 * len(fields) * file.metadata.num_rows, MAX_STREAMED_BYTES)
    single = all(pa.types.is_float32(field.type) for field in fields)
    spool = Spool(np.float32 if single else np.float64, stack)
    columns = [_Column(field) for field in fields]
    names = [field.name for field in fields]
    for batch in file.iter_batches(_BATCH_VALUES // len(fields), columns=names, use_threads=False):
        spool.append(one.numbers(batch[one.field.name]) for one in columns)
    facts = find_facts(stated)
    tracks = [column.track(spool, position) for position, column in enumerate(columns)]
    return Contents(
        [facts.describe(track) for track in tracks if not track.texts],
        facts.rpm,
        labels=[track for track in tracks if track.texts],
        properties=stated,
    )


def has_keys(path: Path) -> bool:
    """Whether a column may tell readings apart, or date them."""
    with pq.ParquetFile(path) as file:
        first = next(file.iter_batches(1), None)
        cells = first.to_pylist()[0] if first else {}
        if not all(_is_number(field.type) for field in file.schema_arrow):
            return True
    return any(key_of(n) and (key_of(n) != "time" or is_time(v)) for n, v in cells.items())


class _Column:
    """Turns the batches of one column into numbers."""

    def __init__(self, field: Any) -> None:
        self.field = field
        self._origin: Any = None
        self._encoder: Stamps | Texts | None = None
        key = key_of(field.name)
        is_name = key in ("machine", "reading") or (key == "point" and "int" in str(field.type))
        if _is_text(field.type) or (is_name and not pa.types.is_floating(field.type)):
            self._encoder = Stamps() if key == "time" else Texts()

    def numbers(self, cells: Any) -> NDArray[Any]:
        """NaN for nulls, and times as seconds from the first."""
        if self._encoder:
            return self._encoder.encode(cells.cast(pa.string()))
        if not _is_time(cells.type):
            return numbers_of(cells)
        times = cells.to_numpy(zero_copy_only=False)
        if self._origin is None or np.isnat(self._origin):
            self._origin = times[np.isnat(times).argmin()]
        seconds: NDArray[Any] = (times - self._origin) / np.timedelta64(1, "s")
        return seconds

    def track(self, spool: Spool, position: int) -> Track:
        # pandas calls unnamed columns 0, 1, ..., which would clash with channel numbers.
        name, unit = split_unit(re.sub(r"^(\d+|__index_level_\d+__)$", "", self.field.name))
        track = Track(name, spool.rows, spool.column(position), unit=unit)
        if self._encoder:
            return self._encoder.describe(track)
        if self._origin is None:
            return track
        if self._origin.dtype.kind != "M" or not is_time(first := str(self._origin)[:26]):
            return replace(track, unit="s")
        zone = "Z" if getattr(self.field.type, "tz", None) else ""
        return replace(track, unit="s", calendar=Calendar(parse_time(first + zone)))


def _records(file: Any) -> Iterator[dict[str, Any]]:
    """The rows of a table that has an array of samples in each."""
    for batch in file.iter_batches(16, use_threads=False):
        for row in range(batch.num_rows):
            cells = zip(batch.schema.names, (column[row] for column in batch.columns), strict=True)
            yield {name: _value(cell) for name, cell in cells if cell.is_valid}


def _value(cell: Any) -> object:
    if _is_array(cell.type):
        return numbers_of(cell.values)
    return float(cell.as_py()) if _is_number(cell.type) else str(cell.as_py())


def read_time(path: Path, stack: ExitStack) -> object:
    """From the metadata, or else from the first row's time stamp."""
    file = stack.enter_context(pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False))
    stamps = [field.name for field in file.schema_arrow if pa.types.is_timestamp(field.type)]
    firsts = (batch[0][0].as_py() for batch in file.iter_batches(1, columns=stamps[:1]))
    return find_facts(_properties(file)).time or (next(firsts, None) if stamps else None)


def _is_number(kind: Any) -> bool:
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal)
    return any(test(kind) for test in tests)


def _is_time(kind: Any) -> bool:
    return any(
        test(kind) for test in (pa.types.is_timestamp, pa.types.is_duration, pa.types.is_date)
    )


def _is_text(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _is_array(kind: Any) -> bool:
    tests = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
    return any(test(kind) for test in tests) and _is_number(kind.value_type)


def _properties(file: Any) -> list[tuple[str, object]]:
    """The metadata, and what pandas' `DataFrame.attrs` held."""
    stated = {
        key.decode(errors="replace"): value.decode(errors="replace")
        for key, value in (file.schema_arrow.metadata or {}).items()
    }
    return [*stated.items(), *json.loads(stated.get("PANDAS_ATTRS", "{}")).items()]
