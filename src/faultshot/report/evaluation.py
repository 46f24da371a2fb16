"""The report on an evaluation of one or more methods."""

import os
from dataclasses import asdict

from faultshot.evaluation.results import NO_VERDICT, Evaluation, Outcome
from faultshot.report.page import shared_folder, write_page

# What a test can come to, worst first, and the colour of each among the page's tones.
_GRADES = {"wrong": "fault", "withheld": "uncertain", "right": "healthy"}


def write_evaluation_report(
    path: str | os.PathLike[str], evaluation: Evaluation, *, title: str, note: str = ""
) -> None:
    """Write one page of scores, confusion matrices, plots and outcomes. `note` is a subtitle."""
    tests = [
        (result.method, outcome, _grade(outcome))
        for result in evaluation.results
        for outcome in result.outcomes
    ]
    methods = [
        {
            "name": result.method,
            "conditions": list(result.by_condition().items()),
            "reliability": [asdict(tenth) for tenth in result.reliability()],
        }
        for result in evaluation.results
    ]
    write_page(
        path,
        "evaluation.html",
        title=title,
        note=note,
        evaluation=evaluation,
        tests=sorted(tests, key=lambda test: _rank(test[1])),
        folder=shared_folder(list({outcome.file for _, outcome, _ in tests})),
        methods=methods,
        tones=_GRADES,
        no_verdict=NO_VERDICT,
    )


def _grade(outcome: Outcome) -> str:
    if outcome.verdict is None:
        return "withheld"
    return "right" if outcome.verdict == outcome.label else "wrong"


def _rank(outcome: Outcome) -> tuple[int, float]:
    """Worst first: confident mistakes lead, and confident hits come last."""
    hit = outcome.likeliest == outcome.label
    return list(_GRADES).index(_grade(outcome)), outcome.confidence * (1 if hit else -1)
