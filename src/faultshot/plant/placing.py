"""Which machine and point a file belongs to, where no column says so.

A pattern comes first. Then a name that spells a point which the plant knows, and then the folders.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from faultshot.errors import InputError, UsageError
from faultshot.machine.directions import parse_direction, split_direction
from faultshot.plant import points
from faultshot.plant.database import Database
from faultshot.plant.encoding import digest_of
from faultshot.plant.names import name_key
from faultshot.plant.patterns import Fields, Pattern, has_usual_point, propose, stem_of
from faultshot.plant.settings import Settings, stamp
from faultshot.recordings import Entry, ReadingTime, Source, resolve_readings
from faultshot.recordings.columns import parse_options, parse_values
from faultshot.recordings.dates import (
    AmbiguousDate,
    date_in_name,
    find_date,
    is_whole_date,
    parse_time,
)
from faultshot.recordings.places import machine_folder, place_of

Place = tuple[str, str]

ROUND_FOLDER = re.compile(
    r"(?i).*\b(round|route|week|survey|copy|backup|export)\b.*"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(\w*(ry|ch|il|st|ber)|[ety])?\b.*|.*\d{4}.*"
)
"""A folder above the machines that is a time, and not a part of the works."""


@dataclass(frozen=True)
class Placement:
    """Where a file would go. To correct it, change the setup of `entry` and add that."""

    entry: Entry
    machine: str | None
    point: str | None
    time: ReadingTime | None
    is_new_point: bool
    problem: str | None = None
    """Why it would not be added, as far as that is known without reading its samples."""
    needs_day_first: bool = False
    """Whether the plant's `day_first` would settle its date."""

    def to_json(self) -> dict[str, Any]:
        """The plain values that `faultshot monitor --preview --json` prints."""
        return {
            "file": self.entry.file,
            "machine": self.machine,
            "point": self.point,
            "time": self.time and self.time.time.isoformat(),
            "time_from": self.time and self.time.origin,
            "new_point": self.is_new_point,
            "reason": self.problem,
        }


@dataclass(frozen=True)
class Unplaced(Entry):
    """An entry whose name does not fit the pattern."""

    reason: str = ""


class KnownPoints:
    """A plant's points, to be found by the words of a file's name."""

    def __init__(self, database: Database, settings: Settings) -> None:
        with database.reading() as db:
            places = db.execute("SELECT machine, point FROM points").fetchall()
        places += [(m.name, p.name) for m in settings.machines.values() for p in m.points.values()]
        self._places = {(name_key(m), name_key(p)): (m, p) for m, p in places}

    def __contains__(self, place: Any) -> bool:
        return tuple(map(name_key, place)) in self._places

    def has_machine(self, name: str) -> bool:
        return name_key(name) in self._machines

    def spelt(self, text: str) -> Place | None:
        """The one point that `text` names with its machine, whatever marks part the words.

        It may be a new direction of a known housing.
        """
        words = _words(text)
        found = self._points.get(words, set())
        if not found and words and (direction := parse_direction(words[-1])):
            found = {
                (m, f"{housing} {direction}") for m, housing in self._housings.get(words[:-1], ())
            }
        return next(iter(found)) if len(found) == 1 else None

    @cached_property
    def _machines(self) -> set[str]:
        return {machine for machine, _ in self._places}

    @cached_property
    def _points(self) -> dict[tuple[str, ...], set[Place]]:
        found = defaultdict(set)
        for place in self._places.values():
            machine, point = map(_words, place)
            found[machine + point].add(place)
            if not "".join(point).isdecimal():
                found[point + machine].add(place)
        return found

    @cached_property
    def _housings(self) -> dict[tuple[str, ...], set[Place]]:
        found = defaultdict(set)
        for machine, point in self._places.values():
            housing = split_direction(point)[0]
            if not housing.isdecimal():  # "pump 1 A" may well be another machine than "pump".
                found[_words(f"{machine} {housing}")].add((machine, housing))
        return found


def check_options(
    names: str | None, columns: Mapping[str, Any]
) -> tuple[dict[str, Any], Pattern | None]:
    """The parsed columns and pattern. Raises UsageError for a wrong one."""
    values, pattern = parse_options(columns), Pattern.parse(names) if names else None
    for field in pattern.fields if pattern else ():
        if field in values:
            raise UsageError(f"`{field}` is set, and `names` has it too. Leave one out.")
    return values, pattern


class Placer:
    """Finds the entries of a plant's source, each with its machine and point."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        columns: Mapping[str, Any],
        within: str | os.PathLike[str] | None,
        names: str | None,
        with_mistakes: bool = False,
    ) -> None:
        self._database, self._columns, self._within = database, columns, within
        self._values, self._pattern = check_options(names, columns)
        self._settings, self._with_mistakes = settings, with_mistakes

    def entries(self, source: Source) -> list[Entry]:
        """An `Entry` or a `Recording` in `source` keeps the place that it has."""
        parts = list(_parts(source))
        if parts and not self._values and all(isinstance(part, Entry) for part in parts):
            return parts
        with self._database.unlocked() as db:
            groups = [self._found(db, part) for part in parts]
        files = [entry for entries, is_path in groups if is_path for entry in entries]
        placed = iter(self._placed(files))
        result = [
            next(placed) if is_path else entry for entries, is_path in groups for entry in entries
        ]
        if len(groups) == 1 and files:
            return result
        return resolve_readings(result, **self._columns)

    @cached_property
    def _known(self) -> KnownPoints:
        return KnownPoints(self._database, self._settings)

    def _found(self, db: Connection, part: Any) -> tuple[list[Any], bool]:
        """The entries of a path and True, or anything else as it is and False."""
        if isinstance(part, str) and part.lower().startswith(("mqtt:", "mqtts:")):
            raise UsageError("A broker has no end. Follow it with faultshot.plant.subscribe.")
        if not isinstance(part, str | os.PathLike) or not os.path.exists(part):  # noqa: PTH110
            return [part], False
        within = self._within
        # A path in the folder of a known machine keeps that machine. Otherwise the points in
        # `readings/pump 7` would each become a machine.
        if within is None and "machine" not in self._values:
            within = points.folder_of_machines(db, Path(part).resolve())
        is_known = _KnownFiles(db)
        entries = resolve_readings(
            part,
            within=within,
            is_known=is_known,
            with_mistakes=self._with_mistakes,
            **self._columns,
        )
        return entries, True

    def _placed(self, entries: list[Entry]) -> list[Entry]:
        values = self._values
        if self._pattern:
            day_first = self._settings.day_first
            return _by_pattern(entries, values, self._known, self._pattern, day_first)
        if not entries or ("machine" in values and "point" in values):
            return entries
        folders = _Folders(values, self._known)
        return [_by_known_name(folders.mended(entry), values, self._known) for entry in entries]


def content_of(entry: Entry) -> str | None:
    """Equal for one part of one unchanged file. None where there is no file."""
    path, setup = entry.path, entry.setup
    if not (path and (changed := stamp(path))):
        return None
    name = str(path if entry.is_whole_file else entry.folder / entry.file)
    return digest_of(name, changed, setup.start, setup.stop, setup.channel)


class _KnownFiles:
    """Whether there is nothing to learn from opening a file: neither its place nor its parts."""

    def __init__(self, db: Connection) -> None:
        self._db, self._known = db, set[object]()

    def __call__(self, entry: Entry) -> bool:
        setup = entry.setup
        if not (setup.machine and setup.point):
            return False
        if (key := (entry.file, setup.start, setup.stop, setup.channel)) not in self._known:
            query = "SELECT 1 FROM files JOIN measurements USING (reading) WHERE content = ? AND "
            if self._db.execute(
                f"{query} typeof(summary) = 'blob'", [content_of(entry)]
            ).fetchone():
                self._known.add(key)
        return key in self._known


def _parts(source: Source) -> Iterator[Any]:
    if isinstance(source, Iterable) and not isinstance(source, str | bytes | Mapping):
        for part in source:
            yield from _parts(part)
    else:
        yield source


def _folders(entry: Entry) -> tuple[str, ...]:
    """Those within its source, or within its archive."""
    return tuple((entry.member.name if entry.member else entry.name).split("/")[:-1])


def _path(entry: Entry) -> Path:
    return Path(os.path.abspath(entry.folder / entry.file))  # noqa: PTH100 - pathlib keeps "..".


def _moved(entry: Entry, machine: str | None, point: str | None) -> Entry:
    return replace(entry, setup=replace(entry.setup, machine=machine, point=point))


def _from_folders(parts: Sequence[str], columns: Mapping[str, Any]) -> tuple[Any, Any]:
    found = place_of(parts, columns)
    machine, point = (found.get(name) or columns.get(name) for name in ("machine", "point"))
    return machine or None, point or None


def _has_stated_place(entry: Entry, columns: Mapping[str, Any]) -> bool:
    """Whether its row, or its file, gave it another place than its folders and the options."""
    place = (entry.setup.machine, entry.setup.point)
    folders = _from_folders(_folders(entry), columns)
    return bool(entry.setup.machine) and place != folders


class _Folders:
    """Mends what deep folders say by themselves, with what the plant and the disk show."""

    def __init__(self, columns: Mapping[str, Any], known: KnownPoints) -> None:
        self._columns, self._known = columns, known
        self._places: dict[object, Place | None] = {}

    def mended(self, entry: Entry) -> Entry:
        key = (entry.file.rpartition(os.sep)[0], entry.setup.machine, entry.setup.point)
        if key not in self._places:
            is_deep = entry.depth > 2 and not entry.member
            is_by_folders = is_deep and not _has_stated_place(entry, self._columns)
            self._places[key] = self._place(entry) if is_by_folders else None
        place = self._places[key]
        return _moved(entry, *place) if place else entry

    def _place(self, entry: Entry) -> Place | None:
        parts, machine, point = _folders(entry), entry.setup.machine, entry.setup.point
        if not (machine and point):
            return None
        # A point that was made from these very folders keeps its readings together.
        for stop in range(len(parts), 2, -1):
            if (parts[0], "/".join(parts[1:stop])) in self._known:
                return parts[0], "/".join(parts[1:stop])
        index = machine_folder(parts)
        folder = _path(entry).parents[len(parts) - 1 - index]
        with_area = f"{folder.parent.name}/{machine}"
        if self._known.has_machine(with_area) or (index and _has_namesake(folder)):
            return with_area, point
        return None


def _has_namesake(folder: Path) -> bool:
    """Whether another area has a machine of this name. Their readings must never be mixed."""
    area = folder.parent
    if ROUND_FOLDER.fullmatch(area.name):
        return False
    with suppress(OSError):
        return any(
            other.name != area.name and (other / folder.name).is_dir()
            for other in area.parent.iterdir()
        )
    return False


def _by_known_name(entry: Entry, columns: Mapping[str, Any], known: KnownPoints) -> Entry:
    """Only a name that is a known point and no more counts: `standby pump 1` is not `pump 1`."""
    machine, point = entry.setup.machine, entry.setup.point
    if machine and point:
        return entry
    stem = stem_of(entry.name.rpartition("/")[2])
    date = find_date(stem)
    head, tail = (stem[: date.start], stem[date.stop :]) if date else (stem, "")
    # Loggers count their files as 001, and Windows its copies as (2).
    uncounted = re.sub(r"[\W_]+(0\d\d+|\d+\))$", "", f"{head} {tail}".strip())
    is_sure = machine and (known.has_machine(machine) or entry.origin or columns.get("machine"))
    for name in (f"{head} {tail}", uncounted):
        for text in (name, f"{machine or ''} {name}", f"{name} {point or ''}"):
            place = known.spelt(text)
            if not place or (point and name_key(point) != name_key(place[1])):
                continue
            if not is_sure or name_key(machine or "") == name_key(place[0]):
                return _moved(entry, *place)
    return entry


def _by_pattern(
    entries: Sequence[Entry],
    columns: Mapping[str, Any],
    known: KnownPoints,
    pattern: Pattern,
    day_first: bool | None,
) -> list[Entry]:
    splits = [pattern.splits(_path(entry)) for entry in entries]
    choose = _Chooser(splits, known)
    misfits = [_path(entry).name for entry, fits in zip(entries, splits, strict=True) if not fits]
    better = propose(misfits)
    way = f"Rename it, or try '{better}'" if better and better != pattern.text else "Rename it"
    result = []
    for entry, fits in zip(entries, splits, strict=True):
        if _has_stated_place(entry, columns):
            result.append(entry)
            continue
        try:
            if not fits:
                raise InputError(f"Its name does not fit `names` '{pattern.text}'. {way}.")
            result.append(_with_fields(entry, choose(fits), columns, known, day_first))
        except InputError as error:
            unplaced = _moved(entry, None, None)
            result.append(Unplaced(**vars(unplaced), reason=f"{entry.file}: {error}"))
    return result


class _Chooser:
    """Of the ways in which a name fits, takes the one that best parts machine from point."""

    def __init__(self, splits: Iterable[list[Fields]], known: KnownPoints) -> None:
        self._known = known
        self._points_of, self._machines_of = defaultdict(set), defaultdict(set)
        for fields in (fields for fits in splits for fields in fits):
            self._points_of[fields.get("machine")].add(fields.get("point"))
            self._machines_of[fields.get("point")].add(fields.get("machine"))

    def __call__(self, fits: list[Fields]) -> Fields:
        return max(fits, key=self._score) if len(fits) > 1 else fits[0]

    def _score(self, fields: Fields) -> tuple[int, ...]:
        machine, point = fields.get("machine", ""), fields.get("point", "")
        is_usual = has_usual_point(fields)
        return (
            len(fields.get("time", "")),
            (machine, point) in self._known,
            is_usual,
            len(point) if is_usual else 0,
            # In a round, each machine comes with several points, and each point with several.
            min(len(self._points_of[machine]), len(self._machines_of[point])),
            self._known.has_machine(machine),
            machine[-1:].isdecimal(),
        )


def _with_fields(
    entry: Entry,
    fields: Fields,
    columns: Mapping[str, Any],
    known: KnownPoints,
    day_first: bool | None,
) -> Entry:
    values = parse_values({name: text for name, text in fields.items() if name != "time"})
    if "time" in fields:
        # A date such as 01-03-2025 is left to the usual dating, which can often settle it.
        with suppress(AmbiguousDate):
            text = fields["time"]
            values["time"] = parse_time(
                date_in_name(text) if is_whole_date(text) else text, day_first
            )
    machine, point = values.pop("machine", None), values.pop("point", None)
    if machine:
        point = point or columns.get("point") or None
    elif point:
        folders = () if columns.get("machine") else _folders(entry)
        above = place_of((*folders, point), {})["machine"] if folders else None
        machine = above or entry.setup.machine
    else:
        machine, point = entry.setup.machine, entry.setup.point
    if machine and point and (machine, point) not in known:
        machine, point = known.spelt(f"{machine} {point}") or (machine, point)
    lacking = {
        name: value for name, value in values.items() if vars(entry.setup)[name] in (None, ())
    }
    return replace(entry, setup=replace(entry.setup, machine=machine, point=point, **lacking))


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+|[^\W\d_]+", name_key(text)))
