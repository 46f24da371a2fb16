"""Opening a plant, and keeping it up to date."""

import copy
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Self

from faultshot.errors import InputError, OutputError, UsageError
from faultshot.plant import editing
from faultshot.plant.background import Background
from faultshot.plant.database import FILE_NAME as DATABASE_NAME
from faultshot.plant.database import Database
from faultshot.plant.records import Pending
from faultshot.plant.refreshing import Refresher, pending
from faultshot.plant.settings import FILE_NAME as SETTINGS_NAME
from faultshot.plant.settings import read_settings, stamp
from faultshot.plant.times import given_time
from faultshot.progress import Progress, silent

Folder = str | os.PathLike[str]


class PlantFolder:
    def __init__(self, folder: Folder, *, create: bool = True) -> None:
        if not os.fspath(folder):
            raise UsageError("An empty path was given. Name the plant's folder.")
        self.folder = Path(folder).absolute()
        self.files = (self.folder / SETTINGS_NAME, self.folder / DATABASE_NAME)
        self._settings_path, self._database = self.files[0], Database(self.files[1])
        self._background: Background | None = None
        if self.folder.is_file():
            raise UsageError(f"{folder} is a file, but a plant is a folder. Name that first.")
        if not create and not self.exists(folder):
            raise UsageError(
                f"{folder} is not a plant. Check the path, or add readings to it first."
            )
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"{folder} could not be made: {error.strerror}.") from error
        self._database.prepare()
        if editing.is_blank(self._settings_path):
            with self._database.writing() as db:
                if not db.execute("SELECT 1 FROM points").fetchone():
                    editing.start(self._settings_path)

    def __repr__(self) -> str:
        return f"Plant({str(self.folder)!r})"

    @staticmethod
    def exists(folder: Folder) -> bool:
        """Whether `folder` is a plant already."""
        return any(stamp(Path(folder, name)) for name in (SETTINGS_NAME, DATABASE_NAME))

    @property
    def name(self) -> str:
        """The `name` in plant.toml, or else the folder's."""
        with suppress(InputError):
            if name := read_settings(self._settings_path).name:
                return name
        return self.folder.resolve().name

    @property
    def time_zone(self) -> tzinfo | None:
        """The `time_zone` in plant.toml, if that has one and can be read."""
        with suppress(InputError):
            return read_settings(self._settings_path).time_zone
        return None

    def waiting_at_most(self, seconds: float) -> Self:
        """This plant, for a caller that would rather fail than wait long for another program."""
        plant = copy.copy(self)
        plant._database = replace(self._database, wait_seconds=seconds)
        return plant

    @contextmanager
    def in_background(self) -> Iterator[Self]:
        """This plant, for a program that keeps running. A thread judges its long histories again.

        Its changes return at once, and what they affect is `pending` meanwhile. What is left at the
        end is judged by whoever uses the plant next.
        """
        plant = copy.copy(self)
        plant._background = Background(Refresher(self._database).for_looking)
        with closing(plant._background):
            yield plant

    def refresh(self, *, jobs: int | None = None, progress: Progress = silent) -> None:
        """Follow plant.toml, and judge whatever has changed. With no change, nothing is written."""
        Refresher(self._database, self._background, jobs, progress).after_change()

    def pending(self) -> Pending:
        """How many points and readings are still to be judged."""
        with self._database.reading() as db:
            return pending(db)

    def _time(self, time: object) -> datetime | None:
        day_first = read_settings(self._settings_path).day_first
        return None if time in (None, "") else given_time(time, day_first)
