"""Files that a browser, a gateway or a broker sends. They wait in the plant's folder, and then go.

A sender must learn whether its file is bad, so that it can drop it, or whether the plant cannot
take it now, so that it keeps it. The second is `Unavailable`.
"""

import os
import re
import secrets
import shutil
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from faultshot.errors import InputError, OutputError, UsageError
from faultshot.plant.database import DamagedPlant
from faultshot.plant.plant import Plant
from faultshot.plant.records import Answer
from faultshot.plant.settings import read_settings
from faultshot.recordings import Entry
from faultshot.recordings.columns import parse_values
from faultshot.recordings.dates import DAY
from faultshot.recordings.manifest import find_manifest
from faultshot.windows import advice_on

FOLDER = ".uploads"
KEPT_SECONDS = DAY
"""Files that were left there, as by a kill, are deleted after this long."""
WAIT_SECONDS = 5
"""How long a sender waits for a locked database. Gateways give up after 10 to 30 s."""
_SMALL_BYTES, _LOOK_SECONDS = 2_000_000, 0.01
_DEEPEST, _LONGEST_BYTES = 12, 200
_UNSAFE = re.compile(r'[<>:"|?*\x00-\x1f\ud800-\udfff]|[. ]$')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)")


class Unavailable(OutputError):
    """The plant cannot take a reading now. The same one can be sent again later."""


def safe_name(name: str) -> str:
    """One file's or folder's name that means nothing special on any system."""
    name = _UNSAFE.sub("_", re.sub(r"[/\\]", "_", name))
    if len(name.encode()) > _LONGEST_BYTES:
        raise UsageError(f"The name {name[:40]}... is too long. Use a shorter one.")
    return f"_{name}" if _DEVICE.match(name) else name


def safe_path(name: str) -> Path:
    """A relative path that cannot lead out of the folder which it is joined to."""
    parts = [safe_name(part) for part in re.split(r"[/\\]", name) if part.strip(". ")]
    if not parts:
        raise UsageError("The file has no name. Give one with its ending, such as pump.wav.")
    return Path(*parts[-_DEEPEST:])


def new_folder(plant: Plant) -> Path:
    """An empty folder for files that are about to arrive."""
    top = plant.folder / FOLDER
    top.mkdir(exist_ok=True)
    for old in top.iterdir():
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > KEPT_SECONDS:
                shutil.rmtree(old)
    folder = top.resolve() / secrets.token_hex(8)
    folder.mkdir()
    return folder


@contextmanager
def passing(plant: Plant, name: str) -> Iterator[Path]:
    """The place for one file, which is deleted afterwards. Errors do not name that place."""
    name, folder = safe_path(name).name, None
    try:
        folder = new_folder(plant)
        yield folder / name
    except (InputError, UsageError) as error:
        error.args = (without_folder(plant, str(error)),)
        raise
    except OSError as error:
        way = advice_on(error, "Free some space, or check that you may write there.")
        cause = error.strerror or error
        raise Unavailable(f"The plant's folder could not be written: {cause}. {way}") from error
    finally:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)


def without_folder(plant: Plant, text: str) -> str:
    """A message about a file that was sent, without the place where that waited."""
    top, separator = re.escape(str((plant.folder / FOLDER).resolve())), re.escape(os.sep)
    return re.sub(rf"{top}{separator}\w+{separator}", "", text)


def received_entries(
    plant: Plant, path: Path, columns: Mapping[str, Any], *, bearing_table: Path | None = None
) -> list[Entry]:
    """The readings in a file that was sent alone. Nothing in it can name another file."""
    if "bearing_table" in columns:
        raise UsageError("A bearing table cannot be named here. Name it in plant.toml.")
    if find_manifest(path):
        raise InputError(f"{path.name} is a list of recordings. Send a recording itself.")
    parse_values(columns)  # Any other name is refused here, before it could be taken as an option.
    if bearing_table:  # It was sent too.
        columns = {**columns, "bearing_table": bearing_table}
    with _blaming_the_plant(InputError):
        read_settings(plant.files[0])
    with _blaming_the_plant(OutputError):
        return plant.waiting_at_most(WAIT_SECONDS).resolve(path, within=path.parent, **columns)


def add_received(plant: Plant, files: Sequence[Sequence[Entry]]) -> list[list[Answer]]:
    """Store and judge the entries of each file, and give its answers. Raises Unavailable."""
    top = (plant.folder / FOLDER).resolve()

    def folder_of(file: str) -> str:
        return Path(file).relative_to(top).parts[0]

    answers: dict[str, list[Answer]] = {folder_of(entries[0].file): [] for entries in files}
    # A bad file gets an answer and raises nothing, so any error is the plant's.
    with _blaming_the_plant(InputError, OutputError):
        entries = [entry for entries in files for entry in entries]
        for answer in plant.waiting_at_most(WAIT_SECONDS).add(entries, jobs=1):
            answers[folder_of(answer.file)].append(answer)
    return list(answers.values())


class Intake:
    """Takes the files of many senders at once. Those that wait together are stored together.

    Python runs one thread at a time, so senders that each did their own would only slow each other.
    """

    def __init__(self, plant: Plant) -> None:
        self._plant, self._turn = plant, threading.Lock()
        self._waiting: deque[tuple[Sequence[Entry], Future[list[Answer]]]] = deque()

    def add(self, entries: Sequence[Entry], size: int) -> list[Answer]:
        """The answers for one file of `size` bytes. A large one holds up no other."""
        if size > _SMALL_BYTES:
            return add_received(self._plant, [entries])[0]
        answers: Future[list[Answer]] = Future()
        self._waiting.append((entries, answers))
        while not answers.done():
            if self._turn.acquire(blocking=False):
                try:
                    self._store([self._waiting.popleft() for _ in range(len(self._waiting))])
                finally:
                    self._turn.release()
            wait([answers], _LOOK_SECONDS)
        return answers.result()

    def _store(self, files: Sequence[tuple[Sequence[Entry], Future[list[Answer]]]]) -> None:
        try:
            added = add_received(self._plant, [entries for entries, _ in files]) if files else []
        except Exception as error:
            for file in files:
                if len(files) == 1 or isinstance(error, Unavailable):
                    file[1].set_exception(error)
                else:  # It may be one file's fault.
                    self._store([file])
        else:
            for (_, answers), found in zip(files, added, strict=True):
                answers.set_result(found)


@contextmanager
def _blaming_the_plant(*kinds: type[Exception]) -> Iterator[None]:
    try:
        yield
    except DamagedPlant:
        raise
    except kinds as error:
        raise Unavailable(str(error)) from error
