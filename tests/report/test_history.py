import re
from importlib import resources
from typing import get_args

import numpy as np

import faultshot
from faultshot.plant.records import EventKind
from faultshot.report.history import plot_trends


def test_the_trend_has_a_label_for_each_kind_of_event():
    """An event without one would leave all of a point's trends blank."""
    script = (resources.files("faultshot.report") / "templates" / "history.js").read_text("utf-8")
    labels = re.search(r"EVENT_LABELS = \{(.*?)\}", script, re.DOTALL)[1]
    assert set(re.findall(r"(\w+):", labels)) >= set(get_args(EventKind))


def test_a_thinned_trend_keeps_the_peak_of_each_level(tmp_path):
    rows = np.ones((600, 2)) * [1, 40]
    rows[301, 0], rows[302, 1] = 1.4, 47
    times = np.datetime64("2025-01-01T00:00") + np.arange(len(rows)) * np.timedelta64(1, "h")
    lines = [f"{time},{a},{b}" for time, (a, b) in zip(times, rows, strict=True)]
    (tmp_path / "a.csv").write_text("\n".join(["time,Velocity (mm/s),Temperature (degC)", *lines]))
    plant = faultshot.Plant(tmp_path / "plant")
    plant.add(tmp_path / "a.csv", machine="fan")
    trend = plant.trend("fan")
    kept = plot_trends(plant.point("fan"), trend, [], most=20, link="/")["readings"]
    assert len(kept) <= 20
    assert {trend.readings[index] for index in (0, 301, 302, 599)} <= set(kept)
