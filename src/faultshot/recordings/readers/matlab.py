"""MAT files. Version 7.3 is HDF5, and is read in blocks; older ones are read whole by SciPy."""

import struct
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from scipy.io import matlab

from faultshot.recordings import limits
from faultshot.recordings.problems import Refusal
from faultshot.recordings.readers.contents import Contents
from faultshot.recordings.readers.variables import Variables, contents_of, stated_time, unpack

_HEADER_BYTES = 128
_COMPRESSED = 15


def read(path: Path, stack: ExitStack) -> Contents:
    contents = contents_of(_variables(path, stack))
    if not contents.tracks:
        raise Refusal(
            "holds no numeric array. If the signal is in a table or a timeseries, which only "
            "MATLAB can unpack, save it as a plain array."
        )
    return contents


def read_time(path: Path, stack: ExitStack) -> object:
    """The header's "Created on" is not used: it tells when the file was exported."""
    return stated_time(_variables(path, stack))


def _variables(path: Path, stack: ExitStack) -> Variables:
    file = stack.enter_context(path.open("rb"))
    version = matlab.matfile_version(file)[0]
    if version == 2:
        from faultshot.recordings.readers import hdf5

        return hdf5.variables(path, stack)
    size = max(path.stat().st_size, _unpacked_size(file) if version == 1 else 0)
    limits.check_size(size, limits.MAX_WHOLE_BYTES)
    return unpack("", matlab.loadmat(file, squeeze_me=True, struct_as_record=False))


def _unpacked_size(file: BinaryIO) -> int:
    """The bytes of all variables, structs included. Each starts with its kind and its size."""
    file.seek(_HEADER_BYTES - 2)
    tag = struct.Struct("<II" if file.read(2) == b"IM" else ">II")
    total = 0
    while len(head := file.read(tag.size)) == tag.size:
        kind, size = tag.unpack(head)
        following = file.tell() + size
        if kind == _COMPRESSED:
            size = tag.unpack(zlib.decompressobj().decompress(file.read(4096), tag.size))[1]
        total += size
        file.seek(following)
    return total
