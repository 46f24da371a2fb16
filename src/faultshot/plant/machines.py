"""Each machine's condition: its points' findings joined by cause, its one alarm, and its news.

Triggers mark a machine whenever one of its points changes. `settle` then stores its condition, so
that a list of machines reads no point.
"""

import json
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from sqlite3 import Connection, Row
from typing import Any, NamedTuple

from faultshot.findings import PARTS, SEVERITIES, Finding, Severity, is_worse, worst
from faultshot.grading import Limits, grade
from faultshot.grading.causes import SYMPTOMS
from faultshot.grading.joining import JoinedCause, PointCause, join
from faultshot.indications import Basis, Indication
from faultshot.machine.directions import split_direction
from faultshot.machine.train import Train
from faultshot.plant.background import give_way
from faultshot.plant.condition import UNKNOWN_RANK, shared_status, summary_of
from faultshot.plant.database import Database
from faultshot.plant.encoding import digest_of, setup_from_text, to_text
from faultshot.plant.judging import Notice
from faultshot.plant.judging.rules import RULES
from faultshot.plant.judging.tracks import key_of
from faultshot.plant.names import name_key
from faultshot.plant.records import MachineFinding, MachineStatus, PointBrief
from faultshot.plant.settings import in_plant_terms
from faultshot.plant.times import SECOND, from_micros, shown
from faultshot.wording import machines as wording

_AT_ONCE = 50
"""Machines that one transaction settles."""
_NEAR = 4 * RULES.urgent
"""Seconds. Danger that may come within a monthly route counts in the order of machines."""


class _Point:
    """A row of `points`, with its condition decoded."""

    def __init__(self, row: Row) -> None:
        self.row, self.name = row, row["point"]
        self.held: dict[str, Any] = json.loads(row["condition"])
        self.notice = Notice(*self.held["notice"]) if self.held.get("notice") else None
        self.is_open = bool(self.notice) and not row["acknowledged"]

    @property
    def seconds_to_danger(self) -> float | None:
        """The least that its forecast allows, from its last reading."""
        forecast = self.held.get("forecast")
        return forecast[0] - self.held["time"][0] / SECOND if forecast else None


class _Notified(NamedTuple):
    """What users know of a machine's alarm."""

    severity: Severity
    jobs: Mapping[str, int]
    """How many findings of each fault were confirmed, or at `alert` or worse."""
    acknowledged: int
    """How many findings were."""
    time: int
    """Of the machine's latest reading."""

    def covers(self, other: "_Notified") -> bool:
        new_jobs = Counter(other.jobs) - Counter(self.jobs)
        if self.jobs.keys() & PARTS.keys():  # A reading that cannot name the part is no news.
            del new_jobs["bearing"]
        is_reopened = other.acknowledged < self.acknowledged
        return not (new_jobs or is_reopened or is_worse(other.severity, self.severity))

    def including(self, other: "_Notified") -> "_Notified":
        jobs = Counter(self.jobs) | Counter(other.jobs)
        return other._replace(severity=worst([self.severity, other.severity]), jobs=jobs)


def settle_all(
    database: Database, addresses: Sequence[str], among: Container[str] | None = None
) -> None:
    """Settle the marked machines, or those of them `among` some keys."""
    with database.reading() as db:
        stale = [key for (key,) in db.execute("SELECT key FROM machines WHERE stale")]
    keys = [key for key in stale if among is None or key in among]
    for start in range(0, len(keys), _AT_ONCE):
        give_way()
        with database.writing() as db:
            for key in keys[start : start + _AT_ONCE]:
                settle(db, key, addresses)


def settle(db: Connection, key: str, addresses: Sequence[str]) -> None:
    """Store a marked machine's condition, and queue its news for the digests of `addresses`."""
    before = db.execute("SELECT * FROM machines WHERE key = ? AND stale", [key]).fetchone()
    if not before:
        return
    query = "SELECT * FROM points WHERE machine_key = ? ORDER BY point_key"
    points = {row["point"]: _Point(row) for row in db.execute(query, [key])}
    if not points:
        db.execute("DELETE FROM machines WHERE key = ?", [key])
        return
    rows = [point.row for point in points.values()]
    findings = _findings(points)
    condition = _condition(points, findings)
    is_open = any(
        not finding.acknowledged and any(points[name].is_open for name in finding.points)
        for finding in findings
    )
    types = Counter(row["type"] for row in rows if row["type"])
    values = {
        "name": rows[0]["machine"],
        "type": max(types, key=lambda name: types[name], default=None),
        "area": next((row["area"] for row in rows if row["area"]), None),
        "severity": condition.pop("severity"),
        "steady": condition.pop("steady"),
        "rank": _rank(points, findings),
        "acknowledged": condition["since"] is not None and not is_open,
        "due": min((row["due"] for row in rows if row["due"] is not None), default=None),
        "words": name_key(" ".join([*points, *(f"{f.fault} {f.component}" for f in findings)])),
        "condition": to_text(condition),
        "notified": _notify(db, before, points, findings, addresses, is_open=is_open),
    }
    values |= {f"{name}_key": values[name] and name_key(values[name]) for name in ("type", "area")}
    changes = ", ".join(f"{name} = :{name}" for name in values)
    query = f"UPDATE machines SET stale = 0, has_news = 0, {changes} WHERE key = :key"
    db.execute(query, values | {"key": key})


def alarm_key(rows: Sequence[Row]) -> str | None:
    """Differs once the alarm of any of these points has changed."""
    return _alarm_key([_Point(row) for row in rows])


def status_of(machine: Row, now: int) -> MachineStatus:
    """The status of a row of `machines`, with a column `pending`."""
    held = json.loads(machine["condition"])
    return MachineStatus(
        **shared_status(machine, held, now),
        machine=machine["name"],
        area=machine["area"],
        findings=tuple(map(MachineFinding.from_json, held.get("findings", ()))),
        summary=held.get("summary", "It is still to be judged."),
        pending=bool(machine["pending"]),
        points=tuple(PointBrief(*point) for point in held.get("points", ())),
        unusable=tuple(held.get("unusable", ())),
        alarm_key=held.get("alarm_key"),
    )


def _alarm_key(points: Sequence[_Point]) -> str | None:
    notices = sorted((point.row["point_key"], point.notice) for point in points if point.notice)
    return digest_of(notices) if notices else None


def _findings(points: dict[str, _Point]) -> list[MachineFinding]:
    """Worst first. Those that an earlier release judged have no indications, and stay apart."""
    causes, findings = list[PointCause](), []
    for name, point in points.items():
        if not point.held.get("findings"):
            continue
        row = point.row
        causes += (of_point := _causes(name, row["signs"], row["limits"], row["setup"]))
        if not of_point:
            place = {"points": [name], "reading": point.held.get("reading")}
            place["acknowledged"] = bool(row["acknowledged"])
            findings += [MachineFinding.from_json(one | place) for one in point.held["findings"]]
    strongest_first = sorted(join(causes), key=lambda joined: joined.first.weakness)
    findings += [_worded(joined, points) for joined in strongest_first]
    return sorted(findings, key=lambda finding: -round(finding.rank, 3))


@lru_cache(maxsize=256)
def _causes(point: str, signs: str, limits: str, setup: str) -> tuple[PointCause, ...]:
    """The point's graded causes. The readings of a round each bring its machine here again."""
    each = [(Indication.from_json(sign[0]), sign[1], sign[2]) for sign in json.loads(signs)]
    levels = {key_of(indication): level for indication, level, _ in each}
    graded = grade((indication for indication, *_ in each), Limits.parse(json.loads(limits)))
    labels = {}
    for taught, _, companions in each:
        named = [c for c in graded if key_of(c.lead) in companions and c.fault not in SYMPTOMS]
        if taught.confirmed and len(named) == 1 and named[0].fault != "sensor":
            labels[key_of(named[0].lead)] = taught.fault
    train, causes = setup_from_text(setup).shafts, []
    for cause in graded:
        louder = filter(None, (indication.louder_at for indication in cause.indications))
        place: dict[str, Any] = {"louder_housings": frozenset(map(_housing, louder))}
        place["label"] = labels.get(key_of(cause.lead))
        if train and cause.fault != "sensor":
            shaft = _shaft_of(cause.lead, train)
            first = train.orders[train.shafts[0].name]
            place |= {"shaft": shaft, "shaft_ratio": train.orders[shaft] / first}
            place["point_ratio"] = 1 / first
        strikes = (levels[key_of(one)] for one in cause.indications if one.basis is Basis.STRIKES)
        causes.append(
            PointCause(point, _housing(point), cause, max(strikes, default=None), **place)
        )
    return tuple(causes)


def _shaft_of(indication: Indication, train: Train) -> str:
    for shaft in train.shafts:
        places = {bearing.place for bearing in shaft.bearings}
        if shaft.name == indication.shaft or (
            indication.bearing_at and indication.bearing_at in places
        ):
            return shaft.name
    return train.measured


def _housing(point: str) -> str:
    return name_key(split_direction(point)[0])


def _worded(joined: JoinedCause, points: dict[str, _Point]) -> MachineFinding:
    parts, first = joined.strongest_first(), points[joined.first.point]
    names = tuple(dict.fromkeys(part.point for part in parts))
    left = first.seconds_to_danger
    is_worst_there = joined.first.cause.severity == first.row["severity"]
    urgent = is_worst_there and left is not None and left < RULES.urgent
    finding = wording.machine_finding(joined.cause, names, is_alone=len(points) == 1, urgent=urgent)
    # One more point that hears a known cause does not open it again.
    alarmed = [part for part in parts if points[part.point].notice]
    known = [part for part in alarmed if not points[part.point].is_open]
    acknowledged = bool(known) and known[0] is alarmed[0]
    if is_worse(*(worst(part.cause.severity for part in some) for some in (alarmed, known))):
        acknowledged = False
    return MachineFinding(
        **vars(finding),
        points=names,
        shaft=None if finding.fault in SYMPTOMS else joined.first.shaft,
        reading=first.held.get("shown_by") or first.held.get("reading"),
        acknowledged=acknowledged,
    )


def _condition(points: dict[str, _Point], findings: Sequence[MachineFinding]) -> dict[str, Any]:
    each = points.values()
    forecasts = [point.held["forecast"] for point in each if point.held.get("forecast")]
    severity, steady, summary = _verdict(list(each), findings)
    return {
        "severity": severity,
        "steady": steady,
        "summary": summary,
        "findings": [finding.to_json() for finding in findings],
        "forecast": None if severity == "danger" else min(forecasts, default=None),
        "since": min((point.held["since"] for point in each if point.notice), default=None),
        "latest": _latest(points),
        "unusable": [p.name for p in each if p.held.get("latest") and p.held["running"] is None],
        "alarm_key": _alarm_key(list(each)),
        "points": [[p.row["id"], p.name, p.row["severity"], bool(p.row["steady"])] for p in each],
    }


def _latest(points: dict[str, _Point]) -> list[int] | None:
    return max(filter(None, (point.held.get("latest") for point in points.values())), default=None)


def _verdict(
    points: Sequence[_Point], findings: Sequence[Finding]
) -> tuple[Severity | None, bool, str]:
    """The severity, whether it is steady, and the summary. Only all of its places clear it."""
    if findings:
        severities = [findings[0].severity, *filter(None, (p.row["severity"] for p in points))]
        return worst(severities), False, wording.summary_of_findings(findings)
    if len(points) == 1 or not any(point.row["readings"] for point in points):
        row = points[0].row
        return row["severity"], bool(row["steady"]), summary_of(row, points[0].held)
    uncleared = [p for p in _places(points) if not (p.row["severity"] or p.row["steady"])]
    if uncleared:
        uncleared.sort(key=lambda point: -point.row["rank"])
        first = summary_of(uncleared[0].row, uncleared[0].held)
        return None, False, wording.summary_of_uncleared([p.name for p in uncleared], first)
    steady = [point.name for point in points if point.row["steady"]]
    return None if steady else "ok", bool(steady), wording.summary_of_calm(steady)


def _places(points: Sequence[_Point]) -> list[_Point]:
    """The points, without a direction that was never read on a housing that was."""
    read = {_housing(point.name) for point in points if point.row["readings"]}
    return [p for p in points if p.row["readings"] or _housing(p.name) not in read]


def _rank(points: dict[str, _Point], findings: Sequence[Finding]) -> float:
    """A near forecast comes first within its severity, and an urgent one next to `danger`."""
    if not findings:
        ranks = (point.row["rank"] for point in _places(list(points.values())))
        return float(max(ranks, default=UNKNOWN_RANK))
    severity = SEVERITIES.index(findings[0].severity)
    times = (point.seconds_to_danger for point in points.values())
    left = min((time for time in times if time is not None), default=_NEAR)
    if left >= _NEAR or findings[0].severity == "danger":
        return severity + 0.8 * (findings[0].rank - severity)
    if left < RULES.urgent:
        severity = SEVERITIES.index("alert")
    return severity + 0.99 - 0.19 * left / _NEAR


def _notify(
    db: Connection,
    before: Row,
    points: dict[str, _Point],
    findings: Sequence[MachineFinding],
    addresses: Sequence[str],
    *,
    is_open: bool,
) -> str | None:
    """Queue one message where a point's news is news of the machine. Returns what users know."""
    of_machine = "point IN (SELECT id FROM points WHERE machine_key = ?)"
    if not is_open:
        db.execute(f"DELETE FROM outbox WHERE {of_machine}", [before["key"]])
        return None
    latest = _latest(points)
    assert latest
    firm = (one.fault for one in findings if one.confirmed or one.severity != "watch")
    jobs = Counter(fault for fault in firm if fault not in SYMPTOMS)
    acknowledged = sum(finding.acknowledged for finding in findings)
    now = _Notified(findings[0].severity, jobs, acknowledged, latest[0])
    known = _Notified(*json.loads(before["notified"])) if before["notified"] else None
    if known and min(p.held["since"] for p in points.values() if p.notice) > known.time:
        known = None  # That alarm has ended, and this is another.
    if before["has_news"] and not (known and known.covers(now)):
        point = points[findings[0].points[0]].row
        title = f"{now.severity.upper()}: {point['machine']}, {point['point']}"
        lines = [in_plant_terms(f"{finding.text} {finding.action}") for finding in findings]
        body = "\n".join([*lines, f"The latest reading is of {shown(from_micros(*latest))}."])
        db.execute(f"DELETE FROM outbox WHERE {of_machine}", [before["key"]])
        db.executemany(
            "INSERT INTO outbox (place, address, point, severity, title, body) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            [(*one, point["id"], now.severity, title, body) for one in enumerate(addresses, 1)],
        )
        return to_text(known.including(now) if known else now)
    return known and to_text(known._replace(acknowledged=acknowledged, time=now.time))
