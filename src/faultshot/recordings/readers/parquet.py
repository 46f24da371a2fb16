"""Parquet tables with a column for each channel, read in batches."""

import json
import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from faultshot.recordings.limits import MAX_STREAMED_BYTES, check_channels, check_size
from faultshot.recordings.names import split_unit
from faultshot.recordings.readers.contents import Contents, Track
from faultshot.recordings.readers.facts import Facts, find_facts
from faultshot.recordings.readers.spool import Spool

_BATCH_VALUES = 2**19


def read(path: Path, stack: ExitStack) -> Contents:
    file = stack.enter_context(pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False))
    schema = file.schema_arrow
    fields = [field for field in schema if _is_number(field.type) or _is_time(field.type)]
    if not fields:
        return Contents([])
    check_channels(len(fields))
    check_size(8 * len(fields) * file.metadata.num_rows, MAX_STREAMED_BYTES)
    single = all(pa.types.is_float32(field.type) for field in fields)
    spool = Spool(len(fields), np.float32 if single else np.float64, stack)
    origins: dict[str, Any] = {}
    names = [field.name for field in fields]
    for batch in file.iter_batches(_BATCH_VALUES // len(fields), columns=names, use_threads=False):
        spool.append(np.column_stack([_numbers(batch[name], name, origins) for name in names]))
    facts = _facts(file)
    tracks = []
    for column, field in enumerate(fields):
        # pandas calls unnamed columns 0, 1, ..., which would clash with channel numbers.
        name, unit = split_unit(re.sub(r"^(\d+|__index_level_\d+__)$", "", field.name))
        unit = "s" if _is_time(field.type) else unit
        tracks.append(facts.describe(Track(name, spool.rows, spool.fetch, column, unit=unit)))
    return Contents(tracks, facts.rpm)


def read_time(path: Path, stack: ExitStack) -> object:
    """From the metadata, or else from the first row's time stamp."""
    file = stack.enter_context(pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False))
    stamps = [field.name for field in file.schema_arrow if pa.types.is_timestamp(field.type)]
    firsts = (batch[0][0].as_py() for batch in file.iter_batches(1, columns=stamps[:1]))
    return _facts(file).time or (next(firsts, None) if stamps else None)


def _is_number(kind: Any) -> bool:
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal)
    return any(test(kind) for test in tests)


def _is_time(kind: Any) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_duration(kind))


def _numbers(column: Any, name: str, origins: dict[str, Any]) -> NDArray[Any]:
    """A batch's column, with NaN for nulls, and times as seconds from the first."""
    if _is_time(column.type):
        times = column.to_numpy(zero_copy_only=False)
        values = (times - origins.setdefault(name, times[0])) / np.timedelta64(1, "s")
    else:
        values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return np.asarray(values)


def _facts(file: Any) -> Facts:
    """From the metadata, and from what pandas' `DataFrame.attrs` held."""
    stated = {
        key.decode(errors="replace"): value.decode(errors="replace")
        for key, value in (file.schema_arrow.metadata or {}).items()
    }
    return find_facts([*stated.items(), *json.loads(stated.get("PANDAS_ATTRS", "{}")).items()])
