import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import faultshot
from faultshot.cli import app
from faultshot.errors import UsageError
from faultshot.plant.example import build_example

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    """The tutorial's folder once each of its steps is done, and what each command printed."""
    printed = []
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("tutorial"))
        for kind, block in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text("utf-8"), re.S):
            if kind == "toml":
                settings = Path("works/plant.toml").read_text("utf-8")
                for table in block.split("\n\n"):
                    settings = settings.replace(table.splitlines()[0] + "\n", table + "\n")
                Path("works/plant.toml").write_text(settings, "utf-8")
                continue
            for program, *words in map(shlex.split, block.splitlines()):
                if program == "cd":
                    patch.chdir(*words)
                    continue
                done = CliRunner().invoke(app, words, catch_exceptions=False)
                assert done.exit_code == 0, done.output
                printed.append(" ".join(done.output.split()))
        return Path.cwd(), printed


def faults(plant):
    return {(p.machine, p.point): {f.fault for f in p.findings} for p in faultshot.status(plant)}


def test_the_tutorial_shows_what_it_says(followed):
    folder, (_, _, blind, told, _, first, described, *_) = followed
    assert "A bearing is damaged" in blind
    assert "Not checked" in blind
    assert "The outer race of the 6206 is damaged." in told
    assert "pump blade" not in first
    assert "6 vanes" in described
    found = faults(folder / "works")
    assert "eroded impeller" in found["feed pump 2", "pump"]
    assert {machine for (machine, _), own in found.items() if own} == {
        "feed pump 2",
        "air compressor",
        "exhaust fan",
    }


def test_each_machine_of_the_demos_round_has_its_fault_found(followed):
    answers = faultshot.diagnose(followed[0] / "round.csv", jobs=1)
    worst = [answer.findings[0].fault if answer.findings else answer.severity for answer in answers]
    assert worst == [
        "unbalance",
        "ok",
        "gear",
        "outer",
        "outer",
        "misalignment",
        "lubrication",
        None,
    ]


def test_the_example_plant_tells_its_story(followed):
    plant = followed[0] / "plant"
    found = faults(plant)
    assert "outer" in found.pop(("air compressor", "motor drive end"))
    assert "unbalance" in found.pop(("exhaust fan", "fan bearing"))
    assert "eroded impeller" in found.pop(("feed pump 2", "pump"))
    assert not any(found.values())
    assert [point.machine for point in faultshot.status(plant) if point.overdue] == ["mixer"]
    with pytest.raises(UsageError, match="not an empty folder"):
        build_example(plant)
