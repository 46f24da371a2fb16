"""Folders of recordings: `file`, `label/file` or `label/condition/file`.

For a plant's readings they are `machine/point/file`.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from faultshot.errors import InputError, UsageError
from faultshot.labels import fault_named, is_healthy
from faultshot.recordings.bearing_table import read_bearing_table
from faultshot.recordings.columns import make_setup
from faultshot.recordings.entry import Entry
from faultshot.recordings.limits import SHORTEST_SIGNAL
from faultshot.recordings.manifest import Manifest, find_manifest, manifest_entries
from faultshot.recordings.names import as_text, label_key, listed
from faultshot.recordings.places import place_of
from faultshot.recordings.readers import EXCEL, FORMAT_NAMES, FORMAT_OF, HEAD_BYTES, JSON, TEXT
from faultshot.recordings.setup import Setup

CLUTTER = re.compile(
    r"[.~]|__MACOSX$|__pycache__$|\$RECYCLE\.BIN$|System Volume Information$"
    r"|(read_?me|licen[cs]e|changelog)\b",
    re.IGNORECASE,
)

# Speeds and loads, such as 1500, 900rpm and 30hz_high. Smaller bare numbers are usually labels.
_CONDITION = re.compile(
    r"([3-9]\d\d|[1-9]\d{3,4})|[\d.,]+[ _-]?(rpm|hz|hp|nm|kn|kw|%)([\W_].*)?", re.IGNORECASE
)


Naming = Callable[[Sequence[str]], Mapping[str, str | None]]
"""Gives the columns that the folders above a file stand for."""


IsKnown = Callable[[Entry], bool]
"""Whether a file is known to be one reading, so that it need not be opened."""


def plant_entries(
    folder: Path, defaults: Mapping[str, Any], above: Sequence[str], is_known: IsKnown | None
) -> list[Entry]:
    """The readings in and below `folder`, which lies in the folders `above`."""
    return _listing(folder, lambda parts: place_of((*above, *parts), defaults), defaults, is_known)


def folder_entries(folder: Path, defaults: Mapping[str, Any]) -> list[Entry]:
    """The recordings in and below `folder`, in natural order. A manifest speaks for its folder."""
    label = defaults.get("label")
    entries = _listing(folder, state_of, defaults)
    below = {entry.label for entry in entries if entry.label and entry.origin is None} - {label}
    if below and all(_CONDITION.fullmatch(name) for name in below):
        # This is one label's own folder, as `labelled/*` gives them.
        named = is_healthy(folder.name) or fault_named(folder.name)
        folder_label = str(label or (folder.name if named else ""))
        entries = _listing(folder, lambda parts: state_of((folder_label, *parts)), defaults)
    if label and all(label_key(entry.label or "") != label_key(label) for entry in entries):
        raise UsageError(
            f"`label={label}` would apply to nothing: the recordings in {folder} have labels from "
            "their folders or their manifest. Leave it out, or name the files themselves."
        )
    return entries


def state_of(parts: Sequence[str]) -> dict[str, str | None]:
    return {"label": as_text("".join(parts[:1])), "condition": as_text("/".join(parts[1:]))}


def _listing(
    folder: Path, naming: Naming, defaults: Mapping[str, Any], is_known: IsKnown | None = None
) -> list[Entry]:
    here = Path.cwd()

    def walk(folder: Path, parts: tuple[str, ...], above: frozenset[Path]) -> Iterator[Entry]:
        if (real := folder.resolve()) in above:  # A link back to a folder that is being read.
            return
        filled = {**defaults, **{name: text for name, text in naming(parts).items() if text}}
        setup, children = Setup(**filled), _children(folder)
        files = {p: Entry(p, setup, folder=here) for p, is_folder in children if not is_folder}
        unsure = [p for p, entry in files.items() if not _is_sure(p, entry, is_known)]
        tables = {path: table for path in unsure if (table := find_manifest(path))}
        if manifests := [table for table in tables.values() if not table.is_result]:
            yield from _listed_entries(folder, _choose(manifests), filled)
            return
        make_setup({}, filled)  # Only a manifest's rows could have completed what is wrong here.
        others = {path for path in unsure if path in tables or not is_recording(path)}
        for path, is_folder in children:
            if is_folder:
                yield from walk(path, (*parts, path.name), above | {real})
            elif path not in others:
                yield files[path]

    try:
        entries = list(walk(folder, (), frozenset()))
    except OSError as error:
        raise InputError(f"{error.filename} could not be listed: {error.strerror}.") from error
    if not entries:
        raise InputError(f"{folder} holds no recordings. The formats read are {FORMAT_NAMES}.")
    return entries


def _is_sure(path: Path, entry: Entry, is_known: IsKnown | None) -> bool:
    """Whether a file is a recording without a look into it."""
    kind = FORMAT_OF.get(path.suffix.lower(), TEXT)
    return kind not in (TEXT, JSON, EXCEL) or bool(is_known and is_known(entry))


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A key that sorts `2.wav` before `10.wav`."""
    pieces = re.split(r"(\d+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


def _children(folder: Path) -> list[tuple[Path, bool]]:
    """Each with whether it is a folder."""
    with os.scandir(folder) as listing:
        children = [child for child in listing if not CLUTTER.match(child.name)]
    children.sort(key=lambda child: natural_order(child.name))
    # A link is looked at only now. One that leads nowhere, or in a circle, is no folder.
    return [
        (folder / one.name, Path(one).is_dir() if one.is_symlink() else one.is_dir())
        for one in children
    ]


def _choose(manifests: list[Manifest]) -> Manifest:
    named = [table for table in manifests if table.path.stem.casefold() == "manifest"]
    if len(named or manifests) > 1:
        raise InputError(
            f"{manifests[0].path.parent} holds several manifests: "
            f"{listed(table.path.name for table in manifests)}. Name the one to use."
        )
    return (named or manifests)[0]


def _listed_entries(folder: Path, manifest: Manifest, defaults: Mapping[str, Any]) -> list[Entry]:
    """The manifest's entries. The first tells of any recordings that the manifest leaves out."""
    first, *others = entries = manifest_entries(manifest, defaults)
    known = {Path(entry.file).resolve() for entry in entries}
    left_out = [
        path.name
        for path in _files_below(folder)
        if path.resolve() not in known and is_recording(path) and not find_manifest(path)
    ]
    if not left_out:
        return entries
    note = (
        f"{manifest.path.name} was used in place of its folder, and does not list "
        f"{listed(left_out, 3)}. Add rows for any that should be read."
    )
    return [replace(first, setup=replace(first.setup, notes=(*first.setup.notes, note))), *others]


def _files_below(folder: Path) -> Iterator[Path]:
    for path, is_folder in _children(folder):
        if not is_folder:
            yield path
        elif not path.is_symlink():
            yield from _files_below(path)


def is_recording(path: Path) -> bool:
    """Whether a file was meant as a recording. A damaged one counts, so that it is reported."""
    kind, head = FORMAT_OF.get(path.suffix.lower()), b""
    if CLUTTER.match(path.name):
        return False
    if kind in (TEXT, JSON) or not re.search("[a-zA-Z]", path.suffix):
        try:
            with path.open("rb") as file:
                head = file.read(HEAD_BYTES)
        except OSError:
            return kind is not None
    may_list_bearings = (kind is EXCEL and "bearing" in path.stem.casefold()) or (
        kind is TEXT and re.search(rb"(?i)bpf[oi]|pitch", head[:1024].replace(b"\0", b""))
    )
    return is_meant_as_recording(path, head) and not (may_list_bearings and _lists_bearings(path))


def is_meant_as_recording(name: PurePath, head: bytes) -> bool:
    """As `is_recording`, by a file's name and its first bytes."""
    suffix, head = name.suffix.lower(), head.replace(b"\0", b"")
    kind = FORMAT_OF.get(suffix)
    if not kind and re.search("[a-z]", suffix):
        return False
    if kind is JSON:  # Settings and faultshot's own answers are JSON too.
        numbers = len(re.findall(rb"\d\s*[,}\]]", head))
        has_values = re.search(rb'(?i)(rms|peak|crest|velocity|temperature)[^"]*"\s*:\s*"?\d', head)
        is_answer = re.search(rb'"(severity|verdict)":', head)
        return bool(numbers >= 2 * SHORTEST_SIGNAL or has_values) and not is_answer
    if kind and suffix != ".txt":
        return True
    # Notes are kept in such files too, and some loggers name their files by the date alone.
    lines = [line for line in head.splitlines() if line.strip()]
    numeric = sum(len(re.findall(rb"\d", x)) > len(re.findall(rb"[^\W\d]", x)) for x in lines)
    return 2 * numeric > len(lines) or (suffix == ".txt" and not lines)


def _lists_bearings(path: Path) -> bool:
    try:
        return bool(read_bearing_table(path).rows)
    except InputError:
        return False
