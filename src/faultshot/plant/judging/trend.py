"""A level's past in a bounded form, and the straight line through it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

MOST_POINTS = 24
FEWEST_POINTS = 4
"""A line through fewer readings says nothing of its own error."""


class Line(NamedTuple):
    level: float
    """In dB, at the time of the last reading."""
    slope: float
    """In dB a second."""
    error: float
    """The standard error of the slope."""
    span: float
    """The seconds from its first point to its last."""


@dataclass(frozen=True)
class Trend:
    """Points of (time, dB, readings). Old readings are merged, ever more of them into one point."""

    points: tuple[tuple[float, float, int], ...] = ()

    def extended(self, time: float, level: float) -> "Trend":
        points = [*self.points, (time, level, 1)]
        if len(points) > MOST_POINTS:
            later, costs = 0, []
            for index in range(len(points) - 2, -1, -1):
                later += points[index + 1][2]
                costs.append(((points[index][2] + points[index + 1][2]) / (later + 8), index))
            index = min(costs)[1]
            (t1, y1, n1), (t2, y2, n2) = points[index : index + 2]
            n = n1 + n2
            points[index : index + 2] = [((n1 * t1 + n2 * t2) / n, (n1 * y1 + n2 * y2) / n, n)]
        return Trend(tuple(points))

    def line(self, since: float = -math.inf) -> Line | None:
        """The least-squares line through the points from `since` on, if there are enough."""
        points = [point for point in self.points if point[0] >= since]
        if len(points) < FEWEST_POINTS or points[-1][0] <= points[0][0]:
            return None
        # There are so few that plain floats are quicker than arrays.
        count, last_time = len(points), points[-1][0]
        mean_time = sum([time - last_time for time, _, _ in points]) / count
        mean_level = sum([level for _, level, _ in points]) / count
        spread = together = squares = 0.0
        for time, level, _ in points:
            across, up = time - last_time - mean_time, level - mean_level
            spread += across * across
            together += across * up
            squares += up * up
        slope = together / spread
        error = math.sqrt(max(squares - slope * together, 0) / (count - 2) / spread)
        return Line(mean_level - slope * mean_time, slope, error, last_time - points[0][0])
