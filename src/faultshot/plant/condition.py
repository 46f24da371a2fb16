"""A point's present condition, kept in its row so that `status` reads nothing else."""

import json
import math
import statistics
from collections.abc import Mapping, Sequence
from itertools import pairwise
from sqlite3 import Connection, Row
from typing import Any

from faultshot.findings import SEVERITIES, Finding
from faultshot.plant.encoding import to_text
from faultshot.plant.judging import Alarm, Level, Step
from faultshot.plant.names import name_key
from faultshot.plant.records import Forecast, PointStatus, Sparkline
from faultshot.plant.settings import in_plant_terms
from faultshot.plant.times import DAWN, DAY, SECOND, from_micros, shown

LEVEL_FIELDS = ("name", "unit", "value", "baseline", "watch", "alert", "danger")
"""The order in which a reading's row holds each of its levels."""
USUAL_INTERVAL = 45 * DAY
"""For a point with one reading. It is overdue after three months, the longest usual route."""
_GRACE = DAY
"""No point is overdue sooner, because a time with no zone may be up to 14 hours off."""
_RECENT = 30
"""The readings that give a point's sparkline and its usual interval."""
_PLAIN_LEVELS = {"velocity": 2, "acceleration": 1, "overall": 1}
"""A sparkline shows a level that is over its limit, if any is, and these before the others."""
_UNKNOWN_RANK = 0.3
"""As `Diagnosis.rank`: a point that nothing is known of comes before those that are `ok`."""
_LAST_FORECAST = 7_000_000_000
"""Seconds since 1970. A forecast with no upper end is shown as ending in this far year."""


def level_row(level: Level) -> list[Any]:
    values = (getattr(level, name) for name in LEVEL_FIELDS)
    return [own if own is None or isinstance(own, str) else _rounded(own) for own in values]


def _rounded(value: float) -> float | None:
    return float(f"{value:.5g}") if math.isfinite(value) else None


def after(held: dict[str, Any], step: Step, reading: Row) -> dict[str, Any]:
    """The condition after a reading. A stop or an unusable one shows only if nothing else does."""
    own = step.condition
    if own is None and held.get("lasting"):
        return held
    own = own or step.answer
    return {
        "lasting": step.condition is not None,
        "time": [reading["time"], reading["zone"]],
        "reading": reading["id"],
        "findings": [finding.to_json() for finding in own.findings],
        "forecast": step.forecast
        and [step.forecast.earliest, step.forecast.latest, step.forecast.text],
    } | {name: getattr(own, name) for name in ("severity", "summary", "not_checked", "rank")}


def after_repair(repair: Row) -> dict[str, Any]:
    when = shown(from_micros(repair["time"], repair["zone"]))
    return {"summary": f"A repair is recorded at {when}. Take a reading to start a new baseline."}


def save(
    db: Connection,
    point: Row,
    held: Mapping[str, Any],
    alarm: Alarm | None,
    addresses: Sequence[str],
) -> None:
    """Store the condition after the point's last reading, and queue the news of its alarm."""
    query = (
        "SELECT time, zone, running, levels FROM readings WHERE point = ? {} "
        "ORDER BY time DESC, digest DESC LIMIT ?"
    )
    latest = db.execute(query.format(""), (point["id"], 1)).fetchone()
    recent = db.execute(query.format("AND usable"), (point["id"], _RECENT)).fetchall()
    condition = {
        **held,
        "latest": latest and [latest["time"], latest["zone"]],
        "running": latest and latest["running"],
        "since": alarm and round(alarm.since * SECOND),
        "sparkline": _sparkline(recent),
    }
    words = [f"{own['fault']} {own['component']} {own['text']}" for own in held.get("findings", ())]
    db.execute(
        "UPDATE points SET stale = 0, severity = ?, rank = ?, acknowledged = ?, due = ?, "
        "words = ?, condition = ?, told_severity = ?, told_time = ? WHERE id = ?",
        (
            held.get("severity"),
            held.get("rank", _UNKNOWN_RANK),
            bool(alarm and alarm.acknowledged),
            _due([row["time"] for row in recent or filter(None, [latest])], point["interval"]),
            name_key(" ".join(words)),
            to_text(condition),
            alarm and alarm.severity,
            latest and latest["time"],
            point["id"],
        ),
    )
    if not alarm or alarm.acknowledged:
        db.execute("DELETE FROM outbox WHERE point = ?", [point["id"]])
    elif addresses and _is_news(db, point, alarm):
        title = f"{alarm.severity.upper()}: {point['machine']}, {point['point']}"
        when = shown(from_micros(latest["time"], latest["zone"]))
        lines = [in_plant_terms(f"{own.text} {own.action}") for own in alarm.findings]
        body = "\n".join([*lines, f"The latest reading is of {when}."])
        db.executemany(
            "INSERT OR REPLACE INTO outbox (place, address, point, severity, title, body) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            [(*own, point["id"], alarm.severity, title, body) for own in enumerate(addresses, 1)],
        )


def _is_news(db: Connection, point: Row, alarm: Alarm) -> bool:
    """Whether the alarm is new or worse. One that only judging again has moved in time is not."""
    told = point["told_severity"]
    if told is None or SEVERITIES.index(alarm.severity) > SEVERITIES.index(told):
        return True
    query = "SELECT 1 FROM readings WHERE point = ? AND time > ? AND event IS NOT NULL"
    return bool(db.execute(query, (point["id"], point["told_time"] or DAWN)).fetchone())


def _due(times: Sequence[int], interval_days: float | None) -> int | None:
    """When a point with these readings, latest first, has missed two. An interval of 0 is never."""
    if not times or interval_days == 0:
        return None
    gaps = [later - earlier for later, earlier in pairwise(times)]
    if interval_days:
        interval = interval_days * DAY
    else:
        # Several readings at one visit do not make a monthly route an hourly one.
        long = [gap for gap in gaps if gap > statistics.fmean(gaps) / 4]
        interval = statistics.median(long) if long else USUAL_INTERVAL
    return times[0] + round(interval + max(interval, _GRACE))


def _sparkline(recent: Sequence[Row]) -> list[Any]:
    each = [own for row in recent if (own := json.loads(row["levels"] or "[]"))]
    if not each:
        return ["", "", []]

    def telling(level: list[Any]) -> tuple[bool, bool, float]:
        own = dict(zip(LEVEL_FIELDS, level, strict=True))
        limit = own["watch"] or own["alert"] or own["danger"]
        excess = own["value"] / limit if limit and own["value"] else 0
        plain = _PLAIN_LEVELS.get(own["name"], 0)
        return excess >= 1, excess >= 1 and own["name"] != "shape change", plain

    name, unit, *_ = max(each[0], key=telling)
    values = [own[2] for levels in each for own in levels if own[:2] == [name, unit]]
    return [name, unit, [value for value in reversed(values) if value is not None]]


def status_of(point: Row, now: int) -> PointStatus:
    """The status of a row of `points`."""
    own = json.loads(point["condition"])
    zone = own["latest"][1] if own.get("latest") else 0
    forecast = None
    if own.get("forecast"):
        *ends, text = own["forecast"]
        earliest, latest = (from_micros(round(min(t, _LAST_FORECAST)) * SECOND, zone) for t in ends)
        forecast = Forecast(earliest, latest, text)
    name, unit, values = own.get("sparkline", ("", "", ()))
    unread = "It is still to be judged." if point["readings"] else "It has no readings yet."
    return PointStatus(
        id=point["id"],
        machine=point["machine"],
        point=point["point"],
        type=point["type"],
        readings=point["readings"],
        time=from_micros(*own["time"]) if own.get("time") else None,
        severity=point["severity"],
        findings=tuple(map(Finding.from_json, own.get("findings", ()))),
        summary=own.get("summary", unread),
        not_checked=tuple(own.get("not_checked", ())),
        reading=own.get("reading"),
        latest=from_micros(*own["latest"]) if own.get("latest") else None,
        running=None if own.get("running") is None else bool(own["running"]),
        since=None if own.get("since") is None else from_micros(own["since"], zone),
        acknowledged=bool(point["acknowledged"]),
        due=None if point["due"] is None else from_micros(point["due"], zone),
        overdue=point["due"] is not None and point["due"] < now,
        forecast=forecast,
        sparkline=Sparkline(name, unit, tuple(values)),
        pending=bool(point["stale"]),
    )
