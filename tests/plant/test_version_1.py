"""version-1.zip holds a plant of simulated readings, and what it said when it was saved.

It stands for the plants that users have, so it is never made again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from faultshot import Plant


@pytest.fixture
def frozen(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("version-1.zip"), tmp_path)
    return Plant(tmp_path / "plant", create=False), json.loads((tmp_path / "said.json").read_text())


def holds(now, then):
    """Whether all that was said then is still said. Later releases may say more."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_it_opens_whole(frozen):
    plant, said = frozen
    assert holds([point.to_json() for point in plant.status()], said["status"])
    assert holds([event.to_json() for event in plant.events()], said["events"])
    for then in said["readings"]:
        number = then["answer"]["reading"]
        now = plant.reading(number)
        assert holds(now.answer.to_json(), then["answer"])
        assert (now.summary and float(now.summary.power.sum())) == pytest.approx(then["power"])
        if then["deviation"] is not None:
            assert np.std(plant.recording(number).signal) == pytest.approx(then["deviation"], 1e-4)
    values = plant.trend("pump 1", "drive end").levels[0].value
    assert values[np.isfinite(values)].tolist() == said["trend"]


def test_it_is_judged_again_and_still_knows_its_fault(frozen, reading):
    plant, _ = frozen
    plant.describe("pump 1", power=30)
    assert "spall" in plant.point("pump 1", "drive end").faults
    answers = plant.monitor(reading(day, "outer", machine="pump 2") for day in (40, 41))
    assert "spall" in [finding.fault for finding in answers[-1].findings]
    assert not any(own.status == "unusable" for own in answers)
