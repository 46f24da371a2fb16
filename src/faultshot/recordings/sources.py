"""From whatever the user names to a list of recordings that are yet to be read."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeAlias

from faultshot.errors import InputError, UsageError
from faultshot.recordings.columns import make_setup, parse_options
from faultshot.recordings.entry import Entry
from faultshot.recordings.folders import IsKnown, folder_entries, plant_entries, state_of
from faultshot.recordings.manifest import find_manifest, manifest_entries, refuse_mistakes
from faultshot.recordings.names import label_key
from faultshot.recordings.places import place_of
from faultshot.recordings.public.entries import PREFIX, public_entries
from faultshot.recordings.readers import FORMAT_OF
from faultshot.recordings.recording import Recording
from faultshot.recordings.splitting import split_entries

Source: TypeAlias = "str | os.PathLike[str] | Recording | Entry | Iterable[Source]"

_DRIVE = re.compile(r"/[A-Za-z]:/")
"""Away from Windows, a row with a full Windows path looks like one below its manifest."""
_MOST_ADDED_FOLDERS = 2
"""To tell files of one name apart, as in `pump/DE/a.wav`."""


def resolve(source: Source, **columns: object) -> list[Entry]:
    """The recordings in a file, a folder, a manifest, `public:NAME`, a `Recording`, or several.

    `columns` are the manifest's columns, and fill in for recordings without a value. A table of
    many waveforms or spectra, and a ZIP archive, give an entry for each. Other files are not read
    yet, and a recording that is missing or damaged fails only when it is loaded.
    """
    return _checked(list(_entries(source, parse_options(columns), None)))


def resolve_readings(
    source: Source,
    *,
    within: str | os.PathLike[str] | None = None,
    is_known: IsKnown | None = None,
    with_mistakes: bool = False,
    **columns: object,
) -> list[Entry]:
    """As `resolve`, for a plant: a folder is `machine/point/file`, and gives no labels.

    Where `source` lies in a folder of that layout, such as a file that has just arrived in it,
    `within` is that folder. A file that `is_known` to be one reading is not searched for more.
    `with_mistakes` gives a manifest's wrong rows as entries with `mistakes`, and raises nothing.
    """
    plant = _Plant(within, is_known, with_mistakes)
    return _checked(list(_entries(source, parse_options(columns), plant)))


@dataclass(frozen=True)
class _Plant:
    """Marks a source as a plant's readings."""

    within: str | os.PathLike[str] | None
    is_known: IsKnown | None
    with_mistakes: bool

    def folders(self, folder: Path) -> tuple[str, ...]:
        """The names of the folders from `within` down to `folder`."""
        inner, top = folder.resolve(), Path(self.within or folder).resolve()
        return inner.relative_to(top).parts if inner.is_relative_to(top) else ()


def _checked(entries: list[Entry]) -> list[Entry]:
    if not entries:
        raise UsageError("No recordings were given. Name a file, a folder or a manifest.")
    # Alone, a missing path that may have been a folder is a slip of the call, not a bad recording.
    path = entries[0].source if len(entries) == 1 and not entries[0].origin else None
    if (
        isinstance(path, Path)
        and path.suffix.lower() not in FORMAT_OF
        and not os.path.lexists(path)
    ):
        raise InputError(f"{path} does not exist. Check the path.")
    for column in ("label", "condition", "specimen"):
        entries = _one_spelling(entries, column)
    return _with_distinct_names(entries)


def read(path: str | os.PathLike[str], **columns: object) -> Recording:
    """The recording in one file. `columns` are as in a manifest, such as `sample_rate=25600`."""
    entries = resolve(path, **columns)
    if len(entries) > 1:
        raise UsageError(
            f"{path} holds {len(entries)} recordings. Take them one by one with resolve."
        )
    return entries[0].load()


def _entries(source: Source, defaults: Mapping[str, Any], plant: _Plant | None) -> Iterator[Entry]:
    if isinstance(source, Entry):
        yield source.filled_in(make_setup({}, defaults))
    elif isinstance(source, Recording):
        yield Entry.of(source, make_setup({}, defaults))
    elif isinstance(source, str) and source.startswith(PREFIX):
        yield from public_entries(source, defaults)
    elif isinstance(source, str | os.PathLike):
        if not os.fspath(source):
            raise UsageError("An empty path was given. Name a file, a folder or a manifest.")
        yield from _at_path(Path(source), defaults, plant)
    elif isinstance(source, Iterable) and not isinstance(source, bytes | Mapping):
        for part in source:
            yield from _entries(part, defaults, plant)
    else:
        raise UsageError(
            f"A source is a path, a Recording or a list of these, not {type(source).__name__}. "
            "Wrap an array as Recording(array, sample_rate)."
        )


def _at_path(path: Path, defaults: Mapping[str, Any], plant: _Plant | None) -> Iterator[Entry]:
    is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises on a name that is too long.
    folder = path if is_folder else path.parent
    above = plant.folders(folder) if plant else ()
    if is_folder and plant:
        entries = plant_entries(path, defaults, above, plant.is_known)
    elif is_folder:
        entries = folder_entries(path, defaults)
    else:
        filled = {**defaults, **{k: name for k, name in place_of(above, defaults).items() if name}}
        manifest = find_manifest(path)
        entries = (
            manifest_entries(manifest, filled)
            if manifest
            else [Entry(path, make_setup({}, filled))]
        )
    if not (plant and plant.with_mistakes):
        refuse_mistakes(entries)
    named = list(_within(folder.joinpath(*[".."] * len(above)), entries))
    if not plant:
        return split_entries(named, state_of)
    return split_entries(named, lambda parts: place_of(parts, defaults), plant.is_known)


def _within(folder: Path, entries: Iterable[Entry]) -> Iterator[Entry]:
    """The entries, named by their paths below `folder`. One outside it keeps its file's name."""
    top = os.path.join(os.path.abspath(folder), "")  # noqa: PTH100, PTH118 - pathlib keeps "..".
    for entry in entries:
        path = os.path.abspath(entry.file)  # noqa: PTH100
        is_inside = path.startswith(top) and not _DRIVE.search(path, len(top) - 1)
        depth = path.count(os.sep, len(top)) + 1 if is_inside else 1
        yield replace(entry, depth=depth) if depth != entry.depth else entry


def _with_distinct_names(entries: list[Entry]) -> list[Entry]:
    """Where files that lie close together would share a name, add the folders in which they differ.

    Files far apart, such as one and its backup, keep the name. Their folders can hold a user's.
    """
    files = {(entry.file, entry.depth): entry for entry in entries}.values()
    namesakes: dict[str, list[Entry]] = {}
    for entry in files:
        namesakes.setdefault(entry.name, []).append(entry)
    groups = (group for group in namesakes.values() if len(group) > 1)
    if not (depths := {key: depth for group in groups for key, depth in _depths(group).items()}):
        return entries
    return [
        replace(entry, depth=depths[key]) if (key := (entry.file, entry.depth)) in depths else entry
        for entry in entries
    ]


def _depths(namesakes: list[Entry]) -> dict[tuple[str, int], int]:
    """By each entry's file and depth, how many parts of its path lie below the common folder."""
    paths = {(e.file, e.depth): Path(os.path.normpath(e.folder / e.file)).parts for e in namesakes}
    if len(set(paths.values())) == 1:
        return {}
    top = list(takewhile(lambda names: len(set(names)) == 1, zip(*paths.values(), strict=False)))
    depths = {key: max(len(parts) - len(top), key[1]) for key, parts in paths.items()}
    is_near = all(depth <= old + _MOST_ADDED_FOLDERS for (_, old), depth in depths.items())
    is_above_homes = len(top) < 3  # Such as /home or C:\Users.
    return depths if is_near and not is_above_homes else {}


def _one_spelling(entries: list[Entry], column: str) -> list[Entry]:
    """Give texts that differ only in case or spaces their commonest spelling, in any order."""
    counts = Counter(text for entry in entries if (text := getattr(entry, column)))
    best = {label_key(text): text for text in sorted(counts, key=lambda t: (counts[t], t))}
    changes: dict[str, Any] = {
        t: {column: best[label_key(t)]} for t in counts.keys() - best.values()
    }
    return [
        replace(entry, setup=replace(entry.setup, **changes[text]))
        if (text := getattr(entry, column)) in changes
        else entry
        for entry in entries
    ]
