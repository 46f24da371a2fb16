"""The arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from faultshot.cli.terminal import consent_to_download
from faultshot.errors import UsageError
from faultshot.methods import METHODS
from faultshot.recordings import COLUMNS
from faultshot.recordings.public.store import asking

_TRAINING, _RUNNING = "Training", "Where it runs"

Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE...",
        help="Recordings, a folder, a manifest or public:NAME.",
        show_default=False,
    ),
]
ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model file.", show_default=False)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines instead of a table.")]
Report = Annotated[Path | None, typer.Option(metavar="PAGE.html", help="Also write a report.")]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that is at --output.")]
Methods = Annotated[
    list[str] | None,
    typer.Option("--method", metavar="M...", help=f"Any of {', '.join(METHODS)}."),
]
Window = Annotated[
    int | None,
    typer.Option(metavar="SAMPLES", help="Samples in a window.", rich_help_panel=_TRAINING),
]
Episodes = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="Episodes, or the most steps, of a network. WCBDC's paper takes 10000.",
        rich_help_panel=_TRAINING,
    ),
]
Seed = Annotated[
    int,
    typer.Option(
        metavar="N", help="The same seed gives the same result.", rich_help_panel=_TRAINING
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="A method's setting.", rich_help_panel=_TRAINING
    ),
]
Device = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="For networks: cpu, cuda, cuda:N, or auto for CUDA when there is one.",
        rich_help_panel=_RUNNING,
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="Processes to use. By default, all cores once the work proves long.",
        rich_help_panel=_RUNNING,
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A dask.distributed scheduler.", rich_help_panel=_RUNNING),
]
_Yes = Annotated[bool, typer.Option("--yes", help="Agree to the download of a public:NAME.")]


def with_columns(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that takes `**columns` an option for each column of a manifest, and --yes."""
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    panel = "Columns, for recordings whose manifest does not give them"
    added = [
        inspect.Parameter(
            column.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                list[str] | None if column.repeatable else str | None,
                typer.Option(
                    column.option, metavar=column.metavar, help=column.help, rich_help_panel=panel
                ),
            ],
        )
        for column in COLUMNS
    ]
    own.append(
        inspect.Parameter("yes", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_Yes)
    )

    @functools.wraps(command)
    def run(*, yes: bool, **arguments: Any) -> None:
        with asking(functools.partial(consent_to_download, given=yes)):
            command(**arguments)

    run.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *added]}
    return run


def parse_settings(pairs: Sequence[str] | None) -> dict[str, str]:
    """The values of `--set NAME=VALUE`."""
    settings = {}
    for pair in pairs or ():
        name, sign, value = pair.partition("=")
        if not sign:
            raise UsageError(f"--set takes NAME=VALUE, not {pair!r}.")
        settings[name.strip().replace("-", "_")] = value
    return settings


def split_methods(
    sources: Sequence[str], methods: Sequence[str] | None
) -> tuple[list[str], list[str]]:
    """The sources and the methods, as `--method a b` leaves `b` among the sources."""
    strays = [name for name in sources if methods and name in METHODS and not Path(name).exists()]
    named = [name for given in methods or () for name in given.split(",")]
    return [name for name in sources if name not in strays], named + strays


def check_output(path: Path | None, *, force: bool = False, suffixes: Sequence[str] = ()) -> None:
    """Refuse, before any work, to write over a file unless told to, or it has one of `suffixes`."""
    if path is None:
        return
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Name the file to write.")
    if path.exists() and not force and path.suffix.lower() not in suffixes:
        way = (
            f"Choose a name that ends in {suffixes[0]}"
            if suffixes
            else "Pass --force to replace it"
        )
        raise UsageError(f"{path} exists already. {way}, or choose another path.")
