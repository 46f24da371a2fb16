"""`faultshot export`."""

from pathlib import Path
from typing import Annotated

import typer

from faultshot.cli import options
from faultshot.cli.terminal import say
from faultshot.extras import needing


def export(
    path: options.ModelPath,
    output: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The file to write.")],
) -> None:
    """Write a network's model as ONNX, for devices that have no PyTorch."""
    with needing("networks", "Export"):
        from faultshot.model import export as exporting
    from faultshot.model.model import load

    options.check_output(output, reads=[path], suffixes=(".onnx",))
    model = load(path, device="cpu")
    exporting.export(model, output)
    say(
        f"Wrote {output} ({output.stat().st_size / 1000:,.0f} kB). It takes windows of "
        f"{model.window} samples at {model.sample_rate:g} Hz."
    )
