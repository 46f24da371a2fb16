"""Results on standard output; progress and messages on standard error."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import typer
from rich import box
from rich.console import Console
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from faultshot.errors import UsageError
from faultshot.recordings import COLUMNS

T = TypeVar("T")

UNBOUNDED = 160
"""The width of a table that goes to a file or a pipe."""
_GAP = "   "
_REDRAW_SECONDS = 0.1
_COLUMN_FLAGS = {column.name: column.option for column in COLUMNS}


def with_flags(message: str) -> str:
    """A message of the library, in the command line's terms.

    `sample_rate` in backticks becomes --sample-rate, and `method=wcbdc` becomes --method wcbdc.
    Other text in backticks stays as it is.
    """

    def flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        # Most messages name a column, and building every command takes a tenth of a second.
        option = _COLUMN_FLAGS.get(name) or _flags().get(name)
        if not option:
            return match[0]
        return option if value is None else f"{option} {value}"

    return re.sub(r"`(\w+)(?:=([^`]+))?`", flag, message)


@cache
def _flags() -> dict[str, str]:
    """The flag of every option of every command, by the name of its setting."""
    from faultshot.cli.program import app_of

    group: Any = typer.main.get_command(app_of())
    flags = [flag for one in group.commands.values() for p in one.params for flag in p.opts]
    named = {flag[2:].replace("-", "_"): flag for flag in flags if flag.startswith("--")}
    return named | {"methods": "--method", "settings": "--set"}


def text(content: str, style: str = "") -> Text:
    """Users' words as they are: no markup is read, and no control code reaches the terminal."""
    return Text(
        "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in content), style
    )


def say(message: str, style: str = "") -> None:
    Console(stderr=True).print(text(with_flags(message), style), soft_wrap=True)


def complain(message: str) -> None:
    say(message, "red")


def show(*results: Table | Text) -> None:
    console = _results_console()
    for result in results:
        console.print(result)


def show_rows(headings: Sequence[str], rows: Sequence[Sequence[Text]]) -> None:
    """As `table` shows them. Rich takes 2 ms for a row, so rows that fit are laid out here."""
    console, titles = _results_console(), [text(one.lstrip(">"), "bold") for one in headings]
    widths = [max(cell.cell_len for cell in column) for column in zip(titles, *rows, strict=True)]
    width = sum(widths) + len(_GAP) * (len(widths) - 1)
    if width > console.width or console.options.ascii_only:
        folded = table(*headings)
        for row in rows:
            folded.add_row(*row)
        console.print(folded)
        return
    segments = []
    for row in (titles, *rows):
        for heading, cell, room in zip(headings, row, widths, strict=True):
            words = Segment(cell.plain, console.get_style(cell.style))
            fill = Segment(" " * (room - cell.cell_len))
            segments += [fill, words] if heading[0] == ">" else [words, fill]
            segments.append(Segment(_GAP))
        segments[-1] = Segment(f"\n{'─' * width}\n" if row is titles else "\n")
    console.print(Segments(segments), crop=False)


def _results_console() -> Console:
    console = Console(emoji=False)
    return console if console.is_terminal else Console(emoji=False, width=UNBOUNDED)


def table(*columns: str) -> Table:
    """A table in which nothing is cut off. A heading that starts with > is aligned right."""
    made = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in columns:
        made.add_column(
            heading.lstrip(">"), justify="right" if heading[0] == ">" else "left", overflow="fold"
        )
    return made


def print_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value), flush=True)


def progress(steps: Iterable[T], *, total: int, description: str) -> Iterator[T]:
    """A bar with the time left, where a person is watching."""
    console = Console(stderr=True)
    if not console.is_terminal or total < 2:
        yield from steps
        return
    from rich import progress as bars

    columns = (*bars.Progress.get_default_columns(), bars.TextColumn("left"))
    # A thread that redraws the bar would forbid the quickest way to start workers.
    with bars.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, auto_refresh=False
    ) as bar:
        task, drawn = bar.add_task(description, total=total), 0.0
        for done, step in enumerate(steps, 1):
            yield step
            if (now := time.monotonic()) > drawn + _REDRAW_SECONDS:
                bar.update(task, completed=done, refresh=True)
                drawn = now


def consent_to_download(offer: str, *, given: bool) -> None:
    """State what would be downloaded, and raise UsageError unless the user agrees."""
    say(offer)
    if given:
        return
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError(
            "Nothing was downloaded, as there is no terminal to ask at. Pass --yes to agree."
        )
    if not typer.confirm("Download it?", err=True):
        raise UsageError("Nothing was downloaded.")


class Skips:
    """Names each recording that is left out, and remembers that there was one."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, reason: str) -> None:
        self.count += 1
        say(f"Left out: {reason}", "yellow")

    def finish(self) -> None:
        if self.count:
            raise typer.Exit(1)
