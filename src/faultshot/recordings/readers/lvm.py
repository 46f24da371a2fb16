"""LabVIEW Measurement files. Segments with the same channels follow one another in time."""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

import lvm_read

from faultshot.recordings.limits import check_channels
from faultshot.recordings.problems import Refusal
from faultshot.recordings.readers.contents import SPECTRUM, Contents, Track, cut_short
from faultshot.recordings.readers.encoding import open_text
from faultshot.recordings.readers.facts import rate_of_step
from faultshot.recordings.readers.spool import Spool

# LabVIEW often writes the time step with six decimals: 0.000020 for 51.2 kHz, which is 2% off.
_STEP_ROUNDING = 0.5e-6
_CHUNK_CHARACTERS = 2**20


def read(path: Path, stack: ExitStack) -> Contents:
    with open_text(path) as file:
        header = re.match(r"(?s).*?\nX_Value[^\n]*\n", file.read(_CHUNK_CHARACTERS))
        if not header:
            raise Refusal("has no whole LabVIEW header. If it is a plain table, rename it to .txt.")
        # Not `lvm_read.read`, which unpickles a cache file if it finds one beside the recording.
        parsed = lvm_read.read_str(header[0])
        first = parsed[parsed["Segments"] - 1]
        if any("freq" in axis.lower() for axis in first.get("X_Dimension", [])):
            raise Refusal(SPECTRUM)
        names = first["Channel names"]
        names = names[:-1] if names[-1] == "Comment" else names
        check_channels(len(names))
        spool, cut, last, declared = Spool(len(names), float, stack), False, 0, 0
        file.seek(0)
        file.read(header.end())
        for text in _chunks(file):
            cut = not text.endswith("\n")
            for number, segment in enumerate(_segments(header[0], text[: text.rfind("\n") + 1])):
                _check_same(segment, first, len(names))
                if number or not spool.rows:
                    last, declared = spool.rows, segment.get("Samples", [0])[0]
                if len(segment["data"]):
                    spool.append(segment["data"][:, : len(names)])
    rounded = bool(re.search(r"(?m)^Delta_X\W0[.,]\d{6}\b(?![eE])", header[0]))
    # The header's values stand above their columns, from the second column on.
    shift = 0 if parsed.get("X_Columns") == "No" else 1
    steps = dict(enumerate(first.get("Delta_X", []), shift))
    units = dict(enumerate(first.get("Y_Unit_Label", []), shift))
    tracks = []
    for column, name in enumerate(names):
        # A step of 1 stands for no timing.
        if name == "X_Value":
            unit = "s" if steps.get(column + 1, 1) != 1 else None
            tracks.append(Track("time", spool.rows, spool.fetch, column, unit=unit))
        else:
            step = steps.get(column, math.nan)
            rate = rate_of_step(step) if step != 1 else None
            slack = _STEP_ROUNDING / step if rate and rounded else 0
            unit = units.get(column) or None
            tracks.append(Track(name, spool.rows, spool.fetch, column, rate, slack, unit))
    short = cut or spool.rows - last < declared
    return Contents(tracks, problems=(cut_short(spool.rows),) if short else ())


def _chunks(file: TextIO) -> Iterator[str]:
    """Runs of lines that end in a row of samples, never within a segment's header."""
    while lines := file.readlines(_CHUNK_CHARACTERS):
        while not re.match(r"\W*\d", lines[-1]) and (line := file.readline()):
            lines.append(line)
        yield "".join(lines)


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
