"""What the lines above a text recording's samples say: names, units and properties."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from faultshot.recordings.names import is_unit
from faultshot.recordings.readers.cells import SPACES, kind_of, split

_PAIR = re.compile(r"([^:=\t;,|]+?)(?:\s*[:=\t;,|]+|\s+(?=\d[\d.,]*\s*\S*$))[\s,;]*(.+)")
_BETWEEN_PAIRS = re.compile(r"(?<=[\w)])(?:[,;]\s*(?=[^\W\d][^:=,;]*[:=])|\s+(?=[^\W\d]\w*=))")
# No line that states a property is longer, and the patterns above are slow on one that is.
_LONGEST_LINE = 500
# Rows of units, sensitivities and sample rates may stand between the names and the samples.
_MOST_BELOW_NAMES = 6


@dataclass(frozen=True)
class Headings:
    """Names and units by the position of their column, and the preamble's pairs."""

    names: dict[int, str]
    units: dict[int, str]
    properties: list[tuple[str, str]]
    width: int
    """How many columns the header has, with those of text."""


def read_headings(above: Sequence[str], delimiter: str, positions: Collection[int]) -> Headings:
    """Read upwards from the samples, whose columns are at `positions`: units, names, preamble."""
    units: dict[int, str] = {}
    lines = [line for line in above if re.search(r"\w", line)]
    for index in reversed(range(len(lines))[-_MOST_BELOW_NAMES:]):
        cells = _cells(lines[index].lstrip("#%"), delimiter, max(positions) + 1)
        found = {position: cells[position] for position in positions if position < len(cells)}
        texts = [cell for cell in found.values() if cell]
        if len(found) < len(positions) or 2 * len(texts) < len(positions) or _states_value(texts):
            continue
        # Further up, one or two words may be a line of the preamble, such as `Operator,Ann`.
        if index < len(lines) - 1 and len(found) < 3 and not texts[0].lower().startswith("time"):
            continue
        known = sum(is_unit(text) or text[0] in "([" for text in texts)
        named_above = index > 0 and len(split(lines[index - 1], delimiter)) > max(positions)
        del lines[index]
        # Alone, `s,a` are names. Units stand below names, or in brackets.
        if units or 2 * known <= len(texts) or not (named_above or texts[0][0] in "(["):
            return Headings(found, units, list(properties(lines, delimiter)), len(cells))
        units = {position: cell.strip("()[]") for position, cell in found.items() if cell}
    return Headings({}, units, list(properties(lines, delimiter)), 0)


def _states_value(cells: Sequence[str]) -> bool:
    """Whether a line is like `fs,25600`, `fs: 25600` or `Sample rate 25600`, and so no header."""
    pattern = r"[:=]\s*\d" if len(cells) > 1 else r"[:=]\s*\d|\s\d{3,}\b"
    return any(re.search(pattern, cell) or kind_of(cell) == "number" for cell in cells)


def properties(lines: Sequence[str], delimiter: str) -> Iterator[tuple[str, str]]:
    """The pairs in lines such as `Sample rate: 25600 Hz`, `fs;25600;Hz` or `# fs=1e4, rpm=900`."""
    for line in lines:
        text = line[:_LONGEST_LINE].replace('"', "").strip("#%/ \t,;")
        for part in _BETWEEN_PAIRS.split(text):
            if match := _PAIR.fullmatch(part):
                # `25600,25600` gives each channel's own value, where commas separate.
                cells = set(split(match[2], delimiter))
                value = re.sub(r"[\t;|]|,(?!\d)", " ", match[2])
                yield match[1], cells.pop() if len(cells) == 1 else value


def _cells(line: str, delimiter: str, count: int) -> list[str]:
    if delimiter != SPACES:
        return split(line, delimiter)
    cells = re.findall(r'"[^"]*"|\S+(?: [(\[][^)\]]*[)\]])?', line)
    if len(cells) != count:
        cells = re.split(r"\s{2,}", line.strip())
    return [cell.strip('"') for cell in cells]
