"""One diagnosis from those of a recording's blocks, so that a late fault is not averaged away."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from faultshot.model.diagnosis import Diagnosis, Stretch, unusable
from faultshot.verdicts import is_healthy

RECURRING = 0.05
"""The share of scattered blocks from which a doubt is no passing knock."""
MOST_NAMED = 4
"""Stretches that an alert names."""


def combine(parts: Sequence[Diagnosis]) -> Diagnosis:
    """The answer for a recording, from those of its blocks in order, each with its `focus`.

    The worst answer that lasts for two blocks, or half of the recording, stands for the whole.
    No recording is called healthy if any block names a fault, or a doubt recurs or comes last.
    """
    runs = [list(run) for _, run in groupby(parts, key=_answer)]
    timeline = tuple(
        Stretch(_span(run[0])[0], _span(run[-1])[1], run[0].status, run[0].verdict) for run in runs
    )
    usable = [part for part in parts if part.status != "unusable"]
    if 2 * len(usable) < len(parts):
        bad = next(part for part in parts if part.status == "unusable")
        if usable:
            bad = unusable(bad.file, f"{_place(bad)}{bad.reason}")
        worrying = any(part.verdict and not _is_sound(part) for part in usable)
        return replace(bad, timeline=timeline, alerts=(_changes(timeline),) * worrying)

    judged = [run for run in runs if run[0].status != "unusable"]
    lasting = [run for run in judged if len(run) > 1 or 2 * len(run) >= len(usable)] or judged
    worst = min((run[0] for run in lasting), key=_severity)
    chosen = [part for part in usable if _answer(part) == _answer(worst)]
    whole = _pooled(chosen)
    odd = [part for part in usable if not _is_sound(part)]
    recurring = len(odd) >= max(2, RECURRING * len(usable)) or not _is_sound(usable[-1])
    named = {run[0].verdict for run in (judged if _is_sound(whole) else lasting)} - {None}
    faults = sorted(label for label in named if label and not is_healthy(label))
    if (faults or recurring) if _is_sound(whole) else len(faults) > 1:
        worst = min(odd, key=_severity)
        whole = _pooled([part for part in odd if _severity(part) == _severity(worst)])
        status = "uncertain" if faults else whole.status
        reason = f"{_changes(timeline)} {whole.reason or ''}".strip()
        summary = f"{status.capitalize()}. {reason}"
        whole = replace(whole, status=status, verdict=None, reason=reason, summary=summary)
    alerts = _once((part, alert) for part in usable for alert in part.alerts)
    if whole.verdict and len({_answer(part) for part in usable}) > 1:
        alerts.append(_changes(timeline))
    flaws = ((p, text) for p in parts for text in (p.problems if p.probabilities else [p.reason]))
    return replace(whole, timeline=timeline, alerts=tuple(alerts), problems=tuple(_once(flaws)))


def _answer(part: Diagnosis) -> tuple[str, str | None]:
    return part.status, part.verdict


def _is_sound(part: Diagnosis) -> bool:
    return part.verdict is not None and is_healthy(part.verdict)


def _severity(part: Diagnosis) -> int:
    return 3 if _is_sound(part) else ["diagnosed", "unknown", "uncertain"].index(part.status)


def _pooled(parts: Sequence[Diagnosis]) -> Diagnosis:
    """The block nearest to the mean answer, with the mean probabilities and novelty."""
    labels = list(parts[0].probabilities)
    chances = np.array([[part.probabilities[label] for label in labels] for part in parts])
    mean = chances.mean(axis=0)
    return replace(
        parts[int(np.abs(chances - mean).sum(axis=1).argmin())],
        probabilities=dict(zip(labels, mean.tolist(), strict=True)),
        novelty=float(np.mean([part.novelty or 0 for part in parts])),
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
