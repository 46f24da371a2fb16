import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import LocalCluster

import faultshot
from faultshot import cluster
from faultshot.errors import ClusterError
from faultshot.parallel import Workers


@pytest.fixture(scope="module")
def workers():
    """A real scheduler with two worker processes on loopback, in another folder than the tests."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as running:
        yield running


@pytest.fixture
def batch(plant):
    names = [path.as_posix() for path in sorted(Path("today").iterdir())] + ["missing.wav"]
    Path("many.csv").write_text("\n".join(["file", *names * 30]))
    return ["diagnose", "many.csv", "--model", "model", "--json", "--rpm", "1650"]


def test_processes_give_the_serial_answers_in_order(batch, command):
    serial = command(*batch, "--jobs", 1, status=1).stdout
    assert command(*batch, "--jobs", 2, status=1).stdout == serial


def test_a_cluster_evaluates_as_a_serial_run_does(plant, workers):
    remote = faultshot.evaluate("labelled", scheduler=workers.scheduler_address)
    assert remote == faultshot.evaluate("labelled", jobs=1)


def test_a_plant_is_the_same_on_processes_and_on_a_cluster(plant, workers):
    places = [{"jobs": 1}, {"jobs": 2}, {"scheduler": workers.scheduler_address}]
    serial, *others = (
        faultshot.monitor(f"plant {number}", "labelled", rpm=1650, **place)
        for number, place in enumerate(places)
    )
    assert all(answer.reading for answer in serial)
    assert others == [serial, serial]


def test_a_cluster_gives_the_serial_answers_though_a_worker_is_killed(batch, command, workers):
    words = [sys.executable, "-m", "faultshot", *batch, "--scheduler", workers.scheduler_address]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as run:
        lines = [run.stdout.readline() for _ in range(20)]
        workers.workers[0].process.process._process.kill()
        lines += run.stdout.readlines()
    serial = command(*batch, "--jobs", 1, status=1).stdout.splitlines()
    assert list(map(json.loads, lines)) == list(map(json.loads, serial))


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ClusterError, match=address):
            list(Workers(scheduler=address).map(max, 0, [1]))
