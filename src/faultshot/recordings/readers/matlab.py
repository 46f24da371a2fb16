"""MAT files. Version 7.3 is HDF5, and is read in blocks; older ones are read whole by SciPy."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import matlab

from faultshot.recordings.limits import MAX_WHOLE_BYTES, check_size
from faultshot.recordings.problems import Refusal
from faultshot.recordings.readers.contents import Contents
from faultshot.recordings.readers.variables import contents_of


def read(path: Path, stack: ExitStack) -> Contents:
    file = stack.enter_context(path.open("rb"))
    if matlab.matfile_version(file)[0] == 2:
        import h5py

        root = stack.enter_context(h5py.File(path, "r", locking=False))
        variables = list(_in_hdf5("", root))
    else:
        check_size(path.stat().st_size, MAX_WHOLE_BYTES)
        check_size(
            sum(4 * math.prod(shape) for _, shape, _ in matlab.whosmat(file)), MAX_WHOLE_BYTES
        )
        variables = list(_in_memory("", matlab.loadmat(file, simplify_cells=True)))
    contents = contents_of(variables)
    if not contents.tracks:
        raise Refusal(
            "holds no numeric array. If the signal is in a table or a timeseries, which only "
            "MATLAB can unpack, save it as a plain array."
        )
    return contents


def _in_memory(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, matlab.mat_struct):
        value = {field: getattr(value, field) for field in value._fieldnames}
    if isinstance(value, dict):
        for field, inner in value.items():
            if not field.startswith("__"):
                yield from _in_memory(f"{name}.{field}".lstrip("."), inner)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for number, inner in enumerate(value if isinstance(value, list) else value.flat, 1):
            yield from _in_memory(f"{name}({number})", inner)
    elif isinstance(value, str):
        yield name, value
    elif isinstance(value, int | float) or type(value) is np.ndarray:
        yield name, np.asarray(value)


def _in_hdf5(name: str, node: Any) -> Iterator[tuple[str, Any]]:
    import h5py

    if {"MATLAB_empty", "MATLAB_sparse", "MATLAB_object_decode"} & set(node.attrs):
        return
    if isinstance(node, h5py.Group):
        for field in node:
            if not field.startswith("#"):
                yield from _in_hdf5(f"{name}.{field}".lstrip("."), node[field])
    elif h5py.check_ref_dtype(node.dtype):
        # A cell array has a class. A field of an array of structs has none.
        struct, _, field = name.rpartition(".")
        for number, reference in enumerate(node[()].flat, 1):
            is_cell = "MATLAB_class" in node.attrs
            inner = f"{name}({number})" if is_cell else f"{struct}({number}).{field}"
            yield from _in_hdf5(inner, node.file[reference])
    elif node.attrs.get("MATLAB_class") == b"char":
        yield name, "".join(map(chr, node[()].flat))
    elif node.dtype.names:  # Complex numbers, which `contents_of` needs only to know of.
        yield name, np.broadcast_to(0j, node.shape)
    else:
        yield name, node
