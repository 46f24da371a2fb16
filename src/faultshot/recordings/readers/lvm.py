"""LabVIEW Measurement files. Segments with the same channels follow one another in time."""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import lvm_read

from faultshot.recordings.limits import check_channels
from faultshot.recordings.names import axis_unit
from faultshot.recordings.problems import Refusal
from faultshot.recordings.readers.contents import Contents, Track, cut_short
from faultshot.recordings.readers.encoding import open_text
from faultshot.recordings.readers.facts import find_facts, rate_of_step
from faultshot.recordings.readers.spool import Spool

# LabVIEW often writes the time step with six decimals: 0.000020 for 51.2 kHz, which is 2% off.
_STEP_ROUNDING = 0.5e-6
_CHUNK_LINES = 2**14
_MOST_HEADER_LINES = 1000


def read(path: Path, stack: ExitStack) -> Contents:
    with open_text(path) as file:
        lines = _lines(file)
        header = _header(lines)
        # Not `lvm_read.read`, which unpickles a cache file if it finds one beside the recording.
        parsed = lvm_read.read_str(header)
        first = parsed[parsed["Segments"] - 1]
        names = first["Channel names"]
        names = names[:-1] if names[-1] == "Comment" else names
        check_channels(len(names))
        spool, cut, last, declared = Spool(float, stack), False, 0, 0
        for text in _chunks(lines):
            cut = not text.endswith("\n")
            for number, segment in enumerate(_segments(header, text[: text.rfind("\n") + 1])):
                _check_same(segment, first, len(names))
                if number or not spool.rows:
                    last, declared = spool.rows, segment.get("Samples", [0])[0]
                if len(segment["data"]):
                    spool.append(segment["data"][:, : len(names)].T)
    rounded = bool(re.search(r"(?m)^Delta_X\W0[.,]\d{6}\b(?![eE])", header))
    # The header's values stand above their columns, from the second column on.
    shift = 0 if parsed.get("X_Columns") == "No" else 1
    steps = dict(enumerate(first.get("Delta_X", []), shift))
    units = dict(enumerate(first.get("Y_Unit_Label", []), shift))
    dimension, label = (first.get(key, [""])[0] for key in ("X_Dimension", "X_Unit_Label"))
    axis = axis_unit(dimension, label)
    tracks = []
    for column, name in enumerate(names):
        # A step of 1 stands for no timing.
        if name == "X_Value":
            timed = axis or ("s" if steps.get(column + 1, 1) != 1 else None)
            tracks.append(Track("time", spool.rows, spool.column(column), axis_unit=timed))
        else:
            step = steps.get(column, math.nan)
            rate = rate_of_step(step, axis) if step != 1 else None
            slack = _STEP_ROUNDING / step if rate and rounded else 0
            unit = units.get(column) or None
            tracks.append(
                Track(name, spool.rows, spool.column(column), 0, rate, slack, unit, axis_unit=axis)
            )
    short = cut or spool.rows - last < declared
    return Contents(tracks, problems=(cut_short(spool.rows),) if short else ())


def read_time(path: Path, stack: ExitStack) -> object:
    """The first segment's own date and time, or else the file's."""
    header = _header(_lines(stack.enter_context(open_text(path))))
    separator = header[header.index("\nX_Value") + len("\nX_Value")]
    cells = (line.split(separator) for line in reversed(header.splitlines()))
    return find_facts((row[0], row[1]) for row in cells if len(row) > 1).time


def _lines(file: TextIO) -> Iterator[str]:
    """The lines as lvm_read needs them: no special blocks, and one empty line before a segment."""
    special = False
    for line in file:
        if line[0] in "*C":  # Few lines start so, which keeps the rows of samples quick.
            if line.startswith(("***Start_Special", "***End_Special")):
                special = line.startswith("***Start")
            elif not special:
                yield f"\n{line}" if line.startswith("Channels") else line
        elif not special and line.lstrip("\t, \n"):
            yield line


def _header(lines: Iterator[str]) -> str:
    """The lines up to and with the names of the first segment's channels."""
    header = ""
    for line in islice(lines, _MOST_HEADER_LINES):
        header += line
        if line.startswith("X_Value") and line.endswith("\n"):
            return header
    raise Refusal("has no whole LabVIEW header. Copy or export it again.")


def _chunks(lines: Iterator[str]) -> Iterator[str]:
    """Runs of lines that end in a row of samples, never within a segment's header."""
    while chunk := list(islice(lines, _CHUNK_LINES)):
        while not re.match(r"\W*\d", chunk[-1]) and (line := next(lines, "")):
            chunk.append(line)
        yield "".join(chunk)


def _segments(header: str, text: str) -> list[dict[str, Any]]:
    """The segments in a run of lines. The first goes on from the run before."""
    parsed = lvm_read.read_str(header + text)
    return [parsed[number] for number in range(parsed["Segments"])]


def _check_same(segment: dict[str, Any], first: dict[str, Any], width: int) -> None:
    alike = all(
        str(segment.get(key)) == str(first.get(key)) for key in ("Channel names", "Delta_X")
    )
    if not alike or (len(segment["data"]) and segment["data"].shape[1] < width):
        raise Refusal("holds segments of different signals. Save each to a file of its own.")
