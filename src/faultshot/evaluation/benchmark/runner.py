"""Running the tasks of a study that are not yet done, and gathering all their results."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from faultshot.atomic import write_atomically
from faultshot.errors import OutputError
from faultshot.evaluation.benchmark.folder import StudyFolder
from faultshot.evaluation.benchmark.record import describe_hardware, describe_run
from faultshot.evaluation.benchmark.request import find_study, make_request
from faultshot.evaluation.benchmark.results_csv import tidy_csv
from faultshot.evaluation.benchmark.task_files import (
    FinishedTask,
    load_task,
    save_task,
    task_file_name,
)
from faultshot.evaluation.figures import Section
from faultshot.evaluation.studies.base import Plan, Task, TaskResult
from faultshot.model.labelled import Skip, warn
from faultshot.parallel import Workers, one_torch_thread
from faultshot.progress import Progress, silent
from faultshot.recordings import Source, resolve
from faultshot.recordings.public.entries import whole_set


@dataclass(frozen=True)
class Benchmark:
    """A finished study."""

    folder: StudyFolder
    record: Mapping[str, Any]
    """The content of run.json."""
    sections: Sequence[Section]


def run_study(
    study: str,
    source: Source,
    output: str | PathLike[str],
    *,
    quick: bool = False,
    methods: Sequence[str] = (),
    settings: Mapping[str, object] | None = None,
    window: int | None = None,
    episodes: int | None = None,
    seed: int = 0,
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    on_skip: Skip = warn,
    **columns: object,
) -> Benchmark:
    """Run or resume `study` in the folder `output`, and write results.csv and run.json there.

    `methods` replace the paper's field. A setting goes to the study, or else to its methods.
    """
    module = find_study(study)
    # Tasks are known to be long, so none is spent on result out whether workers would pay.
    workers = Workers(-1 if jobs is None and not scheduler else jobs, scheduler)
    request = make_request(
        study,
        methods=methods,
        settings=settings or {},
        window=window,
        episodes=episodes,
        seed=seed,
        device=device,
    )
    folder = StudyFolder(Path(output), study)
    folder.check()
    left_out: dict[str, None] = {}

    def skip(reason: str) -> None:
        if reason not in left_out:
            on_skip(reason)
        left_out[reason] = None

    entries = resolve(source, **columns)
    request = replace(request, entries=entries, public=whole_set(source), on_skip=skip)
    if quick:
        request = module.quick(request)
    plan: Plan = module.plan(request)
    finished = _finish(module.run, plan, folder, workers, progress)

    folder.check()  # Hours may have passed.
    rows = [
        {"study": study, "task": task.name, **row}
        for task, one in zip(plan.tasks, finished, strict=True)
        for row in one.result.rows
    ]
    write_atomically(folder.results, tidy_csv(rows))
    record = describe_run(study, request, plan, finished, quick=quick)
    record["left_out"] = list(left_out)
    write_atomically(folder.record, json.dumps(record, indent=2).encode() + b"\n")
    return Benchmark(folder, record, module.sections(plan, [one.result for one in finished]))


def _finish(
    run: Callable[[Any, Task], TaskResult],
    plan: Plan,
    folder: StudyFolder,
    workers: Workers,
    progress: Progress,
) -> list[FinishedTask]:
    """Every task's result, always as read from disk, so that resuming changes nothing."""
    folder.make()
    paths = [
        folder.findings.resolve() / task_file_name(folder.study, plan.fingerprint, task)
        for task in plan.tasks
    ]
    saved = {path: load_task(path) for path in paths}
    tasks = dict(zip(paths, plan.tasks, strict=True))
    left = [(path, task) for path, task in tasks.items() if saved[path] is None]
    resumed = f", resumed with {len(tasks) - len(left)} of {len(tasks)} done" * (
        len(left) < len(tasks)
    )
    if left:
        done = workers.map(_run_and_save, (run, plan.data), left)
        for path in progress(done, total=len(left), description=f"{plan.title}{resumed}"):
            saved[path] = load_task(path)
            if saved[path] is None:
                raise OutputError(
                    f"{path} was written by a worker, but cannot be read here. Choose an "
                    "`output` folder that every worker shares with this machine."
                )
    return [one for path in paths if (one := saved[path])]


def _run_and_save(
    shared: tuple[Callable[[Any, Task], TaskResult], Any], item: tuple[Path, Task]
) -> Path:
    """The worker saves, since its result may wait long for those of earlier tasks."""
    (run, data), (path, task) = shared, item
    with one_torch_thread():
        started = time.process_time()
        result = run(data, task)
        seconds = round(time.process_time() - started, 3)
    save_task(path, FinishedTask(result, seconds, describe_hardware()))
    return path
