"""The report on a set of diagnoses."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from faultshot.analysis.indicators import ISO_GROUP, ZONE_LIMITS
from faultshot.analysis.profile import Profile
from faultshot.diagnosis.answer import Diagnosis
from faultshot.errors import InputError
from faultshot.findings import Status
from faultshot.labels import is_healthy
from faultshot.progress import Progress, silent
from faultshot.recordings import Entry
from faultshot.report.packing import pack_profile
from faultshot.report.page import shared_folder, write_page
from faultshot.report.plots import Plots, plot_recording

Healthy = Callable[[float | None], Profile | None]

# The groups into which recordings fall, worst first, and their names in the tally.
# `labelled` is a verdict of a model that has no healthy label, so it may be good or bad.
_TONES = {
    "fault": "with a fault",
    "alert": "with an alert",
    "unknown": "unknown",
    "uncertain": "uncertain",
    "unusable": "unusable",
    "labelled": "diagnosed",
    "healthy": "with no fault found",
}
_ROUGH_ZONES = {"C": "too high for long-term operation", "D": "high enough to cause damage"}
_SIGNS = ("unbalance", "misalignment", "looseness")


@dataclass
class _Case:
    """One recording as the page shows it."""

    entry: Entry
    diagnosis: Diagnosis
    tone: str
    alerts: list[str]
    plots: Plots | None = None
    example: int | None = None
    """Which of the page's healthy examples it is drawn against."""
    no_plots: str | None = None
    """Why there are no plots of a recording that was diagnosed."""


def write_diagnosis_report(
    path: str | os.PathLike[str],
    cases: Iterable[tuple[Entry, Diagnosis]],
    *,
    healthy: Healthy | None = None,
    title: str,
    note: str = "",
    progress: Progress = silent,
) -> None:
    """Write one page on all `cases`, worst first. Each recording is read again for its plots.

    `healthy(rpm)` gives the model's healthy example nearest to that speed, if it has one.
    Leave it out for diagnoses that were made with no model. `note` stands under the title.
    """
    shown = sorted((_case(*case) for case in cases), key=_rank)
    examples: list[dict[str, Any]] = []
    for case in progress(shown, total=len(shown), description="Drawing the report"):
        if case.diagnosis.status != "unusable":
            _add_plots(case, healthy, examples, among=len(shown))
    tally = Counter(case.tone for case in shown)

    def wording(label: str) -> str:
        return "no bearing fault found" if label == "healthy" and healthy is None else label

    write_page(
        path,
        "diagnosis.html",
        title=title,
        note=note,
        cases=shown,
        folder=shared_folder([case.diagnosis.file for case in shown]),
        examples=examples,
        tally=[(tone, tally[tone], words) for tone, words in _TONES.items() if tally[tone]],
        wording=wording,
        tone_of=_tone,
        signs=_SIGNS,
        with_model=healthy is not None,
        iso_group=ISO_GROUP,
        zone_limits=ZONE_LIMITS,
    )


def _tone(status: Status, verdict: str | None, labels: Iterable[str]) -> str:
    if verdict is None:
        return status
    if is_healthy(verdict):
        return "healthy"
    return "fault" if any(map(is_healthy, labels)) else "labelled"


def _case(entry: Entry, diagnosis: Diagnosis) -> _Case:
    alerts = [*diagnosis.alerts, *(e.text for e in diagnosis.evidence if e.kind == "disagreement")]
    tone = _tone(diagnosis.status, diagnosis.verdict, diagnosis.probabilities)
    parts = {_tone(p.status, p.verdict, diagnosis.probabilities) for p in diagnosis.timeline}
    zone = max((channel.iso_zone or "" for channel in diagnosis.indicators), default="")
    if zone in _ROUGH_ZONES:
        alerts.append(f"The velocity is in ISO zone {zone}, {_ROUGH_ZONES[zone]}.")
    if tone != "fault" and (alerts or "fault" in parts):
        tone = "alert"
    return _Case(entry, diagnosis, tone, alerts)


def _rank(case: _Case) -> tuple[int, bool, float, float]:
    """Worst first: by group, then alerts, then how surely something is wrong, then velocity."""
    diagnosis = case.diagnosis
    well = sum(share for label, share in diagnosis.probabilities.items() if is_healthy(label))
    velocity = max((channel.velocity_rms or 0 for channel in diagnosis.indicators), default=0)
    return list(_TONES).index(case.tone), not case.alerts, round(well, 2), -velocity


def _add_plots(
    case: _Case, healthy: Healthy | None, examples: list[dict[str, Any]], *, among: int
) -> None:
    try:
        case.plots = plot_recording(case.entry, case.diagnosis, among=among)
    except InputError as error:
        case.no_plots = str(error)
        return
    if healthy and case.plots.is_first and (profile := healthy(case.diagnosis.rpm)):
        example = pack_profile(profile)
        if example not in examples:
            examples.append(example)
        case.example = examples.index(example)
