"""The table of file formats. Each has a module whose `read(path, stack)` gives `Contents`.

Its `read_time(path, stack)` gives the time of recording that the file states, or None. That is
a text, a number or a date for `parse_time`, and is found without decoding a long signal.

To add a format, write its module and add a line to `FORMATS`. Add a writer to
tests/recordings/conftest.py, and the tests for round trips, blocks and truncation will run on it.
The parsers are fuzzed briefly with the other tests. For a long run, set `FAULTSHOT_FUZZ=5000` and
run tests/recordings/test_fuzz.py.
"""

import importlib
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

from faultshot.errors import FaultshotError, InputError, MissingExtraError
from faultshot.recordings import limits
from faultshot.recordings.problems import Refusal
from faultshot.recordings.readers.contents import Contents
from faultshot.windows import advice_on


@dataclass(frozen=True)
class Format:
    """A kind of file. Its module, and so its library, is imported when one is first read."""

    name: str
    module: str
    suffixes: tuple[str, ...]
    signature: bytes = b"(?!)"
    """The pattern of a file's first bytes."""
    max_bytes: int = limits.MAX_STREAMED_BYTES

    @property
    def reader(self) -> ModuleType:
        return importlib.import_module(f"{__name__}.{self.module}")


HEAD_BYTES = 2**14
_SIGNATURE_BYTES, _TAIL_BYTES = 1024, 2**17
TEXT = Format("delimited text", "text", (".csv", ".tsv", ".txt", ".dat", ".asc", ".odx"))
JSON = Format(
    "JSON",
    "json",
    (".json", ".jsonl"),
    rb'\s*(\{\s*"|\[\s*[-\[{\d](?!\d*[-:]))',
    limits.MAX_JSON_BYTES,
)
EXCEL = Format(
    "Excel",
    "excel",
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    rb"\xd0\xcf\x11\xe0",
    limits.MAX_WORKBOOK_BYTES,
)
PARQUET = Format("Parquet", "parquet", (".parquet", ".pq"), rb"PAR1")
GZIP = Format("gzip", "archive", (".gz", ".gzip"), rb"\x1f\x8b\x08")
ZIP = Format("ZIP", "archive", (".zip",), rb"PK(\x03\x04|\x05\x06)")
FORMATS = (
    Format("WAV", "audio", (".wav", ".wave", ".w64", ".rf64"), rb"(RIF[FX]|RF64)....WAVE|riff\."),
    Format("FLAC", "audio", (".flac",), rb"fLaC"),
    Format("MAT", "matlab", (".mat",), rb"MATLAB \d\.\d MAT-file"),
    Format("HDF5", "hdf5", (".h5", ".hdf5", ".hdf"), rb"\x89HDF"),
    Format("TDMS", "tdms", (".tdms",), rb"TDSm"),
    Format(
        "UFF",
        "uff",
        (".uff", ".unv", ".uff58", ".ufb", ".bunv"),
        rb"\s*    -1 *\r?\n {2,4}\d{2,4}[b\s].*[A-Za-z]",
        limits.MAX_WHOLE_BYTES,
    ),
    Format("LVM", "lvm", (".lvm",), rb"LabVIEW Measurement"),
    Format("NPY", "npy", (".npy",), rb"\x93NUMPY"),
    Format("NPZ", "npz", (".npz",), rb"PK\x03\x04.{26}[ -~]+\.npy", limits.MAX_WHOLE_BYTES),
    Format("ASAM MDF", "mdf", (".mf4", ".mdf"), rb"(MDF     |UnFinMF )\d\.\d"),
    Format("enDAQ IDE", "ide", (".ide",), rb"\x1aE\xdf\xa3.{,64}mide", limits.MAX_WHOLE_BYTES),
    Format("imc", "imc", (".raw",), rb"\|CF,2,", limits.MAX_IMC_BYTES),
    PARQUET,
    JSON,
    EXCEL,
    GZIP,
    ZIP,
    TEXT,
)
FORMAT_OF = {suffix: kind for kind in FORMATS for suffix in kind.suffixes}
FORMAT_NAMES = ", ".join(kind.name for kind in FORMATS)


def format_of(path: Path) -> Format:
    """The format that a file's first bytes show. The suffix decides only where they show none."""
    size = path.stat().st_size
    if not path.is_file():
        raise Refusal("is not an ordinary file. Save the recording to a file, and name that.")
    if not size:
        raise Refusal("is empty. Copy or export it again.")
    with path.open("rb") as file:
        head = file.read(_SIGNATURE_BYTES).removeprefix(b"\xef\xbb\xbf")
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16.
        head = head[2:].replace(b"\0", b"")
    named = FORMAT_OF.get(path.suffix.lower(), TEXT)
    kind = next((kind for kind in FORMATS if re.match(kind.signature, head, re.DOTALL)), None)
    if kind is None:
        is_text = not re.search(rb"[\0-\x08]|" + named.signature, head, re.DOTALL)
        kind = TEXT if is_text or named in (GZIP, ZIP) else named
    elif kind is ZIP and re.search(rb"xl/workbook\.|META-INF/manifest|content\.xml", tail_of(path)):
        kind = EXCEL
    limits.check_size(size, kind.max_bytes)
    return kind


def tail_of(path: Path, size: int = _TAIL_BYTES) -> bytes:
    """The end of a file, where a ZIP archive lists its members."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - size))
        return file.read()


def stated_time(path: Path) -> object:
    """The time of recording in a file's header, for `parse_time`. None if it states none."""
    with ExitStack() as stack:
        return format_of(path).reader.read_time(path, stack)


def open_contents(path: Path, stack: ExitStack) -> Contents:
    """Open a file until `stack` closes."""
    kind, named = format_of(path), FORMAT_OF.get(path.suffix.lower(), TEXT)
    try:
        contents: Contents = kind.reader.read(path, stack)
    except Refusal as refusal:
        if kind is not TEXT or named is TEXT:
            raise
        raise Refusal(f"is no {named.name} file, but plain text. As text, it {refusal}") from None
    tracks = [track for track in contents.tracks if track.samples]
    if not (tracks or contents.records):
        raise Refusal("holds no signal. Export the time waveform as real numbers.")
    limits.check_channels(len(tracks))
    return replace(contents, tracks=tracks)


@contextmanager
def guarded(name: str) -> Iterator[None]:
    """Turn every failure to read the file called `name` into an InputError, with no warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except MissingExtraError as error:  # The other files of a batch may not need it.
        raise InputError(f"{name} cannot be read yet. {error}") from error
    except FaultshotError:
        raise
    except Refusal as refusal:
        raise InputError(f"{name} {refusal}") from None
    except FileNotFoundError as error:
        way = advice_on(error, "Check the path.")
        raise InputError(f"{name} does not exist. {way}") from error
    except MemoryError as error:
        raise InputError(f"{name} does not fit in memory, or is damaged. Split it.") from error
    # On a damaged file the formats' libraries raise anything, from IndexError to bare Exception.
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            text = f"{name} could not be read: {error.strerror}. {advice_on(error, '')}"
            raise InputError(text.strip()) from error
        detail = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise InputError(
            f"{name} is damaged, cut short, or not in a known format ({detail}). "
            "Copy or export it again."
        ) from error
