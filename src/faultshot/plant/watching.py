"""Following a folder, and adding each recording to a plant once it is whole.

The system's notices of new files are quick, but a network share sends none. So the folder is also
listed at intervals, and that listing alone would do.
"""

import math
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faultshot.errors import FaultshotError, FaultshotWarning, InputError, UsageError
from faultshot.plant.database import DamagedPlant
from faultshot.plant.interface.folder import Folder
from faultshot.plant.notify import delivering
from faultshot.plant.placing import check_options
from faultshot.plant.plant import Plant
from faultshot.plant.queries import refused
from faultshot.plant.records import Answer
from faultshot.plant.settings import stamp
from faultshot.progress import Progress, silent
from faultshot.recordings import Entry
from faultshot.recordings.folders import CLUTTER, is_recording
from faultshot.recordings.manifest import find_manifest

SETTLE_SECONDS = 2
"""A file is read once it has not changed for this long."""
PATIENCE_SECONDS = 60
"""A file that is locked, or holds less than its header declares, is given this long to go on."""
POLL_SECONDS = 5
"""The least time between two listings. A large folder is listed for a twentieth of the time."""
_TICK = 0.25


def warn(text: str) -> None:
    warnings.warn(text, FaultshotWarning, stacklevel=2)


def watch(
    plant: Plant,
    folder: Folder,
    *,
    stop: threading.Event | None = None,
    report: Callable[[str], None] = warn,
    names: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **columns: Any,
) -> Iterator[Answer]:
    """Yield the answer for each file that is in `folder` or arrives in it, until `stop` is set.

    Whatever goes wrong but may pass, such as a full disk or a failed delivery, goes to `report`.

        for answer in watch(Plant("works"), "incoming/"):
            print(answer.machine, answer.point, answer.severity)
    """
    check_folder(folder)
    check_options(names, columns)
    top = Path(os.path.abspath(folder))  # noqa: PTH100 - pathlib keeps "..".
    running: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "progress": progress}
    with plant.in_background() as plant, delivering(plant.deliver, report):
        inbox = _Inbox(plant, top, {"within": top, "names": names, **columns})
        plant.refresh(jobs=jobs, progress=progress)
        followed, trouble, resume = stamp(plant.files[0]), None, 0.0
        for paths in _notices(inbox.folder, stop or threading.Event()):
            inbox.look(paths, report)
            ready, settings = inbox.ready(), stamp(plant.files[0])
            if time.monotonic() < resume or not (ready or trouble or settings != followed):
                continue
            try:
                plant.refresh(jobs=jobs)
                if settings != followed:  # It may now say what a refused file lacked.
                    inbox.try_again()
                entries, failures = inbox.entries(ready)
                yield from failures
                answers = plant.add(entries, **running).without_known_rows() if entries else ()
                yield from inbox.done(ready, entries, answers)
                followed, trouble = settings, None
            except DamagedPlant:
                raise
            except FaultshotError as error:
                if str(error) != trouble:
                    report(f"{error} New readings wait until that is mended.")
                trouble, resume = str(error), time.monotonic() + POLL_SECONDS


def check_folder(folder: Folder) -> None:
    if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises on a name that is too long.
        raise UsageError(f"`watch` follows one folder, and {folder} is none. Check the path.")


@dataclass
class _Refusal:
    """Why a file was not used. It is tried again, as a lock can come and go at any moment."""

    reason: str | None
    wait: float
    due: float


class _Inbox:
    """The files of the folder: which are waiting to settle, and which are done."""

    def __init__(self, plant: Plant, folder: Path, options: dict[str, Any]) -> None:
        self.plant, self.folder, self.options = plant, folder, options
        self._stamps: dict[str, object] = {}
        self._waiting: dict[str, float] = {}
        """When each may be read."""
        self._held: set[str] = set()
        """Those that were cut short, and are given more time."""
        self._locked: dict[str, float] = {}
        """Those that cannot be opened, and when that is to be reported."""
        self._manifests: set[Path] = set()
        self._rows: dict[Entry, object] = {}
        """The rows of manifests that are done, each with its file's stamp then."""
        self._refused: dict[str, dict[str, _Refusal]] = {}
        """By path, and then by the entry's name, since a file may hold many readings."""
        self._next_listing, self._missing = 0.0, False

    def look(self, paths: Iterable[str], report: Callable[[str], None]) -> None:
        """Take note of changes: at `paths`, and at intervals in all of the folder."""
        started = time.monotonic()
        for path in {*self._waiting, *(file for top in paths for file in self._files(top))}:
            self._notice(path)
        if started >= self._next_listing:
            self._list(report)
            self._next_listing = started + max(POLL_SECONDS, 20 * (time.monotonic() - started))
        for path in self.ready():
            self._hold_if_locked(path, report)

    def ready(self) -> list[str]:
        now = time.monotonic()
        return sorted(path for path, due in self._waiting.items() if due <= now)

    def try_again(self, paths: Iterable[str] | None = None) -> None:
        """Read files again that were refused: by default all of them."""
        again = set(self._refused if paths is None else paths)
        if again:
            self._waiting |= dict.fromkeys(again - self._waiting.keys(), 0)
            self._rows = {row: at for row, at in self._rows.items() if _path(row) not in again}

    def entries(self, ready: list[str]) -> tuple[list[Entry], list[Answer]]:
        """What these files add, and the answer for each manifest that cannot be used."""
        paths = [Path(path) for path in ready]
        self._manifests = {path for path in self._manifests - set(paths) if path.exists()}
        self._manifests |= {p for p in paths if (table := find_manifest(p)) and not table.is_result}
        # As without watching, a manifest speaks for its folder and all below it.
        ruled = {path.parent for path in self._manifests}
        sources = dict.fromkeys(
            next((top for top in reversed(path.parents) if top in ruled), path) for path in paths
        )
        loose = [p for p in sources if p not in ruled and is_recording(p) and not find_manifest(p)]
        found, failures = self._resolved([*(p for p in sources if p in ruled), *loose])
        entries, unsettled = [], self._waiting.keys() - ready
        for entry in found:
            path = _path(entry)
            if path in unsettled or self._rows.get(entry, "new") == stamp(Path(path)):
                continue
            if path not in self._held and _is_cut_short(entry):
                self._held.add(path)
                self._waiting[path] = time.monotonic() + PATIENCE_SECONDS
                unsettled.add(path)
            else:
                entries.append(entry)
        ready[:] = [path for path in ready if path not in unsettled]
        return entries, failures

    def done(
        self, ready: list[str], entries: list[Entry], answers: Iterable[Answer]
    ) -> Iterator[Answer]:
        """The answers, less those that only repeat what was said of a refused file."""
        for path in ready:
            del self._waiting[path]
        paths = {entry.file: _path(entry) for entry in entries}
        tried = {*ready, *paths.values()}
        before = {path: self._refused.pop(path) for path in tried & self._refused.keys()}
        for entry in entries:
            if entry.origin:
                path = paths[entry.file]
                self._rows[entry] = self._stamps.get(path) or stamp(Path(path))
        for answer in answers:
            path = paths.get(answer.file, answer.file)
            earlier = before.get(path, {}).get(answer.file)
            if answer.status == "unusable":
                wait = 2 * earlier.wait if earlier else POLL_SECONDS
                due = math.inf if answer.reading else time.monotonic() + wait
                self._refused.setdefault(path, {})[answer.file] = _Refusal(answer.reason, wait, due)
            is_repeat = earlier.reason == answer.reason if earlier else path in before
            if answer.new or not is_repeat:
                yield answer

    def _resolved(self, sources: list[Path]) -> tuple[list[Entry], list[Answer]]:
        """Sources are taken together, since their names show where a pattern parts them."""
        try:
            return self.plant.resolve(sources, **self.options) if sources else [], []
        except (InputError, UsageError) as error:
            if len(sources) == 1:
                return [], [refused(str(sources[0]), str(error))]
        half = len(sources) // 2
        first, second = self._resolved(sources[:half]), self._resolved(sources[half:])
        return first[0] + second[0], first[1] + second[1]

    def _list(self, report: Callable[[str], None]) -> None:
        missing = not self.folder.is_dir()
        if missing and not self._missing:
            report(f"{self.folder} cannot be reached. It is followed again once it is back.")
        self._missing = missing
        if missing:
            return
        for path in {*self._files(str(self.folder)), *self._stamps}:
            self._notice(path)
        now = time.monotonic()
        self.try_again(
            path
            for path, refusals in self._refused.items()
            if any(refusal.due <= now for refusal in refusals.values())
        )

    def _hold_if_locked(self, path: str, report: Callable[[str], None]) -> None:
        """On Windows a file cannot be opened while it is written, or scanned for viruses."""
        try:
            if Path(path).is_file():  # Opening a pipe would wait for its writer.
                with Path(path).open("rb") as file:
                    file.read(1)
        except OSError as error:
            now = time.monotonic()
            self._waiting[path] = now + SETTLE_SECONDS
            if now > self._locked.setdefault(path, now + PATIENCE_SECONDS):
                self._locked[path] = math.inf
                report(f"{path} could not be read: {error.strerror}. It is added once it can be.")
        else:
            self._locked.pop(path, None)

    def _notice(self, path: str) -> None:
        now = stamp(Path(path))
        if now == self._stamps.get(path):
            return
        self._held.discard(path)
        self._refused.pop(path, None)
        if now:
            self._stamps[path], self._waiting[path] = now, time.monotonic() + SETTLE_SECONDS
        else:
            del self._stamps[path]
            self._waiting.pop(path, None)
            self._locked.pop(path, None)

    def _files(self, top: str) -> Iterator[str]:
        """The files at or below `top`, without hidden ones and the plant's.

        Opening the plant's database as a file would take away this process's locks on it.
        """
        place = Path(top)
        if not place.is_relative_to(self.folder):
            return
        if any(map(CLUTTER.match, place.relative_to(self.folder).parts)):
            return
        files = _files_below(top) if os.path.isdir(top) else [top]  # noqa: PTH112
        plant_files = tuple(path.name for path in self.plant.files)
        for path in files:
            if path != str(self.folder) and not Path(path).name.startswith(plant_files):
                yield path


def _files_below(top: str) -> Iterator[str]:
    visited = set()
    for folder, folders, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = [name for name in folders if not CLUTTER.match(name)]
        yield from (os.path.join(folder, n) for n in names if not CLUTTER.match(n))  # noqa: PTH118


def _path(entry: Entry) -> str:
    file = entry.source if isinstance(entry.source, Path) else entry.file
    return os.path.abspath(entry.folder / file)  # noqa: PTH100 - pathlib keeps "..".


def _is_cut_short(entry: Entry) -> bool:
    """Whether a file that changed a moment ago holds less than its header declares."""
    changed = stamp(Path(_path(entry)))
    if not changed or abs(time.time() - changed[1] / 1e9) > PATIENCE_SECONDS:
        return False
    try:
        with entry.open() as survey:
            flaws = [problem.text for problem in survey.contents.problems]
    except InputError as error:
        flaws = [str(error)]
    return not changed[0] or any("is cut short" in flaw for flaw in flaws)


def _notices(folder: Path, stop: threading.Event) -> Iterator[list[str]]:
    """The paths that the system says have changed, about four times a second."""
    import watchfiles

    tick = round(1000 * _TICK)
    # The system may have no watches left to give. Listing the folder goes on without them.
    with suppress(OSError, RuntimeError):
        for changes in watchfiles.watch(
            folder,
            watch_filter=None,
            debounce=tick,
            stop_event=stop,
            rust_timeout=tick,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            yield [path for _, path in changes]
    while not stop.wait(_TICK):
        yield []
