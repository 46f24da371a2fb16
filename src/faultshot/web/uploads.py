"""Files that a browser or a gateway sends. They wait inside the plant's folder, and then go."""

import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request

from faultshot.errors import InputError, UsageError
from faultshot.plant import NotFound, Plant
from faultshot.recordings import Entry
from faultshot.recordings.columns import parse_values
from faultshot.recordings.manifest import find_manifest
from faultshot.web.batch import Batch

FOLDER = ".uploads"
MOST_BYTES = 500_000_000
"""Of one file. It holds ten minutes of four channels at 51.2 kHz."""
_KEPT_SECONDS = 86_400
"""An upload that nobody finished is deleted after this long."""
_MOST_RECENT = 5
_DEEPEST, _LONGEST_BYTES = 12, 200
_UNSAFE = re.compile(r'[<>:"|?*\x00-\x1f\ud800-\udfff]|[. ]$')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)")


class TooLarge(InputError):
    """An upload over `MOST_BYTES`."""

    def __init__(self) -> None:
        super().__init__(
            f"The file is larger than the limit of {MOST_BYTES // 10**6} MB. Split it, or add it "
            "with the command faultshot monitor."
        )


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


async def receive(request: Request, path: Path, modified: float | None = None) -> None:
    """Write the request's body to `path`. One that says it is too large is not read at all."""
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise TooLarge
    path.parent.mkdir(parents=True, exist_ok=True)
    size = 0
    try:
        with path.open("xb") as file:
            async for chunk in request.stream():
                if (size := size + len(chunk)) > MOST_BYTES:
                    raise TooLarge
                await run_in_threadpool(file.write, chunk)
    except FileExistsError:
        raise InputError("Another file has the same name. Add this one by itself.") from None
    except BaseException as error:
        path.unlink(missing_ok=True)
        if isinstance(error, ClientDisconnect):
            raise InputError("The file did not arrive whole. Send it again.") from None
        raise
    if modified:  # It dates a reading that has no other time.
        with suppress(OverflowError, ValueError, OSError):
            os.utime(path, (modified, modified))


def single_entry(plant: Plant, path: Path, columns: Mapping[str, str]) -> Entry:
    """The recording in a file that was sent alone."""
    if "bearing_table" in columns:
        raise UsageError("A bearing table cannot be named here. Name it in plant.toml.")
    if find_manifest(path):
        raise InputError(f"{path.name} is a list of recordings. Send a recording itself.")
    parse_values(columns)  # Any other name is refused here, before it could be taken as an option.
    given: dict[str, Any] = dict(columns)
    return plant.resolve(path, **given)[0]


class Uploads:
    """The batches of files that wait for their user's word."""

    def __init__(self) -> None:
        self._batches: dict[str, Batch] = {}

    def start(self, plant: Plant) -> Batch:
        top = plant.folder / FOLDER
        top.mkdir(exist_ok=True)
        for old in top.iterdir():
            with suppress(OSError):
                if time.time() - old.stat().st_mtime > _KEPT_SECONDS:
                    self._batches.pop(old.name, None)
                    shutil.rmtree(old)
        batch = Batch(top.resolve() / secrets.token_hex(8))
        batch.folder.mkdir()
        self._batches[batch.id] = batch
        return batch

    def get(self, key: str) -> Batch:
        if batch := self._batches.get(key):
            return batch
        raise NotFound("These files are no longer here. Add them again.")

    def recent(self, plant: Plant) -> list[Batch]:
        """The last batches that were read, newest first, for a user who has left their page."""
        top, each = (plant.folder / FOLDER).resolve(), list(self._batches.values())[::-1]
        return [own for own in each if own.is_read and own.folder.parent == top][:_MOST_RECENT]

    def discard(self, key: str) -> None:
        if batch := self._batches.pop(key, None):
            batch.delete_files()

    def close(self) -> None:
        for key in list(self._batches):
            self.discard(key)

    @contextmanager
    def passing(self, plant: Plant, name: str) -> Iterator[Path]:
        """The place for one file, which is deleted afterwards. Errors do not name that place."""
        batch = self.start(plant)
        try:
            yield batch.folder / safe_path(name).name
        except (InputError, UsageError) as error:
            error.args = (batch.without_folder(str(error)),)
            raise
        finally:
            self.discard(batch.id)
