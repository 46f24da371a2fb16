"""From the entry of a file to an entry for each reading in it: the members of a ZIP archive, and
the waveforms or spectra of a long table."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from faultshot.errors import InputError
from faultshot.machine.directions import parse_direction
from faultshot.recordings.dates import AmbiguousDate, parse_time
from faultshot.recordings.entry import Entry
from faultshot.recordings.folders import (
    CLUTTER,
    IsKnown,
    Naming,
    is_meant_as_recording,
    natural_order,
)
from faultshot.recordings.keys import Place
from faultshot.recordings.kinds import holds_values
from faultshot.recordings.parts import Part, Shelf
from faultshot.recordings.readers import (
    EXCEL,
    FORMAT_OF,
    GZIP,
    JSON,
    PARQUET,
    TEXT,
    ZIP,
    format_of,
    open_contents,
)
from faultshot.recordings.readers.archive import head_of_members, unpacked
from faultshot.recordings.readers.preview import may_hold_readings
from faultshot.recordings.readings import Reading, find_readings

_MAY_HOLD_MANY = (TEXT, JSON, EXCEL, PARQUET, GZIP, ZIP)
"""A file with the suffix of another format is not even looked at."""


def split_entries(
    entries: Sequence[Entry], naming: Naming, is_known: IsKnown | None = None
) -> Iterator[Entry]:
    """Each entry, or the entries within it. `naming` gives the columns of an archive's folders."""
    shelf = Shelf()
    for entry in entries:
        kind = FORMAT_OF.get(os.path.splitext(entry.file)[1].lower(), TEXT)  # noqa: PTH122 - quicker
        if kind not in _MAY_HOLD_MANY or (is_known and is_known(entry)):
            yield entry
            continue
        for member in _members(entry, naming):
            yield from _readings(member, shelf)


def _members(entry: Entry, naming: Naming) -> list[Entry]:
    """The recordings in a ZIP archive. Any other file, and a bad archive, stays as it is."""
    path = entry.path
    with suppress(InputError), entry.guard():  # Loading it will give the reason.
        if path and format_of(path) is ZIP:
            found = []
            for member, head in head_of_members(path):
                name = PurePosixPath(member.name)
                if not any(map(CLUTTER.match, name.parts)) and is_meant_as_recording(name, head):
                    inner = replace(entry, member=member, depth=entry.depth + len(name.parts))
                    found.append(_filled(inner, naming(name.parts[:-1])))
            return sorted(found, key=lambda inner: natural_order(inner.file)) or [entry]
    return [entry]


def _filled(entry: Entry, columns: Mapping[str, Any]) -> Entry:
    """The entry, with these columns where it has no value."""
    lacking = {name: v for name, v in columns.items() if v and not getattr(entry.setup, name)}
    return replace(entry, setup=replace(entry.setup, **lacking))


def _readings(entry: Entry, shelf: Shelf) -> list[Entry]:
    with suppress(InputError), entry.guard(), ExitStack() as stack:
        path = entry.path
        if not (path and may_hold_readings(path, entry.member)):
            return [entry]
        contents = open_contents(unpacked(path, entry.member, stack), stack)
        if holds_values(contents):
            return [replace(entry, holds_values=True)]
        first, *others = readings = find_readings(contents)
        if not others:
            return [_filled(entry, {key: first.names.get(key) for key in ("machine", "point")})]
        if entry.setup.point and len({reading.names.get("sensor") for reading in readings}) == 1:
            readings = [replace(one, names={**one.names, "sensor": ""}) for one in readings]
        return [_part(entry, n, reading, shelf) for n, reading in enumerate(readings, 1)]
    return [entry]  # Loading it will give the reason.


def _part(entry: Entry, number: int, reading: Reading, shelf: Shelf) -> Entry:
    """The entry of one reading. What the table says of it holds before what the user says."""
    setup = entry.setup
    place = Place.named(reading.names, Place(setup.machine, setup.point))
    setup = replace(setup, machine=place.machine, point=place.point)
    if direction := parse_direction(reading.names.get("direction", "")):
        setup = replace(setup, direction=(direction,))
    date = None
    try:
        setup = replace(setup, time=parse_time(reading.time)) if reading.time else setup
    except AmbiguousDate:
        setup, date = replace(setup, time=None), str(reading.time)
    part = Part(number, shelf.put(reading.contents), date, reading.offset)
    return replace(entry, setup=setup, part=part)
