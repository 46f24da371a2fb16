"""A study's tables and figures as plain data, which the report draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Series:
    """Values `y` against numbers or names `x`, with an interval from `low` to `high` if given."""

    name: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    kind: Literal["lines", "bars", "points"]
    x_title: str
    y_title: str
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True, eq=False)
class Heatmap:
    """`values` (len(y), len(x)) over numbers or names. `counts` are written in their cells."""

    title: str
    x_title: str
    y_title: str
    x: ArrayLike
    y: ArrayLike
    values: ArrayLike
    unit: str = ""
    counts: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Section:
    """A heading, what to know when reading it, and its items. Small figures stand side by side."""

    title: str
    text: str
    items: Sequence[Chart | Heatmap | Table]
