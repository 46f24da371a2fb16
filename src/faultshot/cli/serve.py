"""`faultshot serve`."""

from pathlib import Path
from typing import Annotated

import typer


def serve(
    plant: Annotated[
        Path | None,
        typer.Argument(
            metavar="[PLANT]",
            help="The plant's folder. Without one, the app offers to make one.",
            show_default=False,
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", help="8642 if not given, or else any free port."),
    ] = None,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="0.0.0.0 lets other computers in, with a token that it prints."
        ),
    ] = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
) -> None:
    """Open a plant in the browser. Ctrl+C stops the app."""
    from faultshot import web

    web.serve(plant, port=port, host=host, browser=not no_browser)
