"""A glance at a file, to tell whether it must be opened before its readings can be listed.

Most files hold one waveform, and a folder may hold many thousands, so the glance must be cheap.
"""

import re
from pathlib import Path

from faultshot.recordings.dates import is_time, parse_time
from faultshot.recordings.keys import key_of
from faultshot.recordings.limits import MAX_REPORT_BYTES
from faultshot.recordings.readers import (
    EXCEL,
    FORMAT_OF,
    GZIP,
    HEAD_BYTES,
    JSON,
    PARQUET,
    TEXT,
    format_of,
)
from faultshot.recordings.readers.archive import Member, inner_name, unpacked_head
from faultshot.recordings.readers.stacked import header_keys

_ONLY_NUMBERS = re.compile(r"""[-+\d\s.,;|"'eE]*""")
_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d|(?<![\d.])[12]\d{9}")
_FIRST_STAMP = re.compile(r'"?(\d[\d./-]+[ T]\d\d:\d\d:\d\d\.\d{3,}(?:Z|[-+]\d\d:\d\d)?)')
_FIRST_NUMBER = re.compile(r'[\s"]*(\d+(?:\.\d+|,\d+(?="|[;\t|]| +[-+\d]))?)')
"""A comma is decimal where another delimiter follows it."""
_FEWEST_LINES, _SAMPLED_LINES = 64, 16
_SLACK = 1.3
"""A first column that ends this many times further on than its first rows promise has gaps."""
_LONGEST_STAMPED = 60
"""Seconds. Over a longer time, a gap that ends a reading could hide within that slack."""


def may_hold_readings(path: Path, member: Member | None) -> bool:
    """False only where the file is sure to hold no more than one waveform or spectrum."""
    kind = format_of(path)
    if member or kind is GZIP:
        inner = FORMAT_OF.get(inner_name(path, member).suffix.lower(), TEXT)
        if inner is TEXT:
            lines = _lines(unpacked_head(path, member))
            is_short = len(lines) < _FEWEST_LINES
            is_dated = any(map(_DATE.search, lines[:_FEWEST_LINES]))
            return (
                is_short
                or is_dated
                or _has_key_heading(lines)
                or _has_keys(lines[-_SAMPLED_LINES:])
            )
        return inner in (JSON, EXCEL, PARQUET)
    if kind is PARQUET:
        return bool(kind.reader.has_keys(path))
    if kind is JSON:
        content = path.read_bytes().replace(b"\0", b"")
        return len(content) < HEAD_BYTES or _has_json_keys(content)
    if kind is not TEXT:
        return kind is EXCEL
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        file.seek(max(0, size - 1024))
        last = _lines(file.read())[-1:]
    lines = _lines(head)
    if len(lines) < _FEWEST_LINES or _has_key_heading(lines):
        return True
    rows = [*lines[_FEWEST_LINES - _SAMPLED_LINES : _FEWEST_LINES], *last]
    if _rows_differ(rows, len(lines) * size / len(head)):
        return True
    return size <= MAX_REPORT_BYTES and _has_header_again(path, lines)


def _rows_differ(rows: list[str], rows_to_come: float) -> bool:
    """Whether some early rows and the last may be of several readings."""
    stamps = [_FIRST_STAMP.match(row) for row in rows]
    if all(stamp and is_time(stamp[1]) for stamp in stamps):
        times = [parse_time(stamp[1], True).timestamp() for stamp in stamps if stamp]
        is_brief = 0 < times[-1] - times[0] < _LONGEST_STAMPED
        bare = [_FIRST_STAMP.sub("", row, count=1) for row in rows]
        return not is_brief or _has_keys(bare) or _has_gaps(times, rows_to_come)
    numbers = [
        float(found[1].replace(",", ".")) for found in map(_FIRST_NUMBER.match, rows) if found
    ]
    is_clock = len(numbers) == len(rows) and numbers == sorted(numbers)
    return _has_keys(rows[:-1]) or (is_clock and _has_gaps(numbers, rows_to_come))


def _lines(head: bytes) -> list[str]:
    """The filled lines. Digits and the usual headings are ASCII in every encoding."""
    text = head.replace(b"\0", b"").decode("ascii", "ignore")
    lines = [line for line in text.splitlines() if line.strip(' \t,;"')]
    return lines[:-1] if len(head) == HEAD_BYTES and len(lines) > 1 else lines


def _has_keys(rows: list[str]) -> bool:
    """Whether rows have words or dates."""
    return any(not _ONLY_NUMBERS.fullmatch(row) or _DATE.search(row) for row in rows)


def _has_key_heading(lines: list[str]) -> bool:
    """Whether the heading names a machine, a reading or a value, whose cells may be numbers."""
    worded = (line for line in lines[:_FEWEST_LINES][::-1] if re.search("[A-Za-z]{3}", line))
    heading = next(worded, "")
    keys = {key_of(cell.strip('" ')) for cell in re.split(r"[\t,;|]", heading)}
    has_dates = len(_DATE.findall(lines[0])) > 1 or len(_DATE.findall(heading)) > 1
    return (
        bool(keys - {None, "time"})
        or has_dates
        or bool(re.search(r"(?i)rms|temp|date(?!time)", heading))
    )


def _has_header_again(path: Path, lines: list[str]) -> bool:
    """Whether a line of a dated header comes again further down."""
    worded = [
        n for n, line in enumerate(lines[:_FEWEST_LINES]) if re.match(r"\W*[A-Za-z]{3}", line)
    ]
    keys = header_keys(lines[: max(worded, default=-1) + 1])
    if not keys:
        return False
    content = path.read_bytes().replace(b"\0", b"")
    header = "".join(lines[:_FEWEST_LINES])
    return any(content.count(key.encode()) > header.count(key) for key in keys[:_SAMPLED_LINES])


def _has_gaps(times: list[float], rows: float) -> bool:
    """Whether the last time lies further on than so many rows at the pace of the others."""
    pace = (times[-2] - times[0]) / (len(times) - 2)
    return times[-1] - times[0] > _SLACK * pace * rows


def _has_json_keys(content: bytes) -> bool:
    """Whether a document names a place, or has more than one time."""
    names = re.findall(rb'"([^"\n]{1,40})"\s*:(\s*\[)?', content)
    keys = [(key_of(name.decode("ascii", "ignore")), is_list) for name, is_list in names]
    times = sum(2 if is_list else 1 for key, is_list in keys if key == "time")
    return times > 1 or any(key in ("machine", "point", "sensor", "reading") for key, _ in keys)
