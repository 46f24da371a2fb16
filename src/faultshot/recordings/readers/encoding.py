"""Turning a file's bytes into text, however it was saved."""

import io
import re
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from faultshot.recordings.problems import Refusal

_SAMPLE_BYTES = 2**20
_WINDOWS = ("cp874", "cp932", "gb18030", "cp949", "big5", *(f"cp{n}" for n in range(1250, 1259)))
_NO_TEXT = "is neither text nor a known format. Save it as WAV, CSV or MAT."


def open_text(path: Path) -> TextIO:
    """A recording in UTF-8, UTF-16 or Windows-1252, with any kind of line ending."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rstrip(bytes(range(128, 256)))  # It may end within a character.
    return path.open(encoding=_encoding(sample), errors="replace")


def decode(header: bytes) -> str:
    """The text of a recording's header."""
    return header.decode(_encoding(header), errors="replace")


def open_manifest(path: Path) -> TextIO:
    """A manifest in Unicode or in any code page of Windows.

    Recordings do not use this: with so many code pages, a lone `²` or `µ` is misread.
    """
    import chardet

    content = path.read_bytes()
    # Cells in plain ASCII say nothing of the code page, and would outvote a lone `ñ`.
    cells = (cell for cell in re.split(rb"[,;\t\n]", content) if not cell.isascii() or 0 in cell)
    encodings = ("utf-8", "utf-8-sig", "utf-16", *_WINDOWS)
    found = chardet.detect(b"\n".join(cells), include_encodings=encodings)
    if not found["encoding"]:
        raise Refusal(_NO_TEXT)
    return io.TextIOWrapper(io.BytesIO(content), found["encoding"], errors="replace")


def _encoding(sample: bytes) -> str:
    match = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise Refusal(_NO_TEXT)
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding
