"""NumPy's NPZ archives, read whole. Pickled objects are left unopened."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from faultshot.recordings.limits import check_unpacked_size
from faultshot.recordings.problems import Problem, Refusal
from faultshot.recordings.readers.contents import Contents
from faultshot.recordings.readers.variables import Variables, contents_of, stated_time, unpack


def read_time(path: Path, stack: ExitStack) -> object:
    return stated_time(_variables(path, stack)[0])


def _variables(path: Path, stack: ExitStack) -> tuple[Variables, list[str]]:
    """The variables, and the names of those that are pickled."""
    check_unpacked_size(path)
    file = stack.enter_context(path.open("rb"))
    archive = stack.enter_context(np.lib.npyio.NpzFile(file, allow_pickle=False))
    arrays, pickled = {}, []
    for name in archive.files:
        try:
            arrays[name] = np.asarray(archive[name])
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            pickled.append(name)
    return unpack("", arrays), pickled


def read(path: Path, stack: ExitStack) -> Contents:
    variables, pickled = _variables(path, stack)
    contents = contents_of(variables)
    if not pickled:
        return contents
    text = f"holds pickled Python objects ({', '.join(pickled)}), which could run code"
    if not contents.tracks:
        raise Refusal(f"{text} and are never loaded. Save plain arrays of numbers.")
    return replace(contents, problems=(Problem(f"The file {text} and were not loaded."),))
