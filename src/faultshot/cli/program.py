"""The table of subcommands. One that is called is the only one that is imported and built."""

import sys
from functools import cache
from importlib import import_module

import typer

from faultshot.cli.terminal import complain
from faultshot.errors import FaultshotError, UsageError
from faultshot.windows import advice_on

_DECISIONS = ("confirm", "acknowledge", "note", "repair", "move", "events", "undo", "remove")
"""These share one module. Each other command has a module of its name."""
_COMMANDS: tuple[str, ...] = (
    "demo",
    "serve",
    "inspect",
    "train",
    "enroll",
    "diagnose",
    "monitor",
    "status",
)
_COMMANDS += (*_DECISIONS, "backup", "data", "evaluate", "benchmark", "export")


def _program() -> None:
    """Say what is wrong with a rotating machine from its vibration, how badly, and what to do."""


@cache
def app_of(commands: tuple[str, ...] = _COMMANDS) -> typer.Typer:
    made = typer.Typer(
        callback=_program,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in commands:
        module = import_module(f"faultshot.cli.{'decisions' if name in _DECISIONS else name}")
        made.command()(getattr(module, name))
    return made


def run() -> None:
    called = tuple(name for name in sys.argv[1:2] if name in _COMMANDS)
    try:
        # Typer would turn a note such as "~5 mm/s" into a path. Only sources are expanded.
        app_of(called or _COMMANDS)(prog_name="faultshot", windows_expand_args=False)
    except FaultshotError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        cause = f"{error.filename or 'A file'} could not be used: {error.strerror or error}."
        complain(f"{cause} {advice_on(error, '')}".strip())
        sys.exit(1)
    except MemoryError:
        complain("The memory ran out. Use fewer recordings, a smaller --window or fewer --jobs.")
        sys.exit(1)
