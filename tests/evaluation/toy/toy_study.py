"""A small study for testing the runner. Run as a script, it is the command with this study added.

It logs each task that it starts in the folder TOY_LOG, and the task TOY_STUCK never ends.
"""

import hashlib
import os
import tempfile
import time
from dataclasses import dataclass, replace

import numpy as np

from faultshot.evaluation.figures import Chart, Section, Series, Table
from faultshot.evaluation.studies.base import Plan, Task, TaskResult


@dataclass(frozen=True)
class Settings:
    repeats: int = 4
    gain: float = 1.0


def quick(request):
    if "repeats" in request.given:
        return request
    return replace(request, settings=replace(request.settings, repeats=2))


def plan(request):
    data = {entry.label: entry.load().signal for entry in request.entries if entry.label}
    for entry in request.entries:
        if not entry.label:
            request.on_skip(f"{entry.file} has no label.")
    digest = hashlib.sha256(repr(list(data)).encode() + b"".join(map(bytes, data.values())))
    values = {"gain": request.settings.gain, "seed": request.seed}
    tasks = [
        Task(f"repeat {repeat}", values | {"repeat": repeat})
        for repeat in range(request.settings.repeats)
    ]
    return Plan("Toy", data, digest.hexdigest(), tasks, ["The data is simulated."])


def run(data, task):
    repeat, gain = task.values["repeat"], task.values["gain"]
    os.close(tempfile.mkstemp(prefix=f"{repeat}-", dir=os.environ["TOY_LOG"])[0])
    if os.environ.get("TOY_STUCK") == str(repeat):
        time.sleep(120)
    noise = np.random.default_rng([task.values["seed"], repeat]).normal(size=len(data))
    levels = -gain * np.array([signal.std() for signal in data.values()]) - noise**2
    rows = [
        {"label": label, "repeat": np.int64(repeat), "metric": "level", "value": level}
        for label, level in zip(data, levels, strict=True)
    ]
    return TaskResult(rows, {"levels": levels})


def sections(plan, task_results):
    means = np.mean([result.arrays["levels"] for result in task_results], axis=0)
    rows = [[label, f"{mean:.3f}"] for label, mean in zip(plan.data, means, strict=True)]
    chart = Chart("Levels", "bars", "Label", "Level", [Series("mean", list(plan.data), means)])
    return [Section("Levels", "", [Table("Mean levels", ["Label", "[b]Level"], rows), chart])]


if __name__ == "__main__":
    from faultshot.cli import main
    from faultshot.evaluation.studies import STUDIES

    STUDIES["toy"] = "toy_study"
    main()
