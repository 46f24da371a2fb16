"""`faultshot monitor`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from faultshot.cli import options
from faultshot.cli.answers import findings_cell, severity_cell
from faultshot.cli.status import PlantPath, show_points
from faultshot.cli.terminal import (
    complain,
    print_json,
    progress,
    say,
    show,
    table,
    text,
    with_flags,
)
from faultshot.errors import FaultshotError, UsageError
from faultshot.findings import Severity, is_worse
from faultshot.plurals import counted
from faultshot.recordings.names import listed

if TYPE_CHECKING:
    from faultshot.plant import Answer, Plant
    from faultshot.plant.monitoring import Answers

_MOST_PROBLEMS = 20
_CATCH_UP = 1000
"""Pending readings that one call judges. They take a few times as long as its start."""
_ADDRESS = re.compile(r"(?i)mqtts?:|[a-z]{2,}://")
"""A mistyped address counts too, or its password would be shown as a path that does not exist."""


@options.with_columns
def monitor(
    folder: PlantPath,
    sources: options.Sources,
    watch: Annotated[
        bool, typer.Option("--watch", help="Go on, and add each file that arrives in the folder.")
    ] = False,
    names: Annotated[
        str | None,
        typer.Option(
            metavar="PATTERN", help='What the names of files hold: "{machine} {point} {time}".'
        ),
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Only show where each file would go.")
    ] = False,
    as_json: options.AsJson = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    **columns: Any,
) -> None:
    """Add readings to a plant, and judge each against its point's past.

    A folder is machine/point/file. The plant is made at first use.

    The source mqtt://HOST:PORT/works/{machine}/{point} follows a broker.
    """
    from faultshot.parallel import Workers
    from faultshot.plant import Plant
    from faultshot.plant.placing import check_options
    from faultshot.recordings import resolve_readings

    if _ADDRESS.match(str(folder)):
        raise UsageError("Name the plant's folder first, and then the broker's address.")
    Workers(jobs, scheduler)
    check_options(names, columns)
    is_broker = any(_ADDRESS.match(source) for source in sources)
    if preview and (watch or is_broker):
        raise UsageError("--preview shows the files that are there now. It follows nothing.")
    if is_broker:
        if names:
            raise UsageError("For a broker, the fields go in its topic. Leave out --names.")
        _subscribe(folder, sources, as_json, columns)
        return
    running: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "progress": progress}
    if watch:
        _watch(folder, sources, as_json, {"names": names} | running | columns)
        return
    if preview:
        _preview(folder, sources, as_json, {"names": names} | columns)
        return
    if not Plant.exists(folder):  # A mistyped source must not leave an empty plant behind.
        resolve_readings(sources, **columns)
    plant = Plant(folder)
    before = plant.remarks()
    answers = plant.add(sources, names=names, catch_up=_CATCH_UP, **running, **columns)
    failures = _tell(plant, answers, as_json)
    if waiting := plant.pending().readings:
        say(
            f"Still to be judged again: {counted(waiting, 'reading')}. The last known state is "
            "shown meanwhile. Each monitor goes on with that, and status finishes it.",
            "yellow",
        )
    if not names:
        _propose([Path(answer.file).name for answer in failures if not answer.machine])
    new_remarks = [remark for remark in plant.remarks() if remark not in before]
    for remark in new_remarks + plant.deliver():
        say(remark, "yellow")
    if failures:
        raise typer.Exit(1)


def _preview(folder: Path, sources: list[str], as_json: bool, keywords: dict[str, Any]) -> None:
    from tempfile import TemporaryDirectory

    from faultshot.plant import Plant
    from faultshot.plant.times import shown

    with TemporaryDirectory() as empty:  # No plant is made for a look.
        placements = Plant(folder if Plant.exists(folder) else empty).preview(sources, **keywords)
    rows = table("File", "Machine", "Point", "Time", "Note")
    for placement in placements:
        if as_json:
            print_json(placement.to_json())
        time = shown(placement.time.time) if placement.time else ""
        note = placement.problem or ("a new point" if placement.is_new_point else "")
        cells = (placement.entry.name, placement.machine, placement.point, time, with_flags(note))
        rows.add_row(*(text(cell or "") for cell in cells))
    if not as_json:
        show(rows)
    if not keywords["names"]:
        _propose([placement.entry.name for placement in placements if not placement.machine])
    if any(placement.problem for placement in placements):
        raise typer.Exit(1)


def _propose(names: list[str]) -> None:
    from faultshot.plant.patterns import propose

    if pattern := propose(names):
        say(f'To place files by their names, try: --names "{pattern}" --preview', "yellow")


def _tell(plant: "Plant", answers: "Answers", as_json: bool) -> list["Answer"]:
    """Print the answers, or the points that they are of. Returns those that are unusable."""
    from faultshot.plant.names import name_key

    unchanged, failures = answers.unchanged(), []
    places, tally = set(unchanged), Counter(known=unchanged.total())
    flawed: dict[str, dict[str, None]] = {}
    tables = answers.tables
    for file, rows in tables.items():
        added = rows.by_place(rows.is_new & (rows.readings > 0))
        places |= set(added)
        tally.update(new=added.total(), operation=int(rows.is_operation.sum()))
        for problem in rows.problems:
            flawed.setdefault(problem, {})[file] = None
    worst: dict[tuple[str | None, str | None], Answer] = {}
    for answer in answers if as_json else answers.of_changed_files():
        if as_json:
            print_json(answer.to_json())
        is_row = answer.file.rpartition("#")[0] in tables
        if answer.status == "unusable":
            _complain(answer)
            failures.append(answer)
        elif answer.new and not (as_json or is_row):
            for problem in answer.problems:
                flawed.setdefault(problem, {})[answer.file] = None
        places.add((answer.machine or "", answer.point or ""))
        if answer.new and answer.findings:
            place = (answer.machine, answer.point)
            worst[place] = max(worst.get(place, answer), answer, key=lambda one: one.rank)
        if not is_row:
            tally["new" if answer.new else "known" if answer.reading else "refused"] += 1
        tally["undated"] += answer.new and answer.time_from == "modified"
    if not as_json:
        points = plant.overview(limit=None).points
        keys = {(name_key(machine), name_key(point)) for machine, point in places}
        read = [p for p in points if (name_key(p.machine), name_key(p.point)) in keys]
        show_points(read, plant.machine_overview(show="attention", limit=None).machines)
        for point in points:
            if past := worst.get((point.machine, point.point)):
                _mention_if_worse(past, point.severity)
        _mention_problems(flawed)
        summary = f"Added {counted(tally['new'], 'reading')} to {plant.name}."
        if tally["known"]:
            summary += f" It had {tally['known']:,} already."
        if tally["operation"]:
            summary += (
                f" It knows the speed, load or state at {counted(tally['operation'], 'time')}."
            )
        if tally["refused"]:
            summary += f" {counted(tally['refused'], 'file')} could not be added."
        say(summary)
    if tally["undated"]:
        say(
            f"{counted(tally['undated'], 'file')} had no date, so the time of saving was used. "
            "Copying can change that. Put the date in the file's name, or set `time`.",
            "yellow",
        )
    return failures


def _mention_problems(files_by_problem: Mapping[str, Iterable[str]]) -> None:
    for problem, files in islice(files_by_problem.items(), _MOST_PROBLEMS):
        say(f"{listed(files, 3)}: {problem}", "yellow")
    if len(files_by_problem) > _MOST_PROBLEMS:
        say("There are more problems. --json gives each reading's.", "yellow")


def _mention_if_worse(answer: "Answer", now: Severity | None) -> None:
    """The table shows a point as it is now, which an earlier reading may have been worse than."""
    from faultshot.plant.times import shown

    if answer.severity and answer.time and is_worse(answer.severity, now or "ok"):
        say(
            f"{answer.machine}, {answer.point} was at {answer.severity} on {shown(answer.time)}: "
            f"{answer.findings[0].fault}. Its later readings are milder.",
            "yellow",
        )


def _watch(folder: Path, sources: list[str], as_json: bool, keywords: dict[str, Any]) -> None:
    from faultshot.plant import Plant, watch
    from faultshot.plant.watching import check_folder

    if len(sources) > 1:
        raise UsageError("--watch follows one folder. Start it once for each.")
    check_folder(sources[0])
    plant = Plant(folder)
    _follow(plant, sources[0], watch(plant, sources[0], report=complain, **keywords), as_json)


def _subscribe(folder: Path, sources: list[str], as_json: bool, columns: dict[str, Any]) -> None:
    from faultshot.plant import Plant, subscribe
    from faultshot.plant.broker import Address

    if len(sources) > 1:
        raise UsageError("A broker is followed by itself. Start monitor once for each source.")
    address = Address.parse(sources[0])
    plant = Plant(folder)
    answers = subscribe(plant, sources[0], report=complain, **columns)
    _follow(plant, address.shown, answers, as_json)


def _follow(plant: "Plant", source: str, answers: Iterable["Answer"], as_json: bool) -> None:
    """Print each answer as it comes, until Ctrl+C."""
    from faultshot.plant.times import shown

    places: set[tuple[str | None, str | None]] = set()
    remarks = set(plant.remarks())
    say(f"Following {source}. Press Ctrl+C to stop.")
    with suppress(KeyboardInterrupt):
        for answer in answers:
            if as_json:
                print_json(answer.to_json())
            if answer.status == "unusable":
                _complain(answer)
            elif answer.new and answer.time and not as_json:
                line = text(f"{shown(answer.time)}  {answer.machine}, {answer.point}  ")
                show(line + severity_cell(answer.severity) + "  " + findings_cell(answer))
                for problem in answer.problems:
                    say(f"  {problem}", "yellow")
            if answer.new and (answer.machine, answer.point) not in places:
                with suppress(FaultshotError):  # The follower itself reports such trouble.
                    places |= {(m, p) for m, points in plant.machines().items() for p in points}
                    for remark in sorted(set(plant.remarks()) - remarks):
                        remarks.add(remark)
                        say(remark, "yellow")


def _complain(answer: "Answer") -> None:
    reason = str(answer.reason)
    complain(reason if answer.file in reason else f"{answer.file}: {reason}")
