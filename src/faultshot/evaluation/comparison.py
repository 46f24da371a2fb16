"""Comparing methods on a user's own recordings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from faultshot.errors import InputError, UsageError
from faultshot.evaluation.results import Evaluation, MethodResult, Outcome
from faultshot.evaluation.splits import SPLITS, Fold, choose_folds, recording_numbers
from faultshot.methods import DEFAULT_METHOD
from faultshot.methods.recipe import Recipe, default_settings
from faultshot.model.examples import speed_steps
from faultshot.model.labelled import Skip, read_labelled, warn
from faultshot.model.training import train
from faultshot.parallel import Workers, one_blas_thread, one_torch_thread
from faultshot.progress import Progress, silent
from faultshot.recordings import Entry, Source, resolve


@dataclass(frozen=True)
class _Plan:
    """What every fold shares."""

    entries: Sequence[Entry]
    recordings: Sequence[int]
    settings: Mapping[str, Mapping[str, object]]
    window: int | None
    episodes: int | None
    seed: int
    device: str


def evaluate(
    source: Source,
    *,
    methods: str | Sequence[str] = DEFAULT_METHOD,
    split: str | None = None,
    train_on_one: bool = False,
    window: int | None = None,
    episodes: int | None = None,
    seed: int = 0,
    device: str = "auto",
    settings: Mapping[str, object] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    on_skip: Skip = warn,
    **columns: object,
) -> Evaluation:
    """Train and test each method on the same folds, and score whole recordings.

    Each fold tests one condition, or one specimen or recording of each label, and trains on the
    rest; `train_on_one` turns that round. A setting goes to the methods that have it.
    """
    names = list(dict.fromkeys([methods] if isinstance(methods, str) else methods))
    own_settings = share_settings(names, settings or {})
    workers = Workers(jobs, scheduler)
    notes: dict[str, None] = {}

    def skip(reason: str) -> None:
        if reason not in notes:
            on_skip(reason)
        notes[reason] = None

    materials = read_labelled(resolve(source, **columns), progress=progress, on_skip=skip)
    entries = [material.entry for material in materials]
    recordings = recording_numbers(entries, [material.digest for material in materials])
    if not any(entry.condition for entry in entries):
        entries = _by_speed(entries, [material.blocks[0].rpm for material in materials])
    del materials
    if len({entry.label for entry in entries}) < 2:
        raise InputError("An evaluation needs usable recordings of two labels or more.")
    split, folds = choose_folds(entries, recordings, split, train_on_one=train_on_one)

    plan = _Plan(entries, recordings, own_settings, window, episodes, seed, device)
    tasks = list(product(names, folds))
    outcomes: dict[str, list[Outcome]] = {name: [] for name in names}
    done = progress(workers.map(_run, plan, tasks), total=len(tasks), description="Folds")
    for (name, _), (found, skipped) in zip(tasks, done, strict=True):
        outcomes[name] += found
        for reason in skipped:
            skip(reason)
    if empty := [name for name in names if not outcomes[name]]:
        raise InputError(f"No test recording could be used by {empty[0]}. {next(iter(notes))}")

    labels = tuple(sorted({str(entry.label) for entry in entries}))
    tested = {place for fold in folds for place in fold.test}
    if untested := [entry for place, entry in enumerate(entries) if place not in tested]:
        whose = ", ".join(sorted({f"'{entry.label}'" for entry in untested}))
        notes[
            f"{len(untested)} recordings of {whose} were not tested: they have no {split}, or "
            f"their label has no other {split} to learn from."
        ] = None
    proves = SPLITS[split].proves + f" Each model learned from one {split} a label." * train_on_one
    results = tuple(MethodResult(name, labels, tuple(outcomes[name])) for name in names)
    return Evaluation(split, proves, SPLITS[split].does_not_prove, tuple(notes), results)


def _by_speed(entries: Sequence[Entry], speeds: Sequence[float | None]) -> list[Entry]:
    """The entries, with their speeds as conditions."""
    return [
        replace(entry, setup=replace(entry.setup, condition=f"{step:.0f} rpm" if step else None))
        for entry, step in zip(entries, speed_steps(speeds), strict=True)
    ]


def share_settings(
    methods: Sequence[str], settings: Mapping[str, object]
) -> dict[str, dict[str, object]]:
    """For each method, those of `settings` that it has. One that no method has is an error."""
    shared = {
        method: {
            name: value for name, value in settings.items() if name in default_settings(method)
        }
        for method in methods
    }
    for method, own in shared.items():
        Recipe.of(method, own)
    if unknown := settings.keys() - {name for own in shared.values() for name in own}:
        raise UsageError(
            f"None of {', '.join(methods)} has the setting {', '.join(sorted(unknown))}."
        )
    return shared


def _run(plan: _Plan, task: tuple[str, Fold]) -> tuple[list[Outcome], list[str]]:
    """The outcomes of one method on one fold, and why any recording was left out."""
    method, fold = task
    with one_torch_thread() if Recipe.of(method).network else one_blas_thread():
        return _train_and_test(plan, method, fold)


def _train_and_test(plan: _Plan, method: str, fold: Fold) -> tuple[list[Outcome], list[str]]:
    skipped: list[str] = []
    try:
        model = train(
            [plan.entries[place] for place in fold.train],
            method=method,
            window=plan.window,
            episodes=plan.episodes,
            seed=plan.seed,
            device=plan.device,
            settings=plan.settings[method],
            on_skip=skipped.append,
        )
    except InputError as error:
        raise InputError(" ".join([*skipped[:1], str(error)])) from error
    tests = [plan.entries[place] for place in fold.test]
    outcomes = []
    for place, entry, answer in zip(fold.test, tests, model.diagnose(tests, jobs=1), strict=True):
        if answer.status == "unusable":
            skipped.append(f"{entry.file} was not tested by {method}: {answer.reason}")
            continue
        likeliest = max(answer.probabilities, key=lambda label: answer.probabilities[label])
        outcomes.append(
            Outcome(
                file=entry.file,
                recording=plan.recordings[place],
                fold=fold.name,
                label=str(entry.label),
                condition=entry.condition,
                status=answer.status,
                verdict=answer.verdict,
                likeliest=likeliest,
                confidence=answer.probabilities[likeliest],
                novelty=answer.novelty or 0,
            )
        )
    return outcomes, skipped
