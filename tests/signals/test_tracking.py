import itertools

import numpy as np
import pytest
from scipy.signal import lfilter

from faultshot import Recording, diagnose, simulate
from faultshot.analysis.measurement import measure
from faultshot.analysis.summary import Summary
from faultshot.machine.description import MachineDescription
from faultshot.methods.base import Layout
from faultshot.model.frontend import convert
from faultshot.signals.demodulation import analyse
from faultshot.signals.speed import find_rotation
from faultshot.signals.tracking import TrackingSettings, following, track_speed
from faultshot.signals.tracking.alignment import best_path
from faultshot.signals.tracking.steadiness import holds_steady

RATE, SECONDS, RPM, ORDER = 12_800, 4, 1500, 3.37
TIME = np.arange(SECONDS * RATE) / RATE
COURSES = {
    "run-up": 1 + 0.1 * (TIME - 2),
    "coast-down": np.exp(-0.2 * TIME),
    "wander": 1 + 0.03 * np.sin(2 * TIME + 1),
    "step": 1 + 0.08 * np.tanh(4 * (TIME - 1.5)),
}


def turns_of(course):
    return np.cumsum(course / course.mean()) * RPM / 60 / RATE


def machine(course, *, noise=0.3, strikes=3):
    """Shaft lines, a mesh, and strikes on a resonance that stays at 3 kHz."""
    turns = turns_of(course)
    lines = {1: 0.3, 2: 0.15, 3: 0.1, 17: 0.2}
    signal = sum(size * np.sin(2 * np.pi * order * turns + order) for order, size in lines.items())
    moments = np.diff(np.floor(ORDER * turns), prepend=0)
    ring = lfilter([strikes], [1, -1.8 * np.cos(2 * np.pi * 3000 / RATE), 0.81], moments)
    return signal + ring + noise * np.random.default_rng(0).standard_normal(len(TIME))


def measured(signal, **known):
    return measure(Recording(signal, RATE, **known))


def strike_depth(summary):
    lines = summary.envelope_lines
    return lines.height[lines.at(ORDER * RPM / 60, within=0.003)[:, 0]].max(initial=0)


@pytest.mark.parametrize("course", COURSES)
def test_the_angle_is_followed_from_a_rough_mean(course):
    rotation = find_rotation(machine(COURSES[course]), sample_rate=RATE, rpm=1.04 * RPM)
    assert rotation.source == "refined"
    assert rotation.rpm == pytest.approx(RPM, rel=0.001)
    error = np.interp(TIME, rotation.times, rotation.turns) - turns_of(COURSES[course])
    assert error[RATE // 4 : -RATE // 4].std() < 0.01


@pytest.mark.parametrize("course", COURSES)
@pytest.mark.parametrize("rpm", [RPM, None])
def test_lines_come_back_to_their_height_at_a_steady_speed(course, rpm):
    steady = measured(machine(np.ones_like(TIME)), rpm=rpm).summary
    summary = measured(machine(COURSES[course]), rpm=rpm).summary
    assert strike_depth(summary) > 0.8 * strike_depth(steady) > 0
    assert summary.speed.rpm == pytest.approx(RPM, rel=0.002)
    assert not summary.speed_lost
    true = (COURSES[course] / COURSES[course].mean()).reshape(64, -1).mean(axis=1)
    assert summary.speed_curve == pytest.approx(true, abs=0.01)
    assert summary.speed.variation == pytest.approx(np.ptp(true), rel=0.1)


def test_the_top_speed_of_a_run_up_may_be_stated_for_its_mean():
    signal = machine(COURSES["run-up"])
    top, wrong = (measured(signal, rpm=factor * RPM).speed for factor in (1.2, 1.6))
    assert (top.source, top.rpm) == ("refined", pytest.approx(RPM, rel=0.001))
    assert (wrong.source, wrong.rival) == ("nominal", pytest.approx(RPM, rel=0.001))


def test_a_model_that_tracks_orders_gets_the_followed_angle():
    layout = Layout(sample_rate=RATE, window=1024, labels=2, rpm=RPM)
    (steadied,) = convert(measured(machine(COURSES["run-up"]), rpm=RPM), layout)
    mesh = np.exp(-2j * np.pi * 17 * RPM / 60 * TIME[: len(steadied)]) @ steadied[: len(TIME)]
    assert 2 * abs(mesh) / len(steadied) == pytest.approx(0.2, rel=0.1)


@pytest.mark.parametrize("seed", range(12))
def test_any_rate_speed_and_length_gives_finite_spectra(seed):
    random = np.random.default_rng(seed)
    rate, rpm = np.exp(random.uniform(np.log([400, 100]), np.log([20_000, 12_000])))
    time = np.arange(min(round(rate * 60 / rpm * random.uniform(10, 90)), 60_000)) / rate
    turns = rpm / 60 * time * (0.9 + 0.1 * time / time[-1])
    signal = np.stack([np.sign(np.sin(2 * np.pi * turns)), 0 * time]) * 10 ** random.uniform(-9, 9)
    spectra = analyse(signal, sample_rate=rate, shaft_hz=rpm / 60)
    tracked = track_speed(signal, spectra, sample_rate=rate, rpm=rpm)
    assert np.isfinite(tracked.spectra.amplitudes.values).all()
    assert not tracked.rotation or (np.diff(tracked.rotation.turns) > 0).all()


def test_hum_that_is_louder_than_the_machine_does_not_hold_the_path():
    hum = sum(np.sin(2 * np.pi * hz * TIME) for hz in (50, 100, 150, 300, 412.7, 4000, 4100))
    summary = measured(machine(COURSES["run-up"]) + hum, rpm=RPM).summary
    assert summary.speed.variation == pytest.approx(0.4, rel=0.1)


def test_a_steady_machine_passes_the_cheap_test_and_no_other_does():
    def passes(course):
        spectra = analyse(machine(course)[None], sample_rate=RATE, shaft_hz=RPM / 60)
        return holds_steady(spectra, shaft_hz=RPM / 60, settings=TrackingSettings())

    assert passes(np.ones_like(TIME))
    assert not any(map(passes, COURSES.values()))


@pytest.mark.parametrize("rpm", [1480, 1500])
def test_one_sharp_line_at_the_stated_speed_spares_the_search(rpm, monkeypatch):
    monkeypatch.delattr("faultshot.signals.tracking.follow")
    noise = 0.3 * np.random.default_rng(0).standard_normal(len(TIME))
    speed = measured(np.sin(2 * np.pi * rpm / 60 * TIME) + noise, rpm=1490).speed
    assert speed.variation == 0


def test_hum_at_the_stated_speed_does_not_spare_the_search():
    signal = machine(COURSES["wander"]) + 3 * np.sin(2 * np.pi * 50 * TIME)
    assert measured(signal, rpm=3000).speed.variation > 0.04


@pytest.mark.parametrize("seed", range(6))
def test_no_path_is_found_in_noise_or_in_knocks(seed):
    random = np.random.default_rng(seed)
    knocks = (random.random(len(TIME)) < 8 / RATE) * random.lognormal(2, 0.7, len(TIME))
    signal = random.standard_normal(len(TIME)) + seed % 2 * lfilter([1], [1, -0.5, 0.9], knocks)
    summary = measured(signal, rpm=RPM).summary
    assert (summary.speed_curve, summary.speed_lost, summary.speed.variation) == ((), False, 0)


@pytest.mark.parametrize("noise", [1, 2, 4])
def test_a_steady_machine_stays_steady_under_noise(noise):
    block = measured(machine(np.ones_like(TIME), noise=noise), rpm=RPM)
    assert block.rotation.is_steady
    assert not block.summary.speed_lost


def test_a_speed_that_jumps_about_clears_nothing():
    jumps = np.interp(
        TIME, np.linspace(0, SECONDS, 36), np.random.default_rng(1).normal(0, 0.1, 36)
    )
    noise = np.random.default_rng(2).normal(0, 0.3, len(TIME))
    resonance = lfilter([1], [1, -1.8 * np.cos(2 * np.pi * 3000 / RATE), 0.81], noise)
    answers = [
        diagnose(Recording(machine(course, strikes=0) + resonance, RATE, rpm=RPM))[0]
        for course in (np.exp(jumps), COURSES["run-up"])
    ]
    assert [answer.severity for answer in answers] == [None, "ok"]
    assert "too fast to be followed" in answers[0].reason
    assert any("changes by 39% around this mean" in item.text for item in answers[1].evidence)


@pytest.mark.parametrize("seconds", [(3, 8), (11, 14.5)])
def test_a_measured_run_up_on_the_simulator(data, seconds):
    times, speeds = np.loadtxt(data / "formats" / "speed_curve.csv", delimiter=",", skiprows=1).T
    rpm = np.interp(np.linspace(*seconds, 640), times, speeds)
    signal = simulate("outer", seconds=np.ptp(seconds), rpm=rpm, severity=0.5).signal
    summary = measure(Recording(signal, 25_600, rpm=rpm.mean())).summary
    curve = summary.speed.rpm * np.array(summary.speed_curve)
    assert np.median(np.abs(curve / rpm.reshape(64, -1).mean(axis=1) - 1)) < 0.005


def test_a_stored_reading_keeps_its_curve_when_it_is_described_anew():
    first = measured(machine(COURSES["run-up"])).summary
    again = Summary.from_bytes(first.to_bytes()).described(MachineDescription(), rpm=1480)
    assert again.speed_curve == first.speed_curve != ()
    assert (again.speed.source, again.speed.variation) == ("refined", first.speed.variation)
    assert again.speed.rpm == pytest.approx(RPM, rel=0.001)


def test_the_best_path_is_that_of_a_full_search():
    random = np.random.default_rng(0)
    gains, costs = random.standard_normal((5, 6)), np.array([0.9, 0.3, 0, 0.3, 0.9])
    totals = {
        path: gains[range(5), path].sum() - costs[np.diff(path) + 2].sum()
        for path in itertools.product(range(6), repeat=5)
        if np.abs(np.diff(path)).max() <= 2
    }
    path, total = best_path(gains, costs)
    assert (tuple(path), total) == (
        max(totals, key=totals.get),
        pytest.approx(max(totals.values())),
    )


def test_a_machine_at_the_speed_of_the_mains_is_searched_only_once(monkeypatch):
    searches, align = [], following.align
    monkeypatch.setattr(following, "align", lambda *a, **k: searches.append(1) or align(*a, **k))
    signal = simulate("healthy", seconds=3, sample_rate=RATE, rpm=3000).signal
    assert measured(signal, rpm=3000).speed.variation == 0
    assert len(searches) == 1
