"""The time until a rising trend reaches `danger`."""

from dataclasses import dataclass

from faultshot.plant.judging.trend import Trend, duration

SIGNIFICANT, LEAST_GROWTH = 4, 3
"""A trend is established when its slope is this many standard errors, and it has risen this many dB."""
SOONER, LATER = 4, 3
FURTHEST = 3


@dataclass(frozen=True)
class Forecast:
    """A range of times, in seconds since 1970."""

    earliest: float
    latest: float
    text: str


def forecast_of(margins: Trend, since: float) -> Forecast | None:
    """From a level's dB over its `danger` limit, which are below 0, if they have risen steadily."""
    line = margins.line(since)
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
