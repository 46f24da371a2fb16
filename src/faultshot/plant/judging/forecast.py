"""The time until a rising trend reaches `danger`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from faultshot.plant.judging.limits import Level
from faultshot.plant.judging.trend import Trend, duration

SIGNIFICANT, LEAST_GROWTH = 4, 3
"""A trend is established from this many standard errors of its slope, and this many dB."""
SOONER, LATER = 4, 3
FURTHEST = 3


@dataclass(frozen=True)
class Forecast:
    """A range of times, in seconds since 1970."""

    earliest: float
    latest: float
    text: str


def margins_after(
    margins: Mapping[str, Trend], time: float, levels: Sequence[Level]
) -> dict[str, Trend]:
    """For each level, its dB over the `danger` limit so far, with those of one more reading."""
    extended = dict(margins)
    for level in levels:
        if level.danger:
            in_decibels = level.unit == "dB"
            over = (
                level.value - level.danger
                if in_decibels
                else 20 * math.log10(level.value / level.danger)
            )
            extended[level.name] = margins.get(level.name, Trend()).extended(time, over)
    return extended


def forecast_of(margins: Mapping[str, Trend]) -> Forecast | None:
    """That of the level which would reach `danger` first. None unless one has risen steadily."""
    each = filter(None, map(_forecast, margins.values()))
    return min(each, key=lambda own: own.earliest, default=None)


def _forecast(margins: Trend) -> Forecast | None:
    line = margins.line()
    if not line or line.level >= 0 or line.slope * line.span < LEAST_GROWTH:
        return None
    if line.slope < SIGNIFICANT * line.error:
        return None
    left = -line.level / line.slope
    if left > FURTHEST * line.span:
        return None
    now, soonest, latest = margins.points[-1][0], left / SOONER, left * LATER
    text = (
        f"If the trend holds, it reaches danger in {duration(soonest)} to {duration(latest)}. "
        "A bearing can also fail with no more warning."
    )
    return Forecast(now + soonest, now + latest, text)
