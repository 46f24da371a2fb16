"""NumPy's NPY files, read in blocks. Pickled objects are refused."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faultshot.recordings.problems import Refusal
from faultshot.recordings.readers.contents import Contents
from faultshot.recordings.readers.variables import contents_of


class _Mapped:
    """Maps the file anew for each slice, since pages once read stay in memory with their map."""

    def __init__(self, path: Path) -> None:
        self._path = path
        array = np.lib.format.open_memmap(path, "r")
        self.shape, self.size, self.dtype = array.shape, array.size, array.dtype

    def __getitem__(self, index: Any) -> NDArray[Any]:
        return np.array(np.lib.format.open_memmap(self._path, "r")[index])


def read(path: Path, stack: ExitStack) -> Contents:
    try:
        array = _Mapped(path)
    except ValueError as error:
        if "Python objects" not in str(error):
            raise
        raise Refusal(
            "holds pickled Python objects, which could run code and are never loaded. "
            "Save a plain array of numbers."
        ) from None
    return contents_of([("", array)] if array.size > 1 else [])


def read_time(path: Path, stack: ExitStack) -> None:
    """The format has no place for a time."""
