import random
import shutil
import threading
import time
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from faultshot import Plant
from faultshot.cli import app, monitor
from faultshot.plant import refreshing, replay
from faultshot.plant.times import DAWN

DAYS, PATIENCE = 40, 120


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(replay, "CHECKPOINT_EVERY", 4)
    monkeypatch.setattr(replay, "_AT_ONCE", 8)
    monkeypatch.setattr(refreshing, "_SHORT", 6)
    monkeypatch.setattr(refreshing, "_CATCH_UP", 4)
    monkeypatch.setattr(refreshing, "CHECKPOINT_EVERY", 4)
    monkeypatch.setattr(refreshing, "_WHILE_WAITING", 6)


@pytest.fixture(scope="module")
def template(tmp_path_factory, reading):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replay, "CHECKPOINT_EVERY", 4)
        plant = Plant(tmp_path_factory.mktemp("long"))
        plant.monitor(reading(day, "outer" if day >= 36 else "healthy") for day in range(DAYS))
    return plant.folder


@pytest.fixture
def plant(template, tmp_path):
    return Plant(shutil.copytree(template, tmp_path / "plant"))


@pytest.fixture
def judged(monkeypatch):
    """The day of each reading that is judged. The background waits until `go` is set."""
    judge, days = replay.judge, type("Days", (list,), {"go": threading.Event()})()

    def counted(state, reading, **options):
        if threading.current_thread().name == "judging":
            days.go.wait(PATIENCE)
        days.append(reading.time)
        return judge(state, reading, **options)

    monkeypatch.setattr(replay, "judge", counted)
    yield days
    days.go.set()


def from_scratch(plant, folder):
    """A copy in which all has been judged again from the first reading."""
    copy = Plant(shutil.copytree(plant.folder, folder))
    with copy._database.writing() as db:
        replay.points.mark(db, copy.point("pump").id, DAWN)
    return copy


def wait_for(condition):
    end = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def test_a_late_reading_is_judged_until_the_state_is_what_it_was(plant, reading, judged):
    (answer,) = plant.monitor(reading(16.5))
    assert (answer.severity, answer.pending) == ("ok", False)
    assert len(judged) <= 8
    assert plant.pending() == (0, 0)


@pytest.mark.parametrize("seed", range(3))
def test_late_and_removed_readings_leave_what_a_new_start_would(
    plant, reading, everything, tmp_path, seed
):
    chance = random.Random(seed)
    for _ in range(2):
        days = [chance.uniform(0, DAYS) for _ in range(2)]
        plant.monitor(reading(day, chance.choice(["healthy", "healthy", "inner"])) for day in days)
        plant.remove("pump", reading=chance.choice(plant.trend("pump").readings))
    assert everything(plant) == everything(from_scratch(plant, tmp_path / "again"))


def test_a_late_reading_that_the_baseline_takes_leaves_the_rest_pending(plant, reading, judged):
    (answer,) = plant.monitor(reading(2.5, seed=99))
    assert (answer.severity, answer.pending, len(judged) < 12) == ("ok", False, True)
    assert plant.pending() == (1, DAYS + 1 - len(judged))
    assert (plant.machine("pump").severity, plant.machine("pump").pending) == ("alert", True)
    waiting = plant.reading(plant.trend("pump").readings[20]).answer
    assert (waiting.severity, waiting.sound, waiting.pending) == (None, False, True)
    (point,) = Plant(plant.folder).status()
    assert (point.severity, point.pending) == ("alert", False)


def test_a_new_alarm_does_not_wait_for_a_point_that_is_behind(tmp_path, reading):
    plant = Plant(tmp_path)
    plant.configure(notify=["json://localhost:1"])
    plant.monitor(reading(day) for day in range(DAYS))
    plant.monitor(reading(2.5, seed=99))
    (answer,) = plant.add(reading(DAYS, scale=4))
    assert (answer.findings[0].fault, answer.alarm, answer.pending) == ("change", "raised", True)
    for _ in range(2):  # Before and after the rest is judged, there is one message.
        with plant._database.writing() as db:
            sent = db.execute("DELETE FROM outbox").rowcount
        assert sent == plant.pending().points
        plant.refresh()


def test_a_point_that_is_behind_shows_nothing_milder(tmp_path, reading):
    plant = Plant(tmp_path)
    plant.monitor(reading(day) for day in range(DAYS))
    plant.monitor(reading(day, "outer") for day in (4.3, 4.6))
    plant.monitor(reading(DAYS))
    for status in (plant.point("pump"), plant.machine("pump")):
        assert (status.severity, status.pending) == ("alert", True)
    assert [(point.severity, point.pending) for point in plant.status()] == [("alert", False)]


@pytest.mark.parametrize("seed", range(3))
def test_adding_readings_finishes_what_is_pending(plant, reading, everything, tmp_path, seed):
    chance, faults = random.Random(seed), ["healthy", "healthy", "inner"]
    for day in (chance.uniform(0, 9), chance.uniform(9, DAYS), DAYS, chance.uniform(0, 9)):
        (answer,) = plant.monitor(
            reading(day, chance.choice(faults), seed=chance.randrange(99, 999))
        )
        assert answer.status != "unknown"
    assert plant.pending().points
    for day in range(10):
        plant.monitor(reading(day, machine="fan"))
    assert plant.pending() == (0, 0)
    assert everything(plant) == everything(from_scratch(plant, tmp_path / "again"))


def test_the_command_says_what_is_pending_and_goes_on_with_it(plant, save, tmp_path, monkeypatch):
    monkeypatch.setattr(monitor, "_CATCH_UP", 20)
    words = ["monitor", str(plant.folder), str(save(tmp_path, 99)), "--time=2024-03-02T12:00Z"]
    words += ["--machine=pump", "--point=drive end", "--rpm=1800", "--unit=g"]
    for is_left in (True, False):
        assert ("Still to be judged" in CliRunner().invoke(app, words).stderr) == is_left
        assert plant.point("pump").pending == is_left


def test_neighbours_that_a_late_reading_changes_can_wait_too(tmp_path, reading, judged, everything):
    def round_of(day, points):
        each = [reading(day, "outer", point=f"b{n}", seed=9 * day + n) for n in points]
        return [replace(one, signal=one.signal * 2**n) for n, one in zip(points, each, strict=True)]

    late, in_order = Plant(tmp_path / "late"), Plant(tmp_path / "in order")
    in_order.monitor(one for day in range(12) for one in round_of(day, range(3)))
    late.monitor(one for day in range(12) for one in round_of(day, range(2 if day == 3 else 3)))
    judged.clear()
    late.monitor(round_of(3, [2]))
    assert (len(judged) < 16, late.pending().points) == (True, 3)
    assert everything(late) == everything(in_order)


def test_new_readings_come_first_and_nothing_is_milder_meanwhile(
    plant, reading, judged, everything, tmp_path
):
    with plant.in_background() as busy:
        busy.describe("pump", power=55)
        assert busy.pending() == (1, DAYS)
        (other,) = busy.monitor(reading(1, machine="fan"))
        assert (other.severity, other.pending) == ("ok", False)
        (quiet,) = busy.monitor(reading(DAYS))
        assert (quiet.severity, quiet.pending, quiet.sound) == ("alert", True, False)
        machine = busy.machine_status()[0]
        assert (machine.machine, machine.severity, machine.pending) == ("pump", "alert", True)

        busy.monitor(reading(DAYS + 1, "unbalance", scale=4))
        assert busy.point("pump").severity == busy.machine("pump").severity == "danger"
        judged.go.set()
        wait_for(lambda: not busy.pending().points)
    assert not plant.reading(quiet.reading).answer.pending
    assert everything(plant) == everything(from_scratch(plant, tmp_path / "again"))


def test_a_reading_that_waits_for_its_past_is_not_cleared(plant, reading, judged):
    plant.repair("pump")
    with plant.in_background() as busy:
        busy.describe("pump", power=55)
        (answer,) = busy.monitor(reading(DAYS))
        judged.go.set()
    assert (answer.severity, answer.verdict, answer.steady) == (None, None, False)
    assert "still to be held against" in answer.summary


def test_work_that_is_left_is_done_by_the_next(plant, judged):
    with plant.in_background() as busy:
        busy.describe("pump", limits={"acceleration": {"danger": 0.01}})
        threading.Timer(0.2, judged.go.set).start()
    assert plant.point("pump").pending
    (point,) = Plant(plant.folder).status()
    assert (point.severity, point.pending) == ("danger", False)


def test_readings_that_keep_coming_do_not_undo_the_work(plant, reading, monkeypatch):
    judge, calls = replay.judge, []

    def interrupted(state, one, **options):
        calls.append(one.time)
        if len(calls) % 5 == 0 and len(calls) < 100:
            with plant._database.writing() as db:
                replay.points.mark(db, 1, round(reading(DAYS - 1).time.timestamp() * 1e6))
        return judge(state, one, **options)

    monkeypatch.setattr(replay, "judge", interrupted)
    plant.describe("pump", power=55)
    assert calls.count(min(calls)) <= 2
    assert not plant.point("pump").pending


def test_status_does_not_wait_for_another_programs_work(plant, monkeypatch):
    judge, has_looked = replay.judge, threading.Event()

    def slow(*arguments, **options):
        assert threading.current_thread().name == "judging"
        has_looked.wait(0.05)
        return judge(*arguments, **options)

    monkeypatch.setattr(replay, "judge", slow)
    with plant.in_background() as busy:
        busy.describe("pump", power=55)
        wait_for(lambda: busy.pending().readings < DAYS)
        monkeypatch.setattr(refreshing, "_BEAT_SECONDS", PATIENCE)
        (point,) = Plant(plant.folder).status()
        has_looked.set()
    assert (point.severity, point.pending) == ("alert", True)
