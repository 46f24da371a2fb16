"""The report on a plant, or on one of its machines."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultshot.atomic import write_atomically
from faultshot.plant import Event, NotFound, Plant, PointStatus
from faultshot.progress import Progress, silent
from faultshot.report.curves import Curves
from faultshot.report.history import plot_trends, plot_waterfall
from faultshot.report.page import render_page
from faultshot.report.plots import Overlay, plot_reading
from faultshot.report.wording import point_state, when

# The points with findings share these amounts among themselves, and the others among all points.
# Each pair is the least and the most that one point gets.
_TREND_READINGS, _TREND_EACH = 60_000, (30, 2000)
_WATERFALL_ROWS, _ROWS_EACH = 4000, (4, 24)
_WATERFALL_COLUMNS, _COLUMNS_EACH = 60_000, (120, 600)
_SPECTRA_SHARE = 2
"""A point's spectra take this many times less room than a recording's in a diagnosis report."""
_MOST_EVENTS = 6
_FIRST_SHEET = 8
"""The alarms that fit on the first sheet of A4 or Letter paper, with all else that it may hold."""


@dataclass(frozen=True)
class PointPlots:
    """One point as the page shows it."""

    point: PointStatus
    events: list[Event]
    trends: dict[str, Any] | None = None
    waterfall: dict[str, Any] | None = None
    spectra: dict[str, Any] | None = None


def write_status_report(
    path: str | os.PathLike[str],
    plant: Plant | str | os.PathLike[str],
    *,
    machine: str | None = None,
    progress: Progress = silent,
) -> None:
    """Write one page on a plant, or on one `machine`. Its first printed sheet says what to do.

    write_status_report("status.html", "works")
    """
    plant = plant if isinstance(plant, Plant) else Plant(plant, create=False)
    write_atomically(path, status_page(plant, machine=machine, progress=progress))


def status_page(plant: Plant, *, machine: str | None = None, progress: Progress = silent) -> bytes:
    points = plant.status(progress=progress)
    if machine is not None:
        points = list(plant.overview(machine=machine, limit=None).points)
        if not points:
            raise NotFound(f"The plant has no machine named {machine!r}.")
    alarmed = [point for point in points if point.findings]

    def plotted() -> Iterator[PointPlots]:
        for point in progress(points, total=len(points), description="Drawing the report"):
            yield _plot(plant, point, among=len(alarmed if point.findings else points))

    return render_page(
        "status.html",
        title=plant.name if machine is None else f"{points[0].machine}, {plant.name}",
        note="",
        points=points,
        alarmed=alarmed,
        most_listed=_FIRST_SHEET,
        rest=alarmed[_FIRST_SHEET:],
        tally_of_rest=Counter(point.severity for point in alarmed[_FIRST_SHEET:]),
        plotted=plotted(),
        tally=Counter(map(point_state, points)),
        whole_plant=machine is None,
    )


def _plot(plant: Plant, point: PointStatus, *, among: int) -> PointPlots:
    def share(amount: int, bounds: tuple[int, int]) -> int:
        return int(np.clip(amount / among, *bounds))

    place = (point.machine, point.point)
    events, trend = plant.events(*place), plant.trend(*place)
    if not trend.levels:
        return PointPlots(point, events[:_MOST_EVENTS])
    rows = plant.waterfall(*place, most=share(_WATERFALL_ROWS, _ROWS_EACH))
    return PointPlots(
        point,
        events[:_MOST_EVENTS],
        plot_trends(point, trend, events, most=share(_TREND_READINGS, _TREND_EACH)),
        plot_waterfall(point, rows, columns=share(_WATERFALL_COLUMNS, _COLUMNS_EACH)),
        _latest(plant, rows[-1][0], among=_SPECTRA_SHARE * among) if rows else None,
    )


def _latest(plant: Plant, number: int, *, among: int) -> dict[str, Any] | None:
    """A reading's spectra over those of its baseline."""
    reading, overlay = plant.reading(number), None
    if not reading.summary:
        return None
    if reading.baseline not in (None, number):
        baseline = plant.reading(reading.baseline)
        if baseline.summary:
            overlay = Overlay(f"baseline, {when(baseline.answer.time)}", Curves(baseline.summary))
    own = reading.answer
    name = f"{own.machine}, {own.point}, {when(own.time)}"
    plots = plot_reading(Curves(reading.summary), own, name=name, overlay=overlay, among=among)
    return plots | {"time": when(own.time)}
