"""`faultshot diagnose`."""

import gc
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from faultshot.atomic import write_atomically
from faultshot.cli import options
from faultshot.cli.answers import diagnoses_csv, is_diagnoses_csv, show_diagnoses
from faultshot.cli.terminal import complain, print_json, progress, say
from faultshot.errors import UsageError
from faultshot.findings import SEVERITIES, Severity
from faultshot.progress import silent

FOUND = 3
"""The exit status of `--fail-on`."""


@options.with_columns
def diagnose(
    sources: options.Sources,
    path: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="Also name one of this model's labels."),
    ] = None,
    as_json: options.AsJson = False,
    report: options.Report = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="TABLE.csv", help="Also write a table for a spreadsheet.")
    ] = None,
    fail_on: Annotated[
        str | None,
        typer.Option(
            metavar="SEVERITY",
            help="Exit with status 3 if a recording is at watch, alert or danger, or worse.",
        ),
    ] = None,
    device: options.Device = "auto",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    **columns: Any,
) -> None:
    """Say what is wrong with each recording's machine, how badly, and what to do."""
    from faultshot.diagnosis.pipeline import diagnose_entries
    from faultshot.parallel import Workers
    from faultshot.recordings import resolve

    options.check_report(report, reads=[*sources, path], **columns)
    if csv and csv.is_file() and not is_diagnoses_csv(csv):
        raise UsageError(f"{csv} exists already, and is no table of diagnoses. Choose a new name.")
    options.check_output(csv, reads=[*sources, path], force=True, **columns)
    failing = _from(fail_on)
    workers = Workers(jobs, scheduler, may_fork=True)
    model = None
    if path:
        from faultshot.model.model import load

        model = load(path, device=device)
    gc.freeze()  # As `main` does, for what has been loaded since.
    entries = resolve(sources, **columns)
    answers = diagnose_entries(model.matcher if model else None, entries, workers)
    # Lines that stream to the terminal would tear a bar, and show progress themselves.
    track = silent if as_json and sys.stdout.isatty() else progress
    kept, status = [], 0
    for diagnosis in track(answers, total=len(entries), description="Diagnosing"):
        if as_json:
            print_json(diagnosis.to_json())
        if report or csv or not as_json:
            kept.append(diagnosis)
        if diagnosis.severity in failing:
            status = FOUND
        if diagnosis.status == "unusable":
            status = status or 1
            reason = str(diagnosis.reason)
            if as_json or not sys.stdout.isatty():
                complain(reason if diagnosis.file in reason else f"{diagnosis.file}: {reason}")
    if not as_json:
        show_diagnoses(kept, with_model=model is not None)
    if csv:
        write_atomically(csv, diagnoses_csv(kept))
        say(f"Wrote {csv}.")
    if report:
        from faultshot.report import write_diagnosis_report

        write_diagnosis_report(
            report,
            zip(entries, kept, strict=True),
            healthy=model.healthy_profile if model else None,
            title="Vibration diagnosis",
            note=f"Model: {path.name} ({model.method})." if model and path else "",
            progress=progress,
        )
        say(f"Wrote {report}.")
    if status:
        raise typer.Exit(status)


def _from(severity: str | None) -> tuple[Severity, ...]:
    """That severity and the worse ones."""
    if severity is None:
        return ()
    for place, known in enumerate(SEVERITIES[1:], 1):
        if known == severity.casefold():
            return SEVERITIES[place:]
    raise UsageError(f"--fail-on takes watch, alert or danger, not {severity!r}.")
