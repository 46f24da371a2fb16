"""Where the numbers are in a text recording."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse, groupby, islice
from statistics import median_high

from faultshot.recordings.limits import SHORTEST_SIGNAL, check_channels
from faultshot.recordings.names import TIME_WORDS, split_unit, words
from faultshot.recordings.problems import Problem, Refusal
from faultshot.recordings.readers.cells import SPACES, Kind, kind_of, split, thousands_mark
from faultshot.recordings.readers.facts import Facts, find_facts
from faultshot.recordings.readers.headings import properties, read_headings

_SAMPLED_ROWS = 200
# The samples start where nearly all of this many lines look like samples.
_RUN = 10
_COMMENT = re.compile(r"\s*(%|#(?!N/A|[A-Z/0]+[!?]))")


@dataclass(frozen=True)
class Field:
    """A column that holds numbers or time stamps."""

    position: int
    name: str
    unit: str | None
    is_stamp: bool
    thousands: str | None
    """The mark that groups its digits."""


@dataclass(frozen=True)
class Layout:
    """The shape of a table of numbers."""

    delimiter: str
    decimal: str
    first_row: int
    """The index of the line of the first sample."""
    width: int
    fields: Sequence[Field]
    facts: Facts
    problems: tuple[Problem, ...]


def find_layout(lines: Sequence[str]) -> Layout:
    """The layout of a table, from its first lines. The later half of them show the pattern."""
    numeric = filterfalse(_COMMENT.match, filter(re.compile(r"\d").search, lines))
    sample = list(islice(numeric, 20 * _SAMPLED_ROWS))
    sample = sample[len(sample) // 2 :][-_SAMPLED_ROWS:]
    delimiter = _delimiter(sample, lines[0])
    late = [split(line, delimiter) for line in sample]
    check_channels(max((sum(map(bool, row)) for row in late), default=0))
    kinds = _kinds(late)
    first = _first_row(lines, delimiter, kinds) if kinds else None
    if first is None:
        raise Refusal(
            "holds no table of numbers. A recording has a row for each sample, and a manifest "
            "has a column named file."
        )
    early = [split(line, delimiter) for line in lines[first : first + _SAMPLED_ROWS]]
    # A column that is empty further down is shorter than the others, and no less a channel.
    for position in set(range(max(map(len, early)))) - kinds.keys():
        numbers = sum(kind_of(cell) == "number" for cell in _column(early, position))
        if numbers >= SHORTEST_SIGNAL and not any(_column(late, position)):
            kinds[position] = "number"
    headings = read_headings(lines[:first], delimiter, sorted(kinds))
    fields, decimal = [], "."
    for position in sorted(kinds):
        name, unit = split_unit(re.sub(r"^[XY]:\s*", "", headings.names.get(position, "")))
        if kinds[position] == "stamp":
            fields.append(Field(position, name, "s", True, None))
            continue
        cells = _column(early + late, position)
        mark = thousands_mark(cells)
        fields.append(Field(position, name, headings.units.get(position) or unit, False, mark))
        if delimiter != "," and not mark and any("," in cell for cell in cells):
            decimal = ","
    width = max(median_high(map(len, late)), headings.width, max(kinds) + 1)
    facts = find_facts([*headings.properties, *_beside(early, fields)])
    problems = tuple(_lost_rows(lines[:first], delimiter, early, kinds))
    return Layout(delimiter, decimal, first, width, fields, facts, problems)


def time_in(lines: Sequence[str]) -> object:
    """The time of recording in the first lines of a table, or of a sheet of notes."""
    try:
        return find_layout(lines).facts.time
    except Refusal:
        return find_facts(properties(lines, "\t")).time


def _beside(early: Sequence[Sequence[str]], fields: Sequence[Field]) -> Iterator[tuple[str, str]]:
    """The properties in the columns that hold no samples, and the time of the first sample."""
    names = {field.position: field.name for field in fields}
    for row in early:
        notes = ("" if position in names else cell for position, cell in enumerate(row))
        for filled, (key, *values) in groupby(notes, bool):
            if filled and values:
                yield key, " ".join(values)
    for position, cell in enumerate(early[0]):
        if kind_of(cell) != "number" or not TIME_WORDS.isdisjoint(words(names.get(position, ""))):
            yield "time", cell


def _lost_rows(
    above: Sequence[str], delimiter: str, early: Sequence[Sequence[str]], kinds: Mapping[int, Kind]
) -> Iterator[Problem]:
    """Lines of the header whose numbers are like the samples, as where a word was typed in."""
    for number, line in list(enumerate(above, 1))[-_RUN:]:
        cells = split(line, delimiter)
        found = {p: cells[p] for p in kinds if p < len(cells) and kind_of(cells[p]) == "number"}
        fills = 2 * len(found) >= len(kinds) or sum(map(bool, cells)) >= len(kinds)
        if _COMMENT.match(line) or not (found and fills) or cells == _numbers(len(cells)):
            continue
        # `Points,400` is a property. So is `Gain,10,10`.
        telling = len(set(found.values())) > 1 or any(_decimals(c) > 2 for c in found.values())
        alike = all(_is_like(cell, _column(early, p)) for p, cell in found.items())
        if telling and alike and find_facts(properties([line], delimiter)) == Facts():
            yield Problem(
                f"Line {number} looks like samples, but it or a line below it holds a word, so it "
                f"was not read: {line[:60].strip()}"
            )


def _decimals(cell: str) -> int:
    match = re.search(r"[.,](\d*)", cell)
    return len(match[1]) if match else 0


def _is_like(cell: str, column: Sequence[str]) -> bool:
    """Whether a number is written like those of a column, and lies near their range."""
    plain = [
        text for text in (cell, *column) if re.fullmatch(r"[-+]?\d+[.,]?\d*([eE][-+]?\d+)?", text)
    ]
    if len(plain) < 2 or plain[0] != cell or _decimals(cell) not in set(map(_decimals, plain[1:])):
        return False
    value, *others = (float(text.replace(",", ".")) for text in plain)
    span = max(others) - min(others)
    return min(others) - span <= value <= max(others) + span


def _column(rows: Sequence[Sequence[str]], position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row)]


def _delimiter(sample: Sequence[str], top: str) -> str:
    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in sample) > len(sample)

    for delimiter in "\t;|":
        if mostly(re.escape(delimiter)):
            padded = delimiter == "\t" and mostly(r"\d[.,]\d+ +[-+]?\d+[.,]\d")
            return SPACES if padded else delimiter
    number = r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?"
    if not mostly(",") or mostly(rf"^\s*{number}( +{number})+\s*$"):
        return SPACES
    pairs = [re.fullmatch(r"\s*([-+\u2212]?\d+)(?:,(\d+)([eE][-+]?\d+)?)?\s*", s) for s in sample]
    if sum(map(bool, pairs)) < 0.95 * len(sample):
        return ","
    # `12,345` is one number or two. Only a fraction starts with 0, follows -0, or has an exponent.
    if any(p and p[2] and (p[3] or p[1] == "-0" or re.match(r"0\d", p[2])) for p in pairs):
        return ";"
    if not re.search(r"[^\W\d].*,|^,", top) and len({p[1] for p in pairs if p}) < 3:
        raise Refusal(
            f"has rows such as {sample[0].strip()}, which may be one number or two. Write decimal "
            "points, or start the file with a header that names both columns."
        )
    return ","


def _kinds(rows: Sequence[Sequence[str]]) -> dict[int, Kind]:
    """The columns of numbers and of time stamps, by position."""
    kinds: dict[int, Kind] = {}
    for position in range(max(map(len, rows), default=0)):
        cells = _column(rows, position)
        counts = Counter(map(kind_of, cells))
        kind: Kind = "stamp" if counts["stamp"] > counts["number"] else "number"
        if counts[kind] + counts["missing"] > max(counts["word"], 0.2 * len(rows)):
            kinds[position] = kind
        elif len({cell for cell in cells if re.match(r"[-+]?\d+[.,]\d", cell)}) > 2 * _RUN:
            # To pass over it as a column of remarks would lose a channel.
            example = next(cell for cell in cells if kind_of(cell) == "word")
            raise Refusal(
                f"has text such as {example!r} among the numbers of column {position + 1}. "
                "Export plain numbers."
            )
    return kinds


def _judge(line: str, delimiter: str, kinds: Mapping[int, Kind]) -> str:
    """Whether a line is `empty`, a `heading`, a `sample` or something `other`."""
    cells = split(line, delimiter)
    if not any(cell.strip("-") for cell in cells):
        return "empty"
    present = {position: cells[position] for position in kinds if position < len(cells)}
    found = [kind_of(cell) for cell in present.values()]
    if _COMMENT.match(line) or len(present) < len(kinds) or set(found) == {"blank"}:
        return "other"
    if {"number", "stamp"}.isdisjoint(found) and "word" in found:
        return "heading"
    fits = (kind in (kinds[p], "blank", "missing") for p, kind in zip(present, found, strict=True))
    return "sample" if all(fits) else "other"


def _first_row(lines: Sequence[str], delimiter: str, kinds: Mapping[int, Kind]) -> int | None:
    """The first line of samples: it looks like one, and so do nearly all of the next few."""
    judged = ((index, _judge(line, delimiter, kinds)) for index, line in enumerate(lines))
    filled = (pair for pair in judged if pair[1] != "empty")
    window = list(islice(filled, _RUN))
    while window:
        index, run = window[0][0], [verdict for _, verdict in window]
        while len(window) < _RUN and run and run[-1] != "sample":
            run.pop()  # A footer.
        steady = run[:1] == ["sample"] and run.count("sample") >= 0.8 * len(run)
        if steady and "heading" not in run[:5] and not _is_numbering(lines, index, delimiter):
            return index
        window = [*window[1:], *islice(filled, 1)]
    return None


def _is_numbering(lines: Sequence[str], index: int, delimiter: str) -> bool:
    """Whether a line is the header 0, 1, ... that pandas gives to unnamed columns."""
    cells = [cell for cell in split(lines[index], delimiter) if cell]
    decimals_follow = re.search(r"\d\.\d", "".join(lines[index + 1 : index + _RUN]))
    return index == 0 and bool(decimals_follow) and cells == _numbers(len(cells))


def _numbers(count: int) -> list[str]:
    return [str(number) for number in range(count)]
