"""Sizes far above real use, past which a file is refused before it exhausts the machine."""

import zipfile
from pathlib import Path

from faultshot.recordings.problems import Refusal

MAX_CHANNELS = 1024
MAX_STREAMED_BYTES = 200 * 10**9
"""For formats read in blocks: a day of eight float channels at 51.2 kHz is 142 GB."""
MAX_WHOLE_BYTES = 2 * 10**9
"""For formats that their library reads in one piece, before and after unpacking."""
MAX_WORKBOOK_BYTES = 200 * 10**6
"""A workbook takes tens of times its size in memory. A full sheet of 8 columns is 100 MB."""
MAX_LOADED_VALUES = 500 * 10**6
"""Samples times channels in one `Recording`: 2 GB, or 2.7 hours of one channel at 51.2 kHz."""
MAX_JSON_BYTES = 200 * 10**6
"""Python's numbers take about five times the size of their text."""
MAX_VARIABLES = 100_000
"""Separate arrays, numbers and texts in one MAT, HDF5 or JSON file."""
MAX_SAMPLE_RATE = 10**8
"""Hz. Acoustic emission is recorded at up to 10 MHz."""
SHORTEST_SIGNAL = 64
"""Samples. Fewer give no spectrum. Beside a signal, they are settings or notes."""


def check_size(size: int, limit: int) -> None:
    """Refuse `size` bytes where they are over `limit`."""
    if size > limit:
        raise Refusal(
            f"holds {size / 1e9:.3g} GB, over the limit of {limit / 1e9:g} GB for its format. "
            "Split it, or save it as WAV, TDMS or NPY, which are read in blocks."
        )


def check_unpacked_size(path: Path) -> None:
    """Refuse a ZIP archive, such as a workbook, whose members are too large to read whole."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), MAX_WHOLE_BYTES)


def check_channels(count: int) -> None:
    """Refuse a file of `count` channels where they are too many."""
    if count > MAX_CHANNELS:
        raise Refusal(
            f"holds {count} channels, over the limit of {MAX_CHANNELS}. Save one recording to "
            "a file, with a column for each channel and a row for each sample."
        )
