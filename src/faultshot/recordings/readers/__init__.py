"""The table of file formats. Each has a module whose `read(path, stack)` gives `Contents`."""

import importlib
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from faultshot.errors import FaultshotError, InputError
from faultshot.recordings import limits
from faultshot.recordings.problems import Refusal
from faultshot.recordings.readers.contents import Contents


@dataclass(frozen=True)
class Format:
    """A kind of file. Its module, and so its library, is imported when one is first read."""

    name: str
    module: str
    suffixes: tuple[str, ...]
    max_bytes: int = limits.MAX_STREAMED_BYTES


TEXT = Format("delimited text", "text", (".csv", ".tsv", ".txt", ".dat", ".asc"))
EXCEL = Format(
    "Excel", "excel", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), limits.MAX_WORKBOOK_BYTES
)
FORMATS = (
    Format("WAV", "audio", (".wav", ".wave", ".w64", ".rf64")),
    Format("FLAC", "audio", (".flac",)),
    Format("MAT", "matlab", (".mat",)),
    Format("TDMS", "tdms", (".tdms",)),
    Format("UFF", "uff", (".uff", ".unv", ".uff58"), limits.MAX_WHOLE_BYTES),
    Format("LVM", "lvm", (".lvm",)),
    Format("NPY", "npy", (".npy",)),
    Format("NPZ", "npz", (".npz",), limits.MAX_WHOLE_BYTES),
    Format("Parquet", "parquet", (".parquet", ".pq")),
    EXCEL,
    TEXT,
)
FORMAT_OF = {suffix: kind for kind in FORMATS for suffix in kind.suffixes}
FORMAT_NAMES = ", ".join(kind.name for kind in FORMATS)


def open_contents(path: Path, stack: ExitStack) -> Contents:
    """Open a file until `stack` closes. One with an unknown suffix is tried as text."""
    kind = FORMAT_OF.get(path.suffix.lower(), TEXT)
    size = path.stat().st_size
    if not path.is_file():
        raise Refusal("is not an ordinary file. Save the recording to a file, and name that.")
    if not size:
        raise Refusal("is empty. Copy or export it again.")
    limits.check_size(size, kind.max_bytes)
    path.open("rb").close()  # Libraries word a lack of permission as if the file were damaged.
    contents: Contents = importlib.import_module(f"{__name__}.{kind.module}").read(path, stack)
    tracks = [track for track in contents.tracks if track.samples]
    if not tracks:
        raise Refusal("holds no signal. Export the time waveform as real numbers.")
    limits.check_channels(len(tracks))
    return replace(contents, tracks=tracks)


@contextmanager
def guarded(name: str) -> Iterator[None]:
    """Turn every failure to read the file called `name` into an InputError, with no warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except FaultshotError:
        raise
    except Refusal as refusal:
        raise InputError(f"{name} {refusal}") from None
    except FileNotFoundError as error:
        raise InputError(f"{name} does not exist. Check the path.") from error
    except MemoryError as error:
        raise InputError(f"{name} does not fit in memory, or is damaged. Split it.") from error
    # On a damaged file the formats' libraries raise anything, from IndexError to bare Exception.
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name} could not be read: {error.strerror}.") from error
        detail = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise InputError(
            f"{name} is damaged, cut short, or not the format that its suffix says ({detail}). "
            "Copy or export it again."
        ) from error
