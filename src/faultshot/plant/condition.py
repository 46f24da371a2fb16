"""A point's present condition, kept in its row so that `status` reads nothing else."""

import json
import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from sqlite3 import Connection, Row
from typing import Any

from faultshot.diagnosis.answer import Diagnosis
from faultshot.diagnosis.rules import conclude
from faultshot.findings import Finding, Severity, is_worse, worst
from faultshot.indications import Indication
from faultshot.plant.encoding import to_text
from faultshot.plant.judging import Alarm, Level, Step
from faultshot.plant.judging.tracks import Track, key_of, level_of
from faultshot.plant.names import name_key
from faultshot.plant.records import Forecast, PointStatus, Sparkline
from faultshot.plant.times import DAWN, DAY, SECOND, from_micros, shown

BEHIND = 2
"""The `stale` of a point whose readings all have answers, but some from an outdated state."""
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
UNKNOWN_RANK = 0.3
"""As `Diagnosis.rank`: a point that nothing is known of comes before those that are `ok`."""
_WAITING = "It is still to be held against the point's past, which is being judged again."
_LAST_FORECAST = 7_000_000_000
"""Seconds since 1970. A forecast with no upper end is shown as ending in this far year."""


def level_row(level: Level) -> list[Any]:
    values = (getattr(level, name) for name in LEVEL_FIELDS)
    return [one if one is None or isinstance(one, str) else _rounded(one) for one in values]


def _rounded(value: float) -> float | None:
    return float(f"{value:.5g}") if math.isfinite(value) else None


def after(held: dict[str, Any], step: Step, reading: Row) -> dict[str, Any]:
    """The condition after a reading. A stop or an unusable one shows only if nothing else does."""
    if step.condition is None and held.get("lasting"):
        return held
    answer, forecast = step.condition or step.answer, step.forecast
    tracks = {key_of(track.latest): track for track in step.state.alarm_state.tracks}
    kept = ("severity", "steady", "summary", "not_checked", "rank")
    return {name: getattr(answer, name) for name in kept} | {
        "lasting": step.condition is not None,
        "time": [reading["time"], reading["zone"]],
        "reading": reading["id"],
        "shown_by": reading["id"] if step.has_signs else held.get("shown_by"),
        "findings": [finding.to_json() for finding in answer.findings],
        "signs": [_sign(one, tracks.get(key_of(one))) for one in step.indications],
        "forecast": forecast and [forecast.earliest, forecast.latest],
    }


def _sign(indication: Indication, track: Track | None) -> list[Any]:
    """With its level in dB and, for a taught fault, the keys of those that showed with it."""
    level, companions = (track.level, track.companions) if track else (level_of(indication), ())
    return [indication.to_json(), level, list(companions)]


def after_repair(repair: Row) -> dict[str, Any]:
    when = shown(from_micros(repair["time"], repair["zone"]))
    return {"summary": f"A repair is recorded at {when}. Take a reading to see whether it worked."}


def save(db: Connection, point: Row, held: Mapping[str, Any], alarm: Alarm | None) -> None:
    """Store the condition after the point's last reading, and tell its machine of any news."""
    query = (
        "SELECT time, zone, running, levels FROM readings WHERE point = ? {} "
        "ORDER BY time DESC, digest DESC LIMIT ?"
    )
    latest = db.execute(query.format(""), (point["id"], 1)).fetchone()
    recent = db.execute(query.format("AND usable"), (point["id"], _RECENT)).fetchall()
    condition = {
        **{name: value for name, value in held.items() if name != "signs"},
        "latest": latest and [latest["time"], latest["zone"]],
        "running": latest and latest["running"],
        "since": alarm and round(alarm.since * SECOND),
        "notice": alarm and alarm.notice,
        "sparkline": _sparkline(recent),
    }
    words = [f"{one['fault']} {one['component']} {one['text']}" for one in held.get("findings", ())]
    db.execute(
        "UPDATE points SET stale = 0, can_wait = 0, severity = ?, steady = ?, rank = ?, "
        "acknowledged = ?, due = ?, words = ?, condition = ?, signs = ?, notified_severity = ?, "
        "notified_time = ? WHERE id = ?",
        (
            held.get("severity"),
            held.get("steady", False),
            held.get("rank", UNKNOWN_RANK),
            bool(alarm and alarm.acknowledged),
            _due([row["time"] for row in recent or filter(None, [latest])], point["interval"]),
            name_key(" ".join(words)),
            to_text(condition),
            to_text(held.get("signs", [])),
            alarm and _notified(point, alarm),
            latest and latest["time"],
            point["id"],
        ),
    )
    if alarm and not alarm.acknowledged and _is_unsent(point, alarm):
        db.execute("UPDATE machines SET has_news = 1 WHERE key = ?", [point["machine_key"]])


def save_behind(db: Connection, point: Row, held: Mapping[str, Any], alarm: Alarm | None) -> None:
    """Store a condition that rests on an outdated state, unless it is milder than the one shown."""
    if not is_worse(point["severity"] or "ok", held.get("severity") or "ok"):
        save(db, point, held, alarm)
    db.execute("UPDATE points SET stale = ? WHERE id = ?", (BEHIND, point["id"]))


def show_if_worse(db: Connection, point: Row, held: Mapping[str, Any]) -> None:
    """Let a point that is still to be judged show this condition, with no alarm and no news."""
    if held.get("findings") and is_worse(held["severity"], point["severity"] or "ok"):
        shown_now = {name: value for name, value in held.items() if name != "signs"}
        texts = to_text(json.loads(point["condition"]) | shown_now), to_text(held["signs"])
        db.execute(
            "UPDATE points SET severity = ?, steady = 0, rank = ?, acknowledged = 0, "
            "condition = ?, signs = ? WHERE id = ?",
            (held["severity"], held["rank"], *texts, point["id"]),
        )


def meanwhile(db: Connection, point: Row, answer: Diagnosis, held: Mapping[str, Any]) -> Diagnosis:
    """The answer for a reading that was judged alone. The point shows it, if it is worse."""
    show_if_worse(db, point, held)
    standing = map(Finding.from_json, json.loads(point["condition"]).get("findings", ()))
    mildest_first = sorted([*standing, *answer.findings], key=lambda finding: finding.rank)
    findings = sorted({one.fault: one for one in mildest_first}.values(), key=lambda f: -f.rank)
    return uncleared(answer, findings)


def uncleared(answer: Diagnosis, findings: Sequence[Finding]) -> Diagnosis:
    """An answer that is still pending gives no all-clear."""
    if answer.sound:
        answer = replace(answer, status="uncertain", verdict=None, sound=False)
    reason = answer.reason if answer.reason and not answer.steady else _WAITING
    return conclude(replace(answer, steady=False, reason=reason), findings)


def _is_unsent(point: Row, alarm: Alarm) -> bool:
    """Whether its news is still to be sent. Judging again may only have moved it in time."""
    if point["notified_severity"] is None or is_worse(alarm.severity, point["notified_severity"]):
        return True
    return bool(round(alarm.news_time * SECOND) > (point["notified_time"] or DAWN))


def _notified(point: Row, alarm: Alarm) -> Severity:
    """The worst severity that users have been told of, or have acknowledged."""
    if alarm.acknowledged or _is_unsent(point, alarm):
        return alarm.notice.notified_severity
    return worst([alarm.severity, point["notified_severity"]])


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
    each = [one for row in recent if (one := json.loads(row["levels"] or "[]"))]
    if not each:
        return ["", "", []]

    def telling(level: list[Any]) -> tuple[bool, bool, float]:
        one = dict(zip(LEVEL_FIELDS, level, strict=True))
        limit = one["watch"] or one["alert"] or one["danger"]
        excess = one["value"] / limit if limit and one["value"] else 0
        plain = _PLAIN_LEVELS.get(one["name"], 0)
        return excess >= 1, excess >= 1 and one["name"] != "shape change", plain

    name, unit, *_ = max(each[0], key=telling)
    values = [one[2] for levels in each for one in levels if one[:2] == [name, unit]]
    return [name, unit, [value for value in reversed(values) if value is not None]]


def _forecast_of(held: Mapping[str, Any], zone: int) -> Forecast | None:
    if not held.get("forecast"):
        return None
    ends = held["forecast"][:2]  # Plant version 1 kept a sentence after the two times.
    earliest, latest = (from_micros(round(min(end, _LAST_FORECAST)) * SECOND, zone) for end in ends)
    return Forecast(earliest, latest)


def summary_of(point: Row, held: Mapping[str, Any]) -> str:
    unread = "It is still to be judged." if point["readings"] else "It has no readings yet."
    return str(held.get("summary", unread))


def shared_status(row: Row, held: Mapping[str, Any], now: int) -> dict[str, Any]:
    """The fields that the status of a point and that of a machine take from their rows alike."""
    zone = held["latest"][1] if held.get("latest") else 0
    return {
        "type": row["type"],
        "severity": row["severity"],
        "steady": bool(row["steady"]),
        "latest": from_micros(*held["latest"]) if held.get("latest") else None,
        "since": None if held.get("since") is None else from_micros(held["since"], zone),
        "acknowledged": bool(row["acknowledged"]),
        "due": None if row["due"] is None else from_micros(row["due"], zone),
        "overdue": row["due"] is not None and row["due"] < now,
        "forecast": _forecast_of(held, zone),
    }


def status_of(point: Row, now: int) -> PointStatus:
    """The status of a row of `points`."""
    held = json.loads(point["condition"])
    name, unit, values = held.get("sparkline", ("", "", ()))
    return PointStatus(
        **shared_status(point, held, now),
        **{column: point[column] for column in ("id", "machine", "point", "readings")},
        time=from_micros(*held["time"]) if held.get("time") else None,
        findings=tuple(map(Finding.from_json, held.get("findings", ()))),
        summary=summary_of(point, held),
        not_checked=tuple(held.get("not_checked", ())),
        reading=held.get("reading"),
        evidence_reading=held.get("shown_by") if held.get("findings") else None,
        alarm_key=to_text(held["notice"]) if held.get("notice") else None,
        running=None if held.get("running") is None else bool(held["running"]),
        sparkline=Sparkline(name, unit, tuple(values)),
        pending=bool(point["stale"]),
    )
