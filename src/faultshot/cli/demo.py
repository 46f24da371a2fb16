"""`faultshot demo`."""

import time
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from faultshot.cli import options
from faultshot.cli.answers import verdict_cell
from faultshot.cli.terminal import progress, say, show, table, text
from faultshot.errors import UsageError
from faultshot.methods import DEFAULT_METHOD

_METHODS = (DEFAULT_METHOD, "wcbdc", "adpcw")
_BRIEF = {"wcbdc": 200}
"""Episodes where the method's own default would take the demo past a minute."""


def demo(
    methods: options.Methods = None,
    output: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder; by default faultshot-demo.")
    ] = None,
    episodes: options.Episodes = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> None:
    """Simulate a machine, train at one speed, diagnose another, and write a report."""
    from faultshot.methods.recipe import Recipe
    from faultshot.model.training import train
    from faultshot.recordings import example, resolve
    from faultshot.report import write_diagnosis_report

    names = options.split_methods([], methods)[1] or list(_METHODS)
    for name in names:
        Recipe.of(name)
    folder = _new_folder(output)
    written = example.write_example(folder, seed=abs(seed))
    story = (
        f"The data is simulated: {len(example.STATES)} states of one machine, labelled at "
        f"{example.LABELLED_RPM} rpm and diagnosed at {example.TODAY_RPM} rpm."
    )
    show(text(story))
    entries = resolve(written.today)
    models, answers = {}, {}
    for name in names:
        started = time.perf_counter()
        models[name] = train(
            written.labelled,
            method=name,
            episodes=episodes or _BRIEF.get(name),
            seed=seed,
            device=device,
            progress=progress,
        )
        say(f"Trained {name} in {time.perf_counter() - started:.1f} s.")
        models[name].save(folder / f"{name}.faultshot")
        answers[name] = models[name].diagnose(entries, jobs=1)

    rows = table("File", "True state", *answers)
    for entry, truth, *own in zip(entries, written.truth, *answers.values(), strict=True):
        cells = (verdict_cell(answer, with_model=True) for answer in own)
        rows.add_row(text(Path(entry.file).name), truth, *cells)
    show(text(""), rows, text(""))
    report, first = folder / "report.html", names[0]
    write_diagnosis_report(
        report,
        zip(entries, answers[first], strict=True),
        healthy=models[first].healthy_profile,
        title="faultshot demo",
        note=f"{story} Method: {first}.",
    )
    say(f"Open {report} to see why. Copy {written.labelled} for your own recordings, and run:")
    say(f"  faultshot train {written.labelled} --output pump.faultshot")
    say(f"  faultshot diagnose {written.today} --model pump.faultshot")


def _new_folder(wanted: Path | None) -> Path:
    """The demo never writes over anything, since its manifests are there to be edited."""
    if wanted is None:
        names = (Path("faultshot-demo" + f"-{number}" * (number > 1)) for number in count(1))
        return next(name for name in names if not name.exists())
    if wanted.exists() and not (wanted.is_dir() and not any(wanted.iterdir())):
        raise UsageError(f"{wanted} exists and is not an empty folder. Name a new one.")
    return wanted
