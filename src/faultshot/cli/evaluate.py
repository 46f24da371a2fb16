"""`faultshot evaluate`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.text import Text

from faultshot.cli import options
from faultshot.cli.terminal import Skips, print_json, progress, say, show, table, text
from faultshot.methods import DEFAULT_METHOD

if TYPE_CHECKING:
    from faultshot.evaluation.results import Evaluation

_SCORES = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "right": "Right verdicts",
    "wrong": "Wrong verdicts",
    "withheld": "Withheld",
}


@options.with_columns
def evaluate(
    sources: options.Sources,
    methods: options.Methods = None,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="KIND",
            help="specimen, condition or recording. By default the strictest that the data allows.",
        ),
    ] = None,
    train_on_one: Annotated[
        bool, typer.Option("--train-on-one", help="Label one group and test all the others.")
    ] = False,
    as_json: options.AsJson = False,
    report: options.Report = None,
    window: options.Window = None,
    episodes: options.Episodes = None,
    seed: options.Seed = 0,
    settings: options.Settings = None,
    device: options.Device = "auto",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    **columns: Any,
) -> None:
    """Compare methods on labelled recordings that they have not seen."""
    from faultshot.evaluation import comparison

    sources, methods = options.split_methods(sources, methods)
    options.check_report(report, reads=sources, **columns)
    skips = Skips()
    evaluation = comparison.evaluate(
        sources,
        methods=methods or DEFAULT_METHOD,
        split=split,
        train_on_one=train_on_one,
        window=window,
        episodes=episodes,
        seed=seed,
        device=device,
        settings=options.parse_settings(settings),
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
        on_skip=skips,
        **columns,
    )
    if as_json:
        for result in evaluation.to_json():
            print_json(result)
    else:
        _show(evaluation)
    if report:
        from faultshot.report import write_evaluation_report

        write_evaluation_report(report, evaluation, title="Evaluation of methods")
        say(f"Wrote {report}.")
    skips.finish()


def _show(evaluation: "Evaluation") -> None:
    results = evaluation.results
    rows = table("Percent (95% interval)", *(f">{result.method}" for result in results))
    for name, heading in _SCORES.items():
        scores = (result.scores[name] for result in results)
        rows.add_row(
            heading,
            *(f"{100 * s.value:.1f} ({100 * s.low:.0f}-{100 * s.high:.0f})" for s in scores),
        )
    rows.add_row("Recordings", *(str(len({o.recording for o in r.outcomes})) for r in results))
    show(
        rows,
        Text(),
        text(f"Split by {evaluation.split}. {evaluation.proves}"),
        text(evaluation.does_not_prove),
        text("Accuracy, precision, recall and F1 count the likeliest label, even when withheld."),
        *(text(note, "yellow") for note in evaluation.notes),
    )
