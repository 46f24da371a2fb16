"""`faultshot diagnose`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from faultshot.cli import options
from faultshot.cli.answers import show_diagnoses
from faultshot.cli.terminal import complain, print_json, progress, say
from faultshot.progress import silent


@options.with_columns
def diagnose(
    sources: options.Sources,
    path: Annotated[
        Path | None,
        typer.Option(
            "--model", metavar="MODEL", help="Without one, the speed and fault orders decide."
        ),
    ] = None,
    as_json: options.AsJson = False,
    report: options.Report = None,
    device: options.Device = "auto",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    **columns: Any,
) -> None:
    """Give each recording a verdict, or the reason for giving none."""
    from faultshot.diagnosis.pipeline import diagnose_entries
    from faultshot.model.model import load
    from faultshot.parallel import Workers
    from faultshot.recordings import resolve

    options.check_report(report, reads=[*sources, path], **columns)
    workers = Workers(jobs, scheduler)
    model = load(path, device=device) if path else None
    entries = resolve(sources, **columns)
    answers = diagnose_entries(model.matcher if model else None, entries, workers)
    # Lines that stream to the terminal would tear a bar, and show progress themselves.
    track = silent if as_json and sys.stdout.isatty() else progress
    kept, failed = [], False
    for diagnosis in track(answers, total=len(entries), description="Diagnosing"):
        if as_json:
            print_json(diagnosis.to_json())
        if report or not as_json:
            kept.append(diagnosis)
        if diagnosis.status == "unusable":
            failed = True
            reason = str(diagnosis.reason)
            if as_json or not sys.stdout.isatty():
                complain(reason if diagnosis.file in reason else f"{diagnosis.file}: {reason}")
    if not as_json:
        show_diagnoses(kept, with_model=model is not None)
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
    if failed:
        raise typer.Exit(1)
