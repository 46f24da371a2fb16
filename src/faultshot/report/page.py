"""Filling a template, and writing it as one file with its styles and scripts inside."""

import os
from collections.abc import Sequence
from datetime import datetime
from importlib import metadata, resources
from typing import Any

import jinja2

from faultshot.atomic import write_atomically
from faultshot.report.wording import DASH, FILTERS


def make_environment(*packages: str) -> jinja2.Environment:
    """Templates from these packages, and then the reports' own. Every value is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(p) for p in (*packages, __package__)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    environment.globals.update(version=metadata.version("faultshot"), dash=DASH)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def plotly_script() -> str:
    return (resources.files("plotly") / "package_data/plotly.min.js").read_text("utf-8")


def render_page(template: str, **context: Any) -> bytes:
    """One HTML file, which needs no other."""
    written = datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %z")
    page = make_environment().get_template(template)
    # A file name that the system could not decode holds lone surrogates.
    return page.render(plotly=plotly_script(), written=written, **context).encode(
        "utf-8", "backslashreplace"
    )


def write_page(path: str | os.PathLike[str], template: str, **context: Any) -> None:
    write_atomically(path, render_page(template, **context))


def shared_folder(files: Sequence[str]) -> str:
    """The folder, with its last separator, that a table need not repeat before every file."""
    if len(files) < 2:
        return ""
    folders = [files[0][: end + 1] for end, mark in enumerate(files[0]) if mark in ("/", os.sep)]
    return max((f for f in folders if all(file.startswith(f) for file in files)), default="")
