"""What the runner and the report ask of every study, on small simulated recordings."""

import csv
import pickle
from dataclasses import replace

import numpy as np
import pytest

from faultshot import Recording, simulate
from faultshot.evaluation.benchmark.request import find_study, make_request
from faultshot.evaluation.benchmark.runner import run_study
from faultshot.evaluation.benchmark.task_files import task_file_name
from faultshot.evaluation.figures import Chart, Heatmap
from faultshot.evaluation.studies import STUDIES
from faultshot.recordings import resolve
from faultshot.report import write_benchmark_report

RATE = 8000
EPISODIC = {"sources": "1500", "repeats": 2, "test_episodes": 2, "test_windows": 10}
SUPERVISED = {"seeds": 2, "snr": "-10", "samples": "20", "deep_episodes": 2}
SMALL = {
    "wcbdc": {"window": 64, "methods": ["wcbdc", "protonet"], "settings": EPISODIC},
    "wcbdc-ablation": {"window": 64, "methods": [], "settings": EPISODIC},
    "adpcw": {"window": 1024, "methods": ["adpcw", "wdcnn"], "settings": SUPERVISED},
    "adpcw-ablation": {"window": 1024, "methods": [], "settings": SUPERVISED},
}


def recordings(seed):
    return [
        Recording(
            simulate(state, seconds=3, sample_rate=RATE, rpm=rpm, seed=seed + rpm).signal,
            RATE,
            label=state,
            condition=str(rpm),
            rpm=rpm,
            file=f"{state} at {rpm}",
        )
        for state in ("healthy", "inner", "outer")
        for rpm in (1500, 1800)
    ]


def task_file_names(study, *, data=0, **changes):
    options = {"episodes": 2, "seed": 0, "device": "cpu"} | SMALL[study] | changes
    request = replace(
        make_request(study, **options), entries=resolve(recordings(data), bearing="6205")
    )
    module = find_study(study)
    plan = pickle.loads(pickle.dumps(module.plan(module.quick(request))))
    assert len({task.name for task in plan.tasks}) == len(plan.tasks)
    return {task_file_name(study, plan.fingerprint, task) for task in plan.tasks}


@pytest.mark.parametrize("study", STUDIES)
def test_findings_are_reused_only_for_the_same_seed_budget_and_recordings(study):
    names = task_file_names(study)
    assert names == task_file_names(study)
    assert not names & task_file_names(study, seed=1)
    assert not names & task_file_names(study, data=1)
    assert names != task_file_names(study, episodes=3)


@pytest.mark.parametrize("study", STUDIES)
def test_a_study_gives_tidy_rows_and_figures_that_can_be_drawn(study, tmp_path):
    options = {"quick": True, "episodes": 2, "device": "cpu", "jobs": 1, "bearing": "6205"}
    done = run_study(study, recordings(0), tmp_path, **options, **SMALL[study])
    with done.folder.results.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["task"] for row in rows} == {task["name"] for task in done.record["tasks"]}
    assert all(row["metric"] and np.isfinite(float(row["value"] or 0)) for row in rows)
    subjects = {tuple(cell for name, cell in row.items() if name != "value") for row in rows}
    assert len(subjects) == len(rows)

    items = [item for section in done.sections for item in section.items]
    assert any(isinstance(item, Chart) for item in items)
    for item in items:
        if isinstance(item, Chart):
            for one in item.series:
                given = [part for part in (one.y, one.low, one.high) if part is not None]
                assert {np.shape(part) for part in given} == {(len(one.x),)}, item.title
        elif isinstance(item, Heatmap):
            assert np.shape(item.values) == (len(item.y), len(item.x)), item.title
        else:
            assert {len(row) for row in item.rows} == {len(item.columns)}, item.title
    write_benchmark_report(done.folder.report, done.record, done.sections)
    done.folder.check()
