"""LabVIEW Measurement files. Segments with the same channels follow one another in time."""

import math
import re
from contextlib import ExitStack
from pathlib import Path

import lvm_read
import numpy as np

from faultshot.recordings.problems import Refusal
from faultshot.recordings.readers.contents import SPECTRUM, Contents, Track, cut_short
from faultshot.recordings.readers.encoding import open_text
from faultshot.recordings.readers.facts import rate_of_step

# LabVIEW often writes the time step with six decimals: 0.000020 for 51.2 kHz, which is 2% off.
_STEP_ROUNDING = 0.5e-6


def read(path: Path, stack: ExitStack) -> Contents:
    with open_text(path) as file:
        text = file.read()
    whole_lines = text[: text.rfind("\n") + 1]
    # Not `lvm_read.read`, which unpickles a cache file if it finds one beside the recording.
    parsed = lvm_read.read_str(whole_lines)
    segments = [parsed[n] for n in range(parsed["Segments"]) if len(parsed[n]["data"])]
    if not segments:
        return Contents([])
    first = segments[0]
    if any("freq" in axis.lower() for axis in first.get("X_Dimension", [])):
        raise Refusal(SPECTRUM)
    for key in ("Channel names", "Delta_X"):
        if any(str(segment.get(key)) != str(first.get(key)) for segment in segments):
            raise Refusal("holds segments of different signals. Save each to a file of its own.")
    data = np.concatenate([segment["data"] for segment in segments])
    names = first["Channel names"][: data.shape[1]]
    # The header's values stand above their columns, from the second column on.
    shift = 0 if parsed.get("X_Columns") == "No" else 1
    steps, units = (
        dict(enumerate(first.get(key, []), shift)) for key in ("Delta_X", "Y_Unit_Label")
    )
    rounded = re.search(r"(?m)^Delta_X\W0[.,]\d{6}\b(?![eE])", text)
    tracks, fetch = [], data.__getitem__
    for column, name in enumerate(names):
        if name == "X_Value":
            step = steps.get(column + 1, 1)
            tracks.append(Track("time", len(data), fetch, column, unit="s" if step != 1 else None))
        elif name != "Comment":
            step = steps.get(column, math.nan)  # A step of 1 stands for no timing.
            rate = rate_of_step(step) if step != 1 else None
            slack = _STEP_ROUNDING / step if rate and rounded else 0
            tracks.append(
                Track(name, len(data), fetch, column, rate, slack, units.get(column) or None)
            )
    problems = []
    if whole_lines != text or len(segments[-1]["data"]) < segments[-1].get("Samples", [0])[0]:
        problems.append(cut_short(len(data)))
    return Contents(tracks, problems=tuple(problems))
