"""JSON, with an array for each channel or an object for each sample. JSON Lines are read too."""

import json
import re
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from faultshot.recordings.dates import is_time, parse_time
from faultshot.recordings.limits import SHORTEST_SIGNAL
from faultshot.recordings.readers.contents import Contents
from faultshot.recordings.readers.encoding import open_text
from faultshot.recordings.readers.variables import Variables, contents_of, stated_time, unpack


def read(path: Path, stack: ExitStack) -> Contents:
    return contents_of(_variables(path))


def read_time(path: Path, stack: ExitStack) -> object:
    return stated_time(_variables(path))


def _variables(path: Path) -> Variables:
    with open_text(path) as file:
        text = file.read().strip()
    # One document has a comma wherever one object follows another.
    documents = json.loads("[" + re.sub(r"\}\s*\n\s*\{", "},{", text) + "]")
    return unpack("", _with_arrays(documents[0] if len(documents) == 1 else documents))


def _with_arrays(value: Any) -> Any:
    """`value`, with lists of numbers, of times or of samples turned into arrays."""
    if isinstance(value, dict):
        return {key: _with_arrays(inner) for key, inner in value.items()}
    if not isinstance(value, list):
        return value
    with suppress(TypeError, ValueError):
        return np.array(value, np.float64)
    if len(value) < SHORTEST_SIGNAL:
        return [_with_arrays(inner) for inner in value]
    if all(isinstance(inner, dict) for inner in value):
        keys = dict.fromkeys(key for sample in value for key in sample)
        return {key: _with_arrays([sample.get(key) for sample in value]) for key in keys}
    if isinstance(value[0], str) and all(text == value[0] for text in value):
        return value[0]  # A property that each sample repeats.
    if isinstance(value[0], str) and is_time(value[0]):
        times = [parse_time(text, day_first=True) for text in value]
        seconds = np.array([(time - times[0]).total_seconds() for time in times])
        return {"start": value[0], "time [s]": seconds}
    if isinstance(value[0], list):
        return [_with_arrays(inner) for inner in value]
    # A word among numbers is a missing sample, as in a table. Mostly words are no signal.
    numbers = np.array([x if isinstance(x, int | float) else np.nan for x in value], np.float64)
    return numbers if np.isfinite(numbers).mean() > 0.5 else None
