"""The `faultshot` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import io
import sys
from typing import Any

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    """Exit with 0 when done, 1 when some input could not be used, and 2 after a wrong call."""
    # Modules and classes live until the end. Searching them for garbage, again and again and
    # once more at the exit, would take a quarter of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    from faultshot.cli.program import run

    run()


def __getattr__(name: str) -> Any:
    """`app` is the program with all of its subcommands."""
    if name != "app":
        raise AttributeError(f"module 'faultshot.cli' has no attribute {name!r}")
    from faultshot.cli.program import app_of

    return app_of()
