"""Random access to a table that can only be decoded from its start."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from io import BufferedRandom
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from faultshot.recordings.problems import Refusal
from faultshot.recordings.readers.contents import Fetch

IN_MEMORY_BYTES = 32 * 2**20


@contextmanager
def temporary_space() -> Iterator[None]:
    """Write temporary files inside this, so that a full disk is named as the cause."""
    try:
        yield
    except OSError as error:
        raise Refusal(
            f"could not be unpacked into the temporary folder: {error.strerror}. Free some "
            "space there, or set TMPDIR to another folder."
        ) from error


class Spool:
    """Columns of numbers. Their first rows stay in memory, and the rest go to a temporary file."""

    def __init__(self, dtype: DTypeLike, stack: ExitStack) -> None:
        self._dtype, self._stack = np.dtype(dtype), stack
        self._starts = [0]
        self._blocks: list[Sequence[NDArray[Any]] | int] = []
        """Each is its columns, or where in the file they lie one after another."""

    @property
    def rows(self) -> int:
        return self._starts[-1]

    def append(self, columns: Iterable[NDArray[Any]]) -> None:
        """Add rows at the end. The arrays may be kept as they are."""
        block = [np.ascontiguousarray(column, self._dtype) for column in columns]
        rows = self.rows + len(block[0])
        if rows * len(block) * self._dtype.itemsize <= IN_MEMORY_BYTES:
            self._blocks.append(block)
        else:
            with temporary_space():
                self._blocks.append(self._file.seek(0, os.SEEK_END))
                self._file.writelines(column.data for column in block)
        self._starts.append(rows)

    def column(self, number: int) -> Fetch:
        return partial(self._fetch, number)

    @cached_property
    def _file(self) -> BufferedRandom:
        return self._stack.enter_context(TemporaryFile())

    def _fetch(self, column: int, part: slice) -> NDArray[Any]:
        start, stop, _ = part.indices(self.rows)
        values = np.empty(stop - start, self._dtype)
        for index in range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, stop)):
            block, (first, last) = self._blocks[index], self._starts[index : index + 2]
            piece = values[max(first - start, 0) : last - start]
            skipped = max(start - first, 0)
            if isinstance(block, int):
                self._file.seek(block + (column * (last - first) + skipped) * self._dtype.itemsize)
                self._file.readinto(piece.data)
            else:
                piece[:] = block[column][skipped : skipped + len(piece)]
        return values
