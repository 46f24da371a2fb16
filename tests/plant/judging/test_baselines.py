"""What a baseline learns, and what it must not take for a fault or for normal."""

import numpy as np
import pytest
from scipy import signal as filters

from faultshot.comparison.features import BAND_EDGES, OVERALL, SKIRT, features_of
from faultshot.comparison.reference import MOST_READINGS
from faultshot.plant.judging import PointState, judge
from faultshot.plant.judging.rules import RULES

RATE = 12_800
SEEDS = pytest.mark.parametrize("seed", range(3))


def knocked(signal):
    time = np.arange(len(signal)) / RATE - 0.4
    return signal + 8 * (time > 0) * np.exp(-np.abs(time) / 0.004) * np.sin(2 * np.pi * 1900 * time)


def muffled(signal):
    """A loose mounting rings near 700 Hz, and passes little above."""
    ringing = 2 * np.pi * 700
    return filters.lfilter(
        *filters.bilinear([ringing**2], [1, ringing / 3, ringing**2], RATE), signal
    )


def drifting(signal):
    return signal + 2 * np.exp(-np.arange(len(signal)) / RATE / 0.4)


def test_band_levels_agree_with_a_periodogram(new):
    block = new().measure("outer")
    hz, density = filters.periodogram(block.recording.signal[0] * 9806.65, RATE, "hann")
    levels = features_of(block.summary)[0].levels
    assert levels[OVERALL] == pytest.approx(10 * np.log10(density[hz >= 10].sum()), abs=0.1)
    for band in range(5, 14):
        octaves = np.log2(hz[1:, None] / BAND_EDGES[band : band + 2]) * [-1, 1]
        weights = 10 ** (-SKIRT / 10 * octaves.max(axis=1).clip(0))
        assert levels[band] == pytest.approx(10 * np.log10(density[1:] @ weights), abs=0.3)


@SEEDS
def test_a_sound_machine_stays_ok_through_new_speeds(new, seed):
    point, speeds = new(seed), np.random.default_rng(seed).uniform(900, 2400, 14)
    for rpm in [1800] * 4 + [1750, 1870, 1700, *speeds]:
        point.read(rpm=rpm, gain=(rpm / 1800) ** 1.5)
    assert set(point.severities) == {"ok"}
    assert not point.events


@SEEDS
def test_a_knock_raises_no_alarm_and_clears_nothing(settled, seed):
    point = settled(seed)
    before = point.state.baselines
    answer = point.read(spoil=knocked).answer
    assert (answer.severity, answer.findings) == (None, ())
    assert "knock" in answer.reason
    assert point.state.baselines == before
    assert point.read().answer.severity == "ok"
    assert not point.events


@SEEDS
@pytest.mark.parametrize("spoil", [muffled, drifting])
def test_a_loose_sensor_is_reported_and_not_learned(settled, seed, spoil):
    point = settled(seed)
    before = point.state.baselines
    answer = point.read(spoil=spoil).answer
    assert {one.fault: one.severity for one in answer.findings}["sensor"] == "watch"
    assert not any(one.confirmed for one in answer.findings)
    assert point.state.baselines == before
    assert point.read().answer.severity == "ok"


def test_knocks_that_come_back_are_reported(settled):
    point = settled()
    point.run(3, spoil=knocked)
    assert point.severities[-3] is None
    assert point.events[0] == "raised"


def test_drift_does_not_hide_a_fault_that_rings(settled):
    assert settled().read("lubrication", severity=0.3, spoil=drifting).answer.findings


def test_a_stop_is_told_without_a_unit(settled):
    point = settled(columns={"unit": None})
    step = point.read("standing")
    assert (step.answer.running, step.condition, step.event) == (False, None, None)
    assert point.read().answer.severity == "ok"


def test_a_machine_that_stood_at_first_starts_without_an_alarm(new):
    point = new(columns={"unit": None})
    point.run(4, "standing")
    point.run(4)
    assert point.severities == [None] * 4 + ["ok"] * 4


@SEEDS
@pytest.mark.parametrize("decibels", [0.2, 1])
def test_a_baseline_does_not_creep_with_a_slow_rise(new, seed, decibels):
    point = new(seed, seconds=0.4, columns={"unit": None})
    while not point.events:
        point.read(gain=10 ** (decibels * len(point.steps) / 20))
        assert decibels * len(point.steps) < 13
    point.run(8, gain=10 ** (decibels * len(point.steps) / 20) * 1.3)
    assert point.state.alarm


@SEEDS
def test_a_machine_damaged_from_the_start_never_becomes_normal(new, seed):
    point = new(seed)
    point.run(8, "inner", severity=0.6)
    assert {step.answer.verdict for step in point.steps} == {"inner"}
    assert not any(baseline.is_normal for baseline in point.state.baselines)
    assert point.read("inner", severity=12).answer.severity == "danger"


def test_a_faulty_baseline_gives_way_once_the_fault_has_gone(new):
    point = new()
    point.run(4, "lubrication", severity=3)
    point.run(7)
    assert point.events == ["raised", "cleared"]
    assert point.read(gain=3.5).answer.findings[0].fault == "change"


def test_a_fault_at_a_new_speed_is_not_learned(settled):
    point = settled(columns={"unit": None})
    steps = point.run(5, "lubrication", rpm=1400)
    assert all(step.answer.findings for step in steps)


@SEEDS
def test_risen_lines_confirm_a_fault_that_one_reading_cannot(settled, seed):
    point = settled(seed, seconds=2)
    answer = point.run(2, "outer", severity=0.12)[-1].answer
    assert not any(
        one.confirmed and one.fault == "outer" for one in point.readings[-1].detection.indications
    )
    assert answer.verdict == "outer"


@pytest.mark.parametrize("fault", ["gear", "driven gear", "cage"])
def test_new_impacts_that_lift_no_band_are_reported_and_not_learned(new, fault):
    point = new(1, seconds=2, columns={"unit": None, "bearing": None})
    point.run(4, rpm=1500)
    assert all(step.answer.findings for step in point.run(5, fault, rpm=1500))


def test_a_restless_point_gets_wider_limits(new):
    steady, restless = new(), new()
    for turn in range(8):
        steady.read()
        restless.read(gain=1.4 ** (-1) ** turn)
    assert steady.read(gain=2.8).answer.severity == "watch"
    assert restless.read(gain=2.8).answer.severity == "ok"


def test_captures_of_a_tenth_of_a_second_are_steady_by_their_baseline(new):
    point = new(every=60, seconds=0.1)
    point.run(40)
    assert set(point.severities) == {None}
    assert [step.answer.steady for step in point.steps] == [False] * 3 + [True] * 37
    point.run(4, "outer")
    assert point.state.alarm.severity in ("alert", "danger")


def test_confirming_healthy_teaches_a_second_normal(settled):
    point = settled()
    point.run(3, gain=3.5, shaft=(0.005,))
    assert point.state.alarm
    assert point.read(gain=3.5, shaft=(0.005,), label="Healthy").event == "cleared"
    point.run(2, gain=3.5, shaft=(0.005,))
    point.run(2)
    assert point.severities[-5:] == ["ok"] * 5
    assert point.read("outer", gain=3.5, shaft=(0.005,)).answer.verdict == "outer"


def test_lines_that_were_confirmed_as_healthy_count_again_when_they_grow(new):
    point = new()
    point.read("outer", severity=0.4, label="healthy")
    point.run(3, "outer", severity=0.4)
    assert point.severities == ["ok"] * 4
    assert point.read("outer", severity=2).answer.verdict == "outer"


def test_a_repair_starts_a_new_baseline(settled):
    point = settled()
    point.run(3, "outer")
    point.state = point.state.after_repair()
    assert point.state.alarm is None
    assert [step.answer.severity for step in point.run(4, gain=1.4)] == ["ok"] * 4
    (baseline,) = point.state.baselines
    assert baseline.times[0] == point.readings[-4].time


def test_a_saved_state_judges_as_the_live_one_does(settled):
    point = settled()
    for size in (0.2, 0.3, 0.5, 0.7, 1, 1.3):
        point.read("outer", severity=size)
    point.run(2, rpm=1200)
    state = PointState()
    for reading, live in zip(point.readings, point.steps, strict=True):
        step = judge(PointState.from_bytes(state.to_bytes()), reading)
        state = step.state
        assert (step.answer, step.condition) == (live.answer, live.condition)
        assert (step.levels, step.forecast, step.event) == (live.levels, live.forecast, live.event)


def test_the_state_is_bounded(new):
    point = new(seconds=0.4, every=60)
    point.run(8)
    point.run(2, "outer")
    sound, faulty = point.readings[:8], point.readings[8:]
    state, sizes = PointState(), []
    for number in range(2100):
        one = sound[number % 8] if number < 1500 else faulty[number % 2]
        state = judge(state, type(one)("a", 60.0 * number, one.summary, one.detection)).state
        sizes += [len(state.to_bytes())] if number in (1600, 2099) else []
    assert len(state.baselines[0].times) == MOST_READINGS
    assert sizes[1] < 1.02 * sizes[0] < 40_000
    for step in range(RULES.most_baselines + 3):
        point.read(rpm=600 * 1.12**step)
    assert len(point.state.baselines) == RULES.most_baselines
