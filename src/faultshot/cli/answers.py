"""Diagnoses as a table for people."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from faultshot.cli.terminal import show, table, text
from faultshot.labels import is_healthy

if TYPE_CHECKING:
    from faultshot.diagnosis.answer import Diagnosis

_TELLING = ("pattern", "line", "bursts", "order", "band", "no lines")
"""The kinds of evidence that best fit one line, best first."""


def show_diagnoses(diagnoses: Sequence["Diagnosis"], *, with_model: bool) -> None:
    """A row for each recording, and under the table what there is to say about each."""
    rows = table("File", "Verdict", ">Probability", ">Novelty", ">rpm")
    remarks = []
    for diagnosis in diagnoses:
        judged = diagnosis.status != "unusable"
        rows.add_row(
            text(diagnosis.file),
            verdict_cell(diagnosis, with_model=with_model)
            + text(" ALERT" * bool(diagnosis.alerts), "bold magenta"),
            _percent(diagnosis.probabilities[diagnosis.verdict]) if diagnosis.verdict else "",
            f"{diagnosis.novelty:.2f}" if judged else "",
            f"{diagnosis.rpm:.0f}" if diagnosis.rpm else "",
        )
        if own := _remarks(diagnosis):
            remarks += [Text(), text(diagnosis.file, "bold"), *own]
    show(rows, *remarks)


def verdict_cell(diagnosis: "Diagnosis", *, with_model: bool) -> Text:
    """The verdict, or the status in brackets so that it cannot be taken for a label."""
    if diagnosis.verdict is None:
        return text(f"({diagnosis.status})", "yellow")
    if is_healthy(diagnosis.verdict):
        return text(diagnosis.verdict if with_model else "no bearing fault found", "green")
    return text(diagnosis.verdict, "bold red")


def _remarks(diagnosis: "Diagnosis") -> list[Text]:
    facts = diagnosis.evidence
    lines = [(f"ALERT: {alert}", "bold magenta") for alert in diagnosis.alerts]
    if diagnosis.reason:
        lines.append((diagnosis.reason, "yellow"))
    lines += [
        (f.text, "yellow") for f in facts if f.kind == "disagreement" and f.text != diagnosis.reason
    ]
    if telling := [fact for kind in _TELLING for fact in facts if fact.kind == kind]:
        lines.append((telling[0].text, ""))
    lines += [
        (fact.text, "") for fact in facts if fact.kind in ("unbalance", "misalignment", "looseness")
    ]
    lines += [
        (
            f"Velocity of {own.velocity_rms:.2g} mm/s RMS in channel {own.channel}: "
            f"ISO 20816 zone {own.iso_zone}.",
            "",
        )
        for own in diagnosis.indicators
        if own.iso_zone in ("C", "D")
    ]
    lines += [(problem, "dim") for problem in diagnosis.problems]
    return [text(f"- {line}", style) for line, style in lines]


def _percent(chance: float) -> str:
    return ">99%" if chance > 0.99 else f"{chance:.0%}"
