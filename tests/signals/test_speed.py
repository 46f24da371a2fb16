import csv

import numpy as np
import pytest
import soundfile

from faultshot.signals.simulator import simulate
from faultshot.signals.speed import Rotation, find_rotation

RATE = 12_800
TIME = np.arange(4 * RATE) / RATE
RUN_UP = 15 * TIME + 2 * TIME**2


def hiss(seed=0, level=1.0, samples=4 * RATE):
    return level * np.random.default_rng(seed).standard_normal(samples)


def harmonics(hz, numbers=(1, 2, 3, 4)):
    return sum(np.sin(2 * np.pi * k * hz * TIME + k) for k in numbers)


def follow(tach, **options):
    return find_rotation(hiss()[None], sample_rate=RATE, tach=tach.astype(np.float32), **options)


def angle_error(rotation, turns):
    """The most, in turns, by which the found angle strays from the true one."""
    return np.ptp(np.interp(TIME, rotation.times, rotation.turns) - turns)


@pytest.mark.parametrize("duty", [0.01, 0.1, 0.5, 0.95])
@pytest.mark.parametrize(("low", "high"), [(0, 5), (24, 0), (-1e-6, 1e-6), (1000, 1000.5)])
def test_pulses_of_any_level_polarity_and_width(duty, low, high):
    rotation = follow(np.where(duty > (RUN_UP + 0.3) % 1, high, low))
    assert (rotation.source, rotation.problems) == ("tachometer", ())
    assert angle_error(rotation, RUN_UP) < 0.015


@pytest.mark.parametrize("pulses_per_rev", [0.5, 1, 10, 60, 128])
def test_encoders(pulses_per_rev):
    rotation = follow(RUN_UP * pulses_per_rev % 1 < 0.5, pulses_per_rev=pulses_per_rev)
    assert angle_error(rotation, RUN_UP) < 0.03
    assert rotation.rpm == pytest.approx(60 * RUN_UP[-1] / 4, rel=1e-3)


def test_sines_and_the_two_sided_pulses_of_a_magnetic_pickup():
    phase = (RUN_UP % 1 - 0.5) * 50
    for tach in (np.sin(2 * np.pi * RUN_UP), phase * np.exp(-(phase**2))):
        assert angle_error(follow(tach + hiss(level=0.02)), RUN_UP) < 0.02


@pytest.mark.parametrize("level", [0.1, 0.3, 0.6])
def test_noisy_pulses(level):
    assert angle_error(follow((RUN_UP % 1 < 0.1) + hiss(level=level)), RUN_UP) < 0.04


def test_pulses_on_a_wandering_baseline():
    tach = (RUN_UP % 1 < 0.1) + 2 * np.sin(2 * np.pi * 0.3 * TIME)
    assert angle_error(follow(tach), RUN_UP) < 0.02


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("pulses_per_rev", [1, 10])
def test_missed_and_doubled_pulses_lose_no_turn(seed, pulses_per_rev):
    random = np.random.default_rng(seed)
    count = RUN_UP * pulses_per_rev
    number = count.astype(int)
    missed, doubled = random.random((2, number[-1] + 1)) < 0.06
    place = random.uniform(0.1, 0.9, number[-1] + 1)
    tach = (count % 1 < 0.04) & ~missed[number]
    tach |= doubled[number] & (np.abs(count % 1 - place[number]) < 0.02)
    assert angle_error(follow(tach, pulses_per_rev=pulses_per_rev), RUN_UP) < 0.1


def test_a_bounce_after_every_pulse_and_a_huge_spike():
    tach = ((RUN_UP % 1 < 0.03) | (np.abs(RUN_UP % 1 - 0.08) < 0.01)).astype(float)
    tach[7000] = 500
    tach[9000:9003] = np.nan
    assert angle_error(follow(tach), RUN_UP) < 0.02


def test_unevenly_spaced_marks_cancel():
    marks = RUN_UP * 8 + 0.05 * np.sin(2 * np.pi * RUN_UP * 3)
    assert angle_error(follow(marks % 1 < 0.5, pulses_per_rev=8), RUN_UP) < 0.005


def test_a_long_dropout_is_bridged_and_stated():
    tach = (RUN_UP % 1 < 0.1) & (np.abs(TIME - 2) > 0.4)
    rotation = follow(tach)
    assert angle_error(rotation, RUN_UP) < 0.03
    assert "missing or irregular" in rotation.problems[0]


def test_three_pulses_are_enough():
    turns = 20 * TIME[:2000] + 0.4
    rotation = find_rotation(hiss(samples=2000), sample_rate=RATE, tach=1.0 * (turns % 1 < 0.1))
    assert rotation.rpm == pytest.approx(1200, rel=0.005)


@pytest.mark.parametrize(
    "tach",
    [
        np.zeros(len(TIME)),
        np.full(len(TIME), np.nan),
        hiss(1),
        np.cumsum(hiss(2)),
        hiss(3) > 3,
        hiss(4) > 0,
        np.sin(2 * np.pi * 50 * TIME) + hiss(level=0.05),
        TIME > 2,
        (RUN_UP % 1 < 0.1) & (TIME < 1),
    ],
    ids=["flat", "nan", "hiss", "drift", "spikes", "bits", "hum", "step", "stops"],
)
def test_useless_tachometers_fall_back(tach):
    assert follow(tach) is None
    rotation = follow(tach, rpm=1000)
    assert (rotation.source, rotation.rpm) == ("nominal", pytest.approx(1000))
    assert "no regular pulses" in rotation.problems[0]


@pytest.mark.parametrize("true_pulses", [0.5, 2, 10, 60])
@pytest.mark.parametrize("shaft_lines", [0, 1])
def test_a_wrong_count_of_pulses_gives_no_wrong_speed(true_pulses, shaft_lines):
    tach = 1.0 * (TIME * 24.3 * true_pulses % 1 < 0.5)
    signal = shaft_lines * harmonics(24.3, range(1, 9)) + hiss()
    rotation = find_rotation(signal, sample_rate=RATE, rpm=1470, tach=tach)
    assert rotation.rpm == pytest.approx(60 * 24.3, rel=0.01)
    assert "pulses_per_rev" in rotation.problems[0]


@pytest.mark.parametrize("stated", [700, 2900, 4000])
def test_the_vibration_sides_with_a_right_tachometer(stated):
    tach = 1.0 * (TIME * 24.3 % 1 < 0.5)
    signal = harmonics(24.3, range(1, 9)) + hiss()
    rotation = find_rotation(signal, sample_rate=RATE, rpm=stated, tach=tach)
    assert (rotation.source, rotation.rpm) == ("tachometer", pytest.approx(1458, rel=1e-3))
    assert "Check `rpm`" in rotation.problems[0]


@pytest.mark.parametrize("off", [-0.09, -0.03, 0, 0.01, 0.09])
@pytest.mark.parametrize("fault", ["healthy", "outer", "inner", "ball", "gear"])
def test_a_stated_speed_is_refined(fault, off):
    signal = simulate(fault, seconds=1, sample_rate=RATE, rpm=1730).signal
    rotation = find_rotation(signal, sample_rate=RATE, rpm=1730 / (1 + off))
    assert (rotation.source, rotation.rpm) == ("refined", pytest.approx(1730, rel=0.003))


@pytest.mark.parametrize(
    "signal",
    [
        hiss(5),
        np.zeros(len(TIME)),
        10 * harmonics(50, range(1, 9)) + hiss(),
        harmonics(24 * 3.245) + hiss(),
        simulate("outer", sample_rate=RATE, rpm=1440, shaft=(), mesh=0).signal,
        simulate("cage", sample_rate=RATE, rpm=1270, shaft=(), mesh=0).signal,
        (harmonics(25.5) + hiss(level=5))[:1900],
    ],
    ids=["hiss", "flat", "hum", "fault lines", "outer", "cage", "short"],
)
def test_without_shaft_harmonics_the_stated_speed_stays(signal):
    rotation = find_rotation(signal, sample_rate=RATE, rpm=1440)
    assert (rotation.source, rotation.rpm) == ("nominal", pytest.approx(1440))


def test_loud_hum_does_not_pull_a_two_pole_motor():
    signal = harmonics(48.9, range(1, 8)) + 30 * harmonics(50, range(1, 7)) + hiss()
    assert find_rotation(signal, sample_rate=RATE, rpm=3000).rpm == pytest.approx(2934, rel=1e-3)


def test_nothing_tells_the_speed():
    assert find_rotation(hiss(), sample_rate=RATE) is None


def test_part_of_a_rotation():
    part = Rotation(TIME, RUN_UP, "tachometer").between(1, 3)
    assert (part.seconds, part.total_turns) == pytest.approx((2, 63 - 17))
    assert part.rpm_range == pytest.approx((60 * 19, 60 * 27), rel=0.01)


def test_a_real_encoder_agrees_with_the_vibration(data):
    signal, rate = soundfile.read(data / "phm2009/helical1_30hz_high_1.flac", dtype="float32")
    measured = find_rotation(signal.T[:2], sample_rate=rate, tach=signal[:, 2], pulses_per_rev=10)
    refined = find_rotation(signal.T[:2], sample_rate=rate, rpm=1900)
    assert measured.rpm == pytest.approx(1800, rel=0.01)
    assert refined.rpm == pytest.approx(measured.rpm, rel=0.003)


def test_real_speeds_are_found_from_a_wrong_start(data):
    with (data / "cwru/manifest.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["condition"] == "2hp" and row["bpfo"]]
    for row in rows:
        signal, rate = soundfile.read(data / "cwru" / row["file"], frames=48_000, dtype="float32")
        found = find_rotation(signal, sample_rate=rate, rpm=0.94 * float(row["rpm"]))
        assert found.rpm == pytest.approx(float(row["rpm"]), rel=0.005), row["file"]
