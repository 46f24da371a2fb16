"""Reading and changing the description of machines in plant.toml."""

import os
from pathlib import Path
from typing import Any

from faultshot.plant import editing, sheet
from faultshot.plant.describing import DescribedMachine
from faultshot.plant.interface.folder import PlantFolder
from faultshot.plant.names import checked_name
from faultshot.plant.settings import read_settings
from faultshot.plant.sheet import SheetRow
from faultshot.recordings.setup import Setup


class Describing(PlantFolder):
    def describe(self, machine: str, point: str | None = None, /, **keys: Any) -> None:
        """Set keys in plant.toml, and judge the history again. None or "" removes a key.

        plant.describe("feed pump 7", rpm=1480, type="feed pump")
        plant.describe("feed pump 7", "motor drive end", bearing="6312")
        """
        with self._database.writing():
            editing.write_keys(self._settings_path, *_names(machine, point), keys)
        self.refresh()

    def sheet(self) -> bytes:
        """The machines and points as CSV, to change in a spreadsheet for `describe_sheet`."""
        return sheet.sheet_csv(read_settings(self._settings_path))

    def preview_sheet(self, path: str | os.PathLike[str]) -> list[SheetRow]:
        """What each row of a CSV or Excel file would change, or what is wrong with it."""
        return sheet.read_sheet(Path(path), self._settings_path)

    def describe_sheet(self, path: str | os.PathLike[str]) -> None:
        """Describe many machines at once. With a problem in any row, nothing changes."""
        rows = self.preview_sheet(path)
        with self._database.writing():
            sheet.apply_sheet(rows, self._settings_path)
        self.refresh()

    def configure(self, **keys: Any) -> None:
        """Set keys at the top of plant.toml. None or "" removes a key.

        plant.configure(time_zone="Europe/Oslo", day_first=True)
        """
        with self._database.writing():
            editing.write_top_keys(self._settings_path, keys)
        self.refresh()

    def described(self, machine: str, point: str | None = None) -> dict[str, Any]:
        """The keys that plant.toml has in the table of this machine or point itself."""
        return dict(read_settings(self._settings_path).of(machine, point).keys)

    def setup(self, machine: str, point: str | None = None, /, **keys: Any) -> Setup:
        """All that holds for a machine or a point, as it would be with `keys`. Nothing is saved."""
        described = self.machine_with(machine, point, **keys)
        return (described.point(point) if point else described).setup

    def machine_with(
        self, machine: str, point: str | None = None, /, **keys: Any
    ) -> DescribedMachine:
        """A whole machine as it would be with `keys` in its table, or in that of one point."""
        machine, point = _names(machine, point)
        path = self._settings_path
        settings = editing.with_keys(path, machine, point, keys) if keys else read_settings(path)
        return settings.machine(machine)


def _names(machine: str, point: str | None) -> tuple[str, str | None]:
    return checked_name(machine, "machine"), checked_name(point, "point") if point else None
