"""Measurements as a CSV table that is safe to open in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence

from faultshot.evaluation.studies.base import Plain

# Where a cell can start: Excel splits at semicolons in many countries, whatever the quotes say.
# East Asian versions also take the full-width signs for the start of a formula.
_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])')
_LAST = ("metric", "value")


def tidy_csv(rows: Sequence[Mapping[str, Plain]]) -> bytes:
    """A column for every key, `metric` and `value` last. The byte order mark is for Excel."""
    columns = [
        name for name in dict.fromkeys(key for row in rows for key in row) if name not in _LAST
    ]
    columns += _LAST
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _cell(value: Plain) -> Plain:
    if isinstance(value, str):
        return _FORMULA.sub("'", value)
    # A spreadsheet would read `-inf` as a formula.
    return None if isinstance(value, float) and not math.isfinite(value) else value
