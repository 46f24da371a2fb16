"""A plant's status and trends as CSV, for a spreadsheet."""

import math
from collections.abc import Iterable
from datetime import datetime

from faultshot.plant.condition import LEVEL_FIELDS
from faultshot.plant.records import PointStatus, Trend
from faultshot.spreadsheet import csv_bytes


def status_csv(points: Iterable[PointStatus]) -> bytes:
    """A row for each point."""
    headings = ["machine", "point", "type", "severity", "faults", "summary", "since"]
    headings += ["acknowledged", "forecast", "time", "latest", "overdue", "readings"]

    def row(own: PointStatus) -> list[object]:
        faults = (f.fault if f.confirmed else f"{f.fault} (suspected)" for f in own.findings)
        cells = vars(own) | {
            "faults": ", ".join(dict.fromkeys(faults)),
            "forecast": own.forecast and own.forecast.text,
        }
        return [_cell(cells[name]) for name in headings]

    return csv_bytes(headings, map(row, points))


def trend_csv(trend: Trend) -> bytes:
    """A row for each reading, with each level and its limits."""
    columns: dict[str, Iterable[object]] = {
        "time": trend.times,
        "severity": trend.severities,
        "status": trend.statuses,
        "running": trend.running,
        "rpm": trend.rpm,
    }
    for level in trend.levels:
        for part in LEVEL_FIELDS[2:]:
            name = level.name if part == "value" else f"{level.name} {part}"
            columns[f"{name} ({level.unit})" if level.unit else name] = getattr(level, part).tolist()
    rows = zip(*columns.values(), strict=True)
    return csv_bytes(list(columns), ([_cell(value) for value in row] for row in rows))


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"  # Spreadsheets know no zones.
    if isinstance(value, bool):
        return "yes" if value else "no"
    return None if isinstance(value, float) and math.isnan(value) else value
