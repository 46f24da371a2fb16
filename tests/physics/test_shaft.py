import numpy as np
import pytest

from faultshot.physics.shaft import shaft_evidence
from faultshot.signals.rotation import Rotation
from faultshot.signals.simulator import FAULTS, simulate


def signs(fault="healthy", *, unit=None, rpm=1500 * 0.93, stated=None, seconds=3, **options):
    signal = simulate(fault, rpm=rpm, seconds=seconds, **options).signal
    rotation = Rotation.steady(stated or rpm, seconds, source="nominal" if stated else "refined")
    found = shaft_evidence(signal, sample_rate=25_600, rotation=rotation, unit=unit)
    return {evidence.kind: evidence for evidence in found}


@pytest.mark.parametrize("unit", [None, "g"])
@pytest.mark.parametrize("fault", FAULTS)
def test_ordinary_shaft_lines_and_bearing_faults_raise_no_sign(fault, unit):
    assert not signs(fault, unit=unit)


@pytest.mark.parametrize("unit", [None, "g"])
@pytest.mark.parametrize(
    ("kind", "shaft"),
    [
        ("unbalance", (0.3, 0.05)),
        ("misalignment", (0.05, 0.3, 0.05)),
        ("looseness", (0.03, 0.03, *[0.12] * 8)),
    ],
)
def test_each_pattern_raises_its_own_sign(kind, shaft, unit):
    assert list(signs(shaft=shaft, unit=unit)) == [kind]


def test_the_level_is_the_lines_velocity():
    found = signs(shaft=(0.3,), unit="g")["unbalance"]
    expected = 0.3 * 9806.65 / (2 * np.pi * 23.25) / 2**0.5
    assert found.values["velocity_rms"] == pytest.approx(expected, rel=0.02)


def test_a_dominant_but_small_line_is_no_sign_where_the_unit_is_known():
    assert not signs(shaft=(0.01,), noise=0.001, mesh=0, unit="g")


def test_a_stated_speed_may_be_a_few_percent_off():
    assert "unbalance" in signs(shaft=(0.3,), stated=1440)


def test_a_line_at_the_mains_frequency_may_be_electrical():
    assert "electrical" in signs(shaft=(0.3,), rpm=3000)["unbalance"].text
    assert "electrical" not in signs(shaft=(0.3,))["unbalance"].text


def test_too_few_turns_give_no_sign():
    assert not signs(shaft=(0.3,), seconds=0.2)
