"""WAV and FLAC, through libsndfile. Integer samples are scaled to lie within +-1."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from faultshot.recordings.problems import Problem, Refusal
from faultshot.recordings.readers import tail_of
from faultshot.recordings.readers.contents import Contents, Track, cut_short

_EXACT_IN_FLOAT32 = frozenset({"PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "FLOAT"})
# Bytes that a tag editor may append without mending the header.
_TRAILING_TAGS = 4096
_HEADER_BYTES = 2**14
_CALIBRATIONS = (
    (rb"(?<!\d)1\d{6}(\d{5})(\d{5})", "m/s²"),
    (rb"(?<!\d)2\d{6}(\d{7})(\d{7})", "V"),
)
"""A version, a serial number and each channel's counts. The date of the calibration follows."""
_BROADCAST_TIME = re.compile(rb"(?s)bext.{324}(\d{4}).(\d\d).(\d\d)(\d\d).(\d\d).(\d\d)")


def read(path: Path, stack: ExitStack) -> Contents:
    sound = _open(path, stack)
    gains, unit = _calibration(path, sound.channels)
    dtype = "float32" if sound.subtype in _EXACT_IN_FLOAT32 else "float64"
    if sound.subtype == "PCM_16":  # NumPy scales these four times as quickly as libsndfile.
        dtype = "int16"

    def fetch(part: slice) -> NDArray[Any]:
        if sound.tell() != part.start:
            sound.seek(part.start)
        samples: NDArray[Any] = sound.read(part.stop - part.start, dtype, always_2d=True)
        if dtype == "int16":
            samples = samples * np.float32(2**-15)
        return samples * gains if unit else samples

    problems = []
    if _header_is_wrong(sound.extra_info, path.stat().st_size):
        if not sound.frames:
            raise Refusal("is cut short or unfinished: its header gives no samples. Save it again.")
        problems.append(cut_short(sound.frames))
    if not sound.subtype.startswith(("PCM", "FLOAT", "DOUBLE")):
        problems.append(Problem(f"Its compression ({sound.subtype}) loses detail. Record as PCM."))
    tracks = [
        Track("", sound.frames, fetch, column, sample_rate=float(sound.samplerate), unit=unit)
        for column in range(sound.channels)
    ]
    return Contents(tracks, problems=tuple(problems), has_axes=False)


def read_time(path: Path, stack: ExitStack) -> object:
    """From a broadcast WAV's `bext` chunk (EBU Tech 3285), or else from the date tag."""
    with path.open("rb") as file:
        stamp = _BROADCAST_TIME.search(file.read(_HEADER_BYTES))
    if stamp:
        return (b"%s-%s-%s %s:%s:%s" % stamp.groups()).decode()
    return _open(path, stack).date


def _open(path: Path, stack: ExitStack) -> Any:
    if path.suffix.lower() != ".raw":
        return stack.enter_context(soundfile.SoundFile(path))
    # By that name, soundfile would take the file for samples with no header.
    file = stack.enter_context(path.open("rb"))
    nameless = stack.enter_context(open(file.fileno(), "rb", closefd=False))  # noqa: SIM115
    return stack.enter_context(soundfile.SoundFile(nameless))


def _calibration(path: Path, channels: int) -> tuple[NDArray[Any], str | None]:
    """What full scale stands for in each channel, and its unit, where a `CAL1` chunk tells.

    Digiducer's USB sensors, and the programs that record them, give two channels' counts at 24 bits
    for one m/s², or for one volt. The chunk stands before the samples or after them.
    """
    with path.open("rb") as file:
        ends = file.read(_HEADER_BYTES) + tail_of(path, _TRAILING_TAGS)
    for pattern, unit in _CALIBRATIONS:
        found = re.search(rb"(?s)CAL1.{4}[ -~\0]{,40}?" + pattern + rb"\d{6}(?!\d)", ends)
        if found and channels <= 2 and all(counts := [*map(int, found.groups())][:channels]):
            return 2**23 / np.array(counts, np.float32), unit
    return np.ones(channels), None


def _header_is_wrong(log: str, size: int) -> bool:
    """libsndfile reads what a WAV's header and its length both allow. Only its log has both."""
    riff = re.search(r"(?im)^\s*riff(?: size)? *: (\d+)", log)
    data = re.search(r"(?m)^data : (\d+) \(should be (\d+)\)", log)
    if data and int(data[1]) > int(data[2]):
        return True
    return bool(riff and not size - _TRAILING_TAGS <= int(riff[1]) <= size)
