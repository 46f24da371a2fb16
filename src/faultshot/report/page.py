"""Filling a template, and writing it as one file with its styles and scripts inside."""

import os
from collections.abc import Sequence
from datetime import datetime
from importlib import metadata, resources
from typing import Any

import jinja2

from faultshot.atomic import write_atomically

_DASH = "\N{EN DASH}"


def write_page(path: str | os.PathLike[str], template: str, **context: Any) -> None:
    """Render `template` to `path`. Every value in `context` is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(figure=figure, percent=percent)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = environment.get_template(template).render(
        plotly=(resources.files("plotly") / "package_data/plotly.min.js").read_text("utf-8"),
        version=metadata.version("faultshot"),
        written=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %z"),
        dash=_DASH,
        **context,
    )
    # A file name that the system could not decode holds lone surrogates.
    write_atomically(path, page.encode("utf-8", "backslashreplace"))


def shared_folder(files: Sequence[str]) -> str:
    """The folder, with its last separator, that a table need not repeat before every file."""
    if len(files) < 2:
        return ""
    folders = [files[0][: end + 1] for end, mark in enumerate(files[0]) if mark in ("/", os.sep)]
    return max((f for f in folders if all(file.startswith(f) for file in files)), default="")


def figure(value: float | None) -> str:
    """Three significant digits, with thousands written out."""
    if value is None:
        return _DASH
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e7 else f"{value:#.3g}"


def percent(share: float | None) -> str:
    """A probability in whole percent, never rounded to certainty."""
    if share is None:
        return _DASH
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"
