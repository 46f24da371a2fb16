import json

import numpy as np
import pytest

from faultshot.errors import InputError
from faultshot.machine.gears import gear_meshes
from faultshot.physics.gears import gear_evidence
from faultshot.signals.rotation import Rotation
from faultshot.signals.simulator import simulate

RATE = 25_600
STEADY = Rotation.steady(1800, 4, source="refined")


def test_mesh_and_shaft_orders_through_two_stages():
    first, second = gear_meshes((32, 96, 48, 80))
    assert (first.order, first.gears) == (32, ((32, 1), (96, 1 / 3)))
    assert (second.order, second.gears) == (16, ((48, 1 / 3), (80, 1 / 5)))
    assert [mesh.order for mesh in gear_meshes((16, 48, 24, 40))] == [16, 8]
    assert gear_meshes((23,))[0].gears == ((23, 1),)
    with pytest.raises(InputError, match="whole numbers"):
        gear_meshes((23, 0))


@pytest.mark.parametrize(("spacing", "ratios"), [(1, [0.4, 0]), (1 / 3, [0, 0.4])])
def test_sidebands_go_to_the_gear_that_modulates_the_mesh(spacing, ratios):
    angle = 2 * np.pi * 30 * np.arange(4 * RATE) / RATE
    signal = (1 + 0.4 * np.cos(spacing * angle)) * np.sin(32 * angle)
    signal += np.random.default_rng(0).normal(0, 0.1, len(angle))
    first, second = gear_evidence(signal, sample_rate=RATE, rotation=STEADY, teeth=(32, 96, 50, 80))
    assert first.values["frequency"] == pytest.approx(960)
    assert [gear["ratio"] for gear in first.values["sidebands"]] == pytest.approx(ratios, abs=0.06)
    assert "stage 2" in second.text
    assert json.loads(json.dumps(first.values)) == first.values


@pytest.mark.parametrize(("fault", "count"), [("healthy", 0), ("gear", 6)])
def test_a_damaged_tooth_shows_during_a_run_up(fault, count):
    run = simulate(fault, rpm=np.array([1200, 2400]))
    rotation = Rotation(np.arange(0, 4 * RATE, 64) / RATE, run.turns[::64], "tachometer")
    (found,) = gear_evidence(run.signal, sample_rate=RATE, rotation=rotation, teeth=(23, 57))
    assert [gear["count"] for gear in found.values["sidebands"]] == [count, 0]


@pytest.mark.parametrize(
    ("rotation", "teeth", "words"),
    [
        (Rotation.steady(1800, 4), (23, 57), "tachometer"),
        (STEADY, (500, 57), "sample rate"),
        (STEADY, (37, 57), "No line"),
        (STEADY, (23, 2000), "too seldom"),
    ],
)
def test_says_why_there_is_no_measurement(rotation, teeth, words):
    (found,) = gear_evidence(simulate().signal, sample_rate=RATE, rotation=rotation, teeth=teeth)
    assert words in found.text
