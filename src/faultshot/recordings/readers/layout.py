"""Where the numbers are in a text recording, and what the lines above them say."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from faultshot.recordings.columns import GROUPED
from faultshot.recordings.limits import check_channels
from faultshot.recordings.names import is_unit, split_unit
from faultshot.recordings.problems import Refusal

SPACES = " "
"""The delimiter that stands for any run of white space."""
NO_NUMBER = r"(?i)[-+]?(?:nan|inf|infinity)|na|n/a|#n/a|null|none|-|-?1\.#\w+"
TIME_OF_DAY = r"(\d\d?):(\d\d(?:[.,]\d+)?)(?:\s*[AaPp][Mm]|Z|\s*[-+]\d\d:?\d\d|\s*UTC)?$"
"""Minutes and seconds, at the end of a time stamp."""
SPELLING = {0x2212: "-", **dict.fromkeys(map(ord, " \xa0\u202f'\u2019"))}
"""Translates a number as word processors and spreadsheets spell it."""

_NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?")
_SAMPLED_ROWS = 400
_RUN = 10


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
    properties: Sequence[tuple[str, str]]


def split(line: str, delimiter: str) -> list[str]:
    """The cells of a line."""
    if delimiter == SPACES:
        return [cell.strip('"') for cell in line.split()]
    return [
        c.strip() for c in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    ]


def find_layout(lines: Sequence[str]) -> Layout:
    """The layout of a table, from its first lines."""
    filled = [line for line in lines if re.search(r"[^\s,;|\"]", line)]
    numeric = [line for line in filled if re.search(r"\d", line) and line.lstrip()[0] not in "#%"]
    sample = numeric[len(numeric) // 2 :][-_SAMPLED_ROWS:]
    delimiter = _delimiter(sample, filled)
    rows = [split(line, delimiter) for line in sample]
    width = max(map(len, rows), default=0)
    check_channels(max((sum(map(bool, row)) for row in rows), default=0))
    kinds = {}
    for position in range(width):
        counts = Counter(_kind(row[position]) for row in rows if position < len(row))
        kind = max(("number", "stamp"), key=counts.__getitem__)
        if counts[kind] + counts["missing"] > counts["word"]:
            kinds[position] = kind
    first = _first_row(lines, delimiter, kinds)
    if first is None:
        raise Refusal(
            "holds no table of numbers. A recording has a row for each sample, and a manifest "
            "has a column named file."
        )
    # A column that is empty further down is shorter than the others, and no less a channel.
    early = [split(line, delimiter) for line in lines[first : first + _SAMPLED_ROWS]]
    for position in set(range(max(map(len, early)))) - kinds.keys():
        cells = [row[position] for row in rows if position < len(row)]
        if (
            not any(cells)
            and sum(_kind(c) == "number" for r in early for c in r[position:][:1]) > _RUN
        ):
            kinds[position] = "number"
    rows += early
    above = [line for line in lines[:first] if re.search(r"[^\s,;|\"]", line)]
    names, units, preamble = _headings(above, delimiter, kinds)
    columns = {p: [row[p] for row in rows if p < len(row)] for p in sorted(kinds)}
    fields = []
    for position, cells in columns.items():
        name, unit = split_unit(re.sub(r"^[XY]:\s*", "", names.get(position, "")))
        stamp = kinds[position] == "stamp"
        unit = "s" if stamp else units.get(position) or unit
        fields.append(Field(position, name, unit, stamp, None if stamp else _thousands(cells)))
    commas = any("," in cell for f in fields if not f.thousands for cell in columns[f.position])
    stated = list(properties(preamble, delimiter))
    return Layout(
        delimiter,
        "," if commas and delimiter != "," else ".",
        first,
        max(map(len, rows)),
        fields,
        stated,
    )


def properties(lines: Sequence[str], delimiter: str) -> Iterator[tuple[str, str]]:
    """The pairs in lines such as `Sample rate: 25600 Hz`, `fs;25600;Hz` or `# fs=1e4, rpm=900`."""
    for line in lines:
        line = line.replace('"', "").strip("#%/ \t,;")
        several = len(re.findall(r"[:=]\s*\d", line)) > 1
        for part in (
            re.split(r"(?<=[\w)])[,;\s]+(?=[^\W\d][\w ()\[\]]*[:=])", line) if several else [line]
        ):
            if match := re.fullmatch(
                r"([^:=\t;,|]+?)(?:\s*[:=\t;,|]+|\s+(?=\d[\d.,]*\s*\S*$))[\s,;]*(.+)", part
            ):
                value = re.sub(r"[\t;|]|,(?!\d)", " ", match[2])
                # Where commas separate, `25600,25600` gives each channel's own value.
                cells = split(match[2], delimiter)
                yield match[1], cells[0] if len(set(cells)) == 1 else value


def _kind(cell: str) -> str:
    if not cell:
        return "blank"
    if _NUMBER.fullmatch(cell.translate(SPELLING)) and not re.search(r"[.,]\d*\s|\.\d\d?\.", cell):
        return "number"
    if re.fullmatch(NO_NUMBER, cell):
        return "missing"
    is_stamp = re.search(TIME_OF_DAY, cell) and re.match(r"\d|[A-Z][a-z]{2}\b", cell)
    return "stamp" if is_stamp else "word"


def _delimiter(sample: Sequence[str], filled: Sequence[str]) -> str:
    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in sample) > len(sample)

    for delimiter in "\t;|":
        if mostly(re.escape(delimiter)):
            padded = delimiter == "\t" and mostly(r"\d[.,]\d+ +[-+]?\d+[.,]\d")
            return SPACES if padded else delimiter
    if not mostly(","):
        return "\t" if mostly(r"^\s*\S+ \d\d?:\d\d\S*\s*$") else SPACES
    if mostly(r"^\s*[-+]?\d+(,\d+)?([eE][-+]?\d+)?( +[-+]?\d+(,\d+)?([eE][-+]?\d+)?)+\s*$"):
        return SPACES
    pairs = [re.fullmatch(r"\s*([-+\u2212]?\d+)(?:,(\d+)([eE][-+]?\d+)?)?\s*", s) for s in sample]
    if sum(map(bool, pairs)) < 0.95 * len(sample):
        return ","
    # `12,345` is one number or two. Only a decimal fraction starts with 0, or follows -0.
    fraction = any(p and p[2] and (p[3] or p[1] == "-0" or re.match(r"0\d", p[2])) for p in pairs)
    if fraction:
        return ";"
    if len(sample) < 50 and not any(re.search(r"[^\W\d].*,", line) for line in filled[:1]):
        raise Refusal(
            f"has rows such as {sample[0].strip()}, which may be one number or two. Add a header "
            "that names each column."
        )
    return ","


def _first_row(lines: Sequence[str], delimiter: str, kinds: dict[int, str]) -> int | None:
    """The first line of samples: it looks like one, and so do nearly all of the next few."""

    def judge(line: str) -> str:
        cells = dict(enumerate(split(line, delimiter)))
        found = [_kind(cells[position]) if position in cells else "absent" for position in kinds]
        if line.lstrip().startswith(("#", "%")) or set(found) <= {"blank", "absent"}:
            return "other" if any(cells.values()) else "empty"
        if set(found) <= {"word", "blank"}:
            return "heading"
        fits = all(f in (k, "blank", "missing") for f, k in zip(found, kinds.values(), strict=True))
        return "sample" if fits else "other"

    verdicts: list[tuple[int, str]] = []
    rest = (
        (i, v) for i, line in enumerate(lines if kinds else []) if (v := judge(line)) != "empty"
    )
    while True:
        verdicts += [pair for _, pair in zip(range(_RUN - len(verdicts)), rest, strict=False)]
        if not verdicts:
            return None
        run = [verdict for _, verdict in verdicts]
        while len(run) < _RUN and run and run[-1] != "sample":
            run.pop()  # A footer.
        if (
            run
            and run[0] == "sample"
            and "heading" not in run[:5]
            and run.count("sample") >= 0.8 * len(run)
        ):
            index = verdicts[0][0]
            cells = [cell for cell in split(lines[index], delimiter) if cell]
            later = "".join(lines[index + 1 : index + _RUN])
            # pandas heads unnamed columns 0, 1, ...
            if cells != [str(n) for n in range(len(cells))] or not re.search(r"\d\.\d", later):
                return index
        verdicts.pop(0)


def _headings(
    above: Sequence[str], delimiter: str, kinds: dict[int, str]
) -> tuple[dict[int, str], dict[int, str], list[str]]:
    """The names and the units of the columns, and the other lines above the samples."""
    names: dict[int, str] = {}
    units: dict[int, str] = {}
    preamble = [line for line in above if re.search(r"\w", line) or "%" in line]
    while preamble and not names:
        line = preamble[-1].lstrip("#%") if preamble[-1].strip() != "%" else ""
        cells = split(line, delimiter)
        if delimiter == SPACES:
            cells = re.findall(r'"[^"]*"|\S+(?: [(\[][^)\]]*[)\]])?', line)
            if len(cells) != max(kinds) + 1:
                cells = re.split(r"\s{2,}", line.strip())
        found = {
            position: cell.strip('" ') for position, cell in enumerate(cells) if position in kinds
        }
        texts = [cell for cell in found.values() if cell]
        states_value = any(
            re.search(r"[:=]\s*\d|\s\d{3,}\b", t) or _kind(t) == "number" for t in texts
        )
        if len(found) < len(kinds) or 2 * len(texts) < len(kinds) or states_value:
            break
        bare = {position: cell.strip("()[]") for position, cell in found.items() if cell}
        known = sum(is_unit(cell) or cell[0] in "([" for cell in texts)
        named_above = len(preamble) > 1 and len(split(preamble[-2], delimiter)) > max(kinds)
        # Alone, `s,a` or `x,g` are names; units stand below names, or in brackets.
        if not units and 2 * known > len(texts) and (named_above or texts[0][0] in "(["):
            units = bare
        else:
            names = found
        preamble.pop()
    return names, units, preamble


def _thousands(cells: Sequence[str]) -> str | None:
    """The mark that groups digits in a column, as in `1,234.5`, or in `1,234` beside `987`."""
    for mark, other in (",.", ".,"):
        marked = [cell.lstrip("+-\u2212") for cell in cells if mark in cell]
        pattern = GROUPED % re.escape(mark) + rf"({re.escape(other)}\d+)?"
        if marked and all(re.fullmatch(pattern, cell) for cell in marked):
            shown = any(
                other in c or c.count(mark) > 1 or re.fullmatch(r"-?\d{3}", c) for c in cells
            )
            return mark if shown else None
    return None
