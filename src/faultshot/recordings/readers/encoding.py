"""Opening a text file, however it was saved."""

from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from faultshot.recordings.problems import Refusal

_SAMPLE_BYTES = 2**20


def open_text(path: Path) -> TextIO:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with any kind of line ending."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rstrip(bytes(range(128, 256)))  # It may end within a character.
    match = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise Refusal("is neither text nor a known format. Save it as WAV, CSV or MAT.")
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    return path.open(encoding=encoding, errors="replace")
