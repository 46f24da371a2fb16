"""One diagnosis from those of a recording's blocks, so that a late fault is not averaged away."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import fmean

from faultshot.diagnosis.answer import Diagnosis, Stretch
from faultshot.diagnosis.rules import conclude, unusable
from faultshot.findings import Finding, worst_first

RECURRING = 0.05
"""The share of scattered blocks from which a doubt is no passing knock."""
MOST_NAMED = 4
"""Stretches that an alert names."""


def combine(parts: Sequence[Diagnosis], *, with_model: bool = False) -> Diagnosis:
    """The answer for a recording, from those of its blocks in order, each with its `focus`.

    The worst answer that lasts for two blocks, or half of the recording, stands for the whole.
    No recording is called healthy if any block names a fault, or a doubt recurs or comes last.
    """
    timeline = tuple(
        Stretch(_span(run[0])[0], _span(run[-1])[1], run[0].status, run[0].verdict)
        for run in _runs(parts)
    )
    if len(parts) == 1:
        return replace(parts[0], timeline=timeline)
    usable = [part for part in parts if part.status != "unusable"]
    if 2 * len(usable) < len(parts):
        bad = next(part for part in parts if part.status == "unusable")
        if usable:
            bad = unusable(bad.file, f"{_place(bad)}{bad.reason}")
        worrying = any(part.findings for part in usable)
        return replace(bad, timeline=timeline, alerts=(_changes(timeline),) * worrying)

    judged = [part for part in usable if part.running] or usable
    runs = _runs(judged)
    lasting = [p for run in runs if len(run) > 1 or 2 * len(run) >= len(judged) for p in run]
    whole = _worst(lasting or judged)
    findings = _findings(judged)
    odd = [part for part in judged if not part.sound]
    faults = {part.verdict for part in (odd if whole.sound else lasting) if not part.sound} - {None}
    recurring = _recurs([not part.sound for part in judged])
    # Findings can stand side by side, but a model's labels exclude each other.
    if (faults or recurring) if whole.sound else (with_model and len(faults) > 1):
        whole = _worst(odd)
        reason = f"{_changes(timeline)} {whole.reason or ''}".strip()
        status = "uncertain" if faults else whole.status
        whole = replace(whole, status=status, verdict=None, reason=reason, sound=False)
        findings = findings or list(whole.findings)
    alerts = _once((part, alert) for part in usable for alert in part.alerts)
    if whole.verdict and len({_answer(part) for part in usable}) > 1:
        alerts.append(_changes(timeline))
    flaws = ((p, text) for p in parts for text in (p.problems if p.probabilities else [p.reason]))
    whole = replace(whole, timeline=timeline, alerts=tuple(alerts), problems=tuple(_once(flaws)))
    opening = f"Diagnosed as '{whole.verdict}'." if with_model and whole.verdict else ""
    return conclude(whole, findings, opening=opening)


def _answer(part: Diagnosis) -> tuple[str, str | None]:
    return part.status, part.verdict


def _runs(parts: Sequence[Diagnosis]) -> list[list[Diagnosis]]:
    return [list(run) for _, run in groupby(parts, key=_answer)]


def _recurs(shows: Sequence[bool]) -> bool:
    """Whether what shows in these blocks is more than a passing knock."""
    return sum(shows) >= max(2, RECURRING * len(shows)) or shows[-1]


def _findings(parts: Sequence[Diagnosis]) -> list[Finding]:
    """Each finding at its worst. One that does not last is only suspected, or is left out."""
    found = [{(f.fault, f.component): f for f in part.findings} for part in parts]
    kept = []
    for key in dict.fromkeys(key for own in found for key in own):
        shows = [key in own for own in found]
        worst = worst_first(own[key] for own in found if key in own)[0]
        if any(map(all, pairwise(shows))) or 2 * sum(shows) >= len(shows):
            kept.append(worst)
        elif worst.confirmed or _recurs(shows):
            text = f"{worst.text} It shows only briefly, so record again to settle it."
            kept.append(replace(worst, confirmed=False, severity="watch", text=text))
    return kept


def _worst(parts: Sequence[Diagnosis]) -> Diagnosis:
    """The worst block, with the mean probabilities and novelty of those that agree with it."""
    worst = max(parts, key=lambda p: (not p.sound, p.verdict is not None, p.rank))
    alike = [part for part in parts if _answer(part) == _answer(worst)]
    totals = {
        label: sum(part.probabilities.get(label, 0) for part in alike)
        for label in worst.probabilities
    }
    return replace(
        worst,
        probabilities={label: own / sum(totals.values()) for label, own in totals.items()},
        novelty=fmean(part.novelty or 0 for part in alike),
    )


def _once(remarks: Iterable[tuple[Diagnosis, str | None]]) -> list[str]:
    """Each kind of remark at its first block, whatever its figures in later ones."""
    first: dict[str, tuple[Diagnosis, list[str]]] = {}
    for part, text in remarks:
        if text:
            owner, texts = first.setdefault(re.sub(r"[\d.,]+", "", text), (part, []))
            if owner is part:
                texts.append(_place(part) + text)
    return [text for _, texts in first.values() for text in texts]


def _span(part: Diagnosis) -> tuple[float, float]:
    assert part.focus
    return part.focus


def _place(part: Diagnosis) -> str:
    start = _span(part)[0]
    return f"From {_clock(start)}: " if start > 0 else ""


def _changes(timeline: Sequence[Stretch]) -> str:
    told = [
        f"{f'{s.verdict!r}' if s.verdict else s.status} from {_clock(s.start)}" for s in timeline
    ]
    if len(told) > MOST_NAMED:
        told[1:-2] = [f"{len(told) - 3} more changes"]
    return f"The answer changes within the recording: {', then '.join(told)}."


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02} min" if minutes else f"{rest} s"
