"""Universal files: the time responses among their data sets 58 and 58b."""

from contextlib import ExitStack
from pathlib import Path

import pyuff

from faultshot.recordings.limits import check_channels
from faultshot.recordings.problems import Problem, Refusal
from faultshot.recordings.readers.contents import SPECTRUM, Contents, Track, cut_short
from faultshot.recordings.readers.facts import rate_of_step

_TIME_RESPONSE, _GENERAL = 1, 0
_TIME_AXIS = 17


def read(path: Path, stack: ExitStack) -> Contents:
    file = pyuff.UFF(str(path))
    numbers = [number for number, kind in enumerate(file.get_set_types()) if kind == 58]
    if not numbers:
        raise Refusal("holds no whole data set 58. Copy it again, or export the time waveform.")
    check_channels(len(numbers))
    tracks, problems = [], []
    for number in numbers:
        found = file.read_sets(number)
        values, declared = found["data"], found["num_pts"]
        kind, on_time = found["func_type"], found["abscissa_spec_data_type"] == _TIME_AXIS
        if values.dtype.kind == "c" or not (
            kind == _TIME_RESPONSE or (kind == _GENERAL and on_time)
        ):
            continue
        samples = min(len(values), declared)
        if samples < declared:
            problems.append(cut_short(samples, declared))
        name, rate = _text(found["id1"]) or _text(found["rsp_ent_name"]), None
        if found["abscissa_spacing"]:
            rate = rate_of_step(found["abscissa_inc"])
        else:
            tracks.append(Track("time", samples, found["x"].__getitem__, unit="s"))
        unit = _text(found["ordinate_axis_units_lab"]) or None
        tracks.append(Track(name, samples, values.__getitem__, sample_rate=rate, unit=unit))
    if not tracks:
        raise Refusal(SPECTRUM)
    with path.open("rb") as raw:
        raw.seek(max(0, path.stat().st_size - 256))
        # pyuff passes over a last data set that lacks its closing line.
        if not raw.read().rstrip(b" \r\n\0\x1a").endswith(b"    -1"):
            problems.append(Problem("The file is cut short: its last data set was not read."))
    return Contents(tracks, problems=tuple(problems))


def _text(field: str) -> str:
    """A text field, where NONE stands for an empty one."""
    return "" if field.strip().upper() == "NONE" else field.strip()
