import csv
import json
from collections import Counter
from dataclasses import astuple, replace

import numpy as np
import pytest
import soundfile
from scipy.signal import decimate, fftconvolve

from faultshot.machine.orders import FaultOrders
from faultshot.physics.bearing import LABELS, examine_bearing
from faultshot.signals.simulator import simulate
from faultshot.signals.speed import Rotation, find_rotation

RATE, RPM = 25_600, 1730
B6205 = FaultOrders(3.5848, 5.4152, 2.3567, 0.3983)
B6203 = FaultOrders(3.05, 4.95, 1.995, 0.381)
FAULTS = ["outer", "inner", "ball", "cage"]
LOUD_SHAFT = (0.5, 0.3, 0.3, 0.2, 0.2, 0.1, 0.1, 0.1)


def machine(fault="healthy", orders=B6205, **options):
    options = {"seconds": 3, "rpm": RPM} | options
    return simulate(fault, sample_rate=RATE, orders=astuple(orders), **options)


def examine(signal, orders=B6205, *, rate=RATE, rpm=RPM, tach=None):
    rotation = find_rotation(signal, sample_rate=rate, rpm=rpm, tach=tach)
    return examine_bearing(signal, sample_rate=rate, rotation=rotation, orders=orders)


def ring(turns, strengths):
    """A healthy machine that is also struck at these turns."""
    signal = machine().signal
    train = np.zeros(len(signal))
    at = (np.asarray(turns) * 60 / RPM * RATE).astype(int)
    np.add.at(train, at[at < len(train)], np.broadcast_to(strengths, at.shape)[at < len(train)])
    t = np.arange(200) / RATE
    ringing = np.exp(-1200 * t) * np.sin(2 * np.pi * 4100 * t)
    return signal + fftconvolve(train, ringing)[: len(signal)]


@pytest.mark.parametrize("orders", [B6205, B6203], ids=["6205", "6203"])
@pytest.mark.parametrize("fault", ["healthy", *FAULTS])
@pytest.mark.parametrize("speed", ["tachometer", "stated"])
@pytest.mark.parametrize("seed", range(2))
def test_each_fault_is_named_beside_strong_shaft_harmonics(orders, fault, speed, seed):
    run = machine(fault, orders, shaft=LOUD_SHAFT, seed=seed, machine=seed, severity=1.5)
    findings = examine(
        run.signal, orders, rpm=1800, tach=run.tach if speed == "tachometer" else None
    )
    assert (findings.status, findings.verdict, findings.reason) == ("diagnosed", fault, None)
    assert max(findings.probabilities, key=findings.probabilities.get) == fault
    assert all(value < 0.35 for name, value in findings.strengths.items() if name != fault)


@pytest.mark.parametrize("sharpness", [1, 5, 30])
@pytest.mark.parametrize("speed", ["tachometer", "stated"])
def test_modulation_at_the_shaft_rate_is_no_fault_of_a_6203(sharpness, speed):
    run = machine(orders=B6203, shaft=LOUD_SHAFT)
    signal = run.signal * (1 + 5 * np.exp(sharpness * (np.cos(2 * np.pi * run.turns) - 1)))
    tach = run.tach if speed == "tachometer" else None
    assert examine(signal, B6203, tach=tach).verdict == "healthy"


@pytest.mark.parametrize("orders", [B6205, B6203], ids=["6205", "6203"])
def test_a_damaged_gear_is_no_bearing_fault(orders):
    assert examine(machine("gear").signal, orders).verdict == "healthy"


@pytest.mark.parametrize(("fault", "slip"), [("outer", 0.05 / 3.05), ("inner", 0.05 / 3.05)])
def test_a_fault_that_slips_onto_a_shaft_harmonic_is_not_cleared(fault, slip):
    run = machine(fault, B6203, slip=slip, jitter=0)
    findings = examine(run.signal, B6203, tach=run.tach)
    assert findings.status == "uncertain"
    assert "harmonics of the shaft" in findings.reason


@pytest.mark.parametrize("jitter", [0, 0.01, 0.02])
@pytest.mark.parametrize("fault", ["outer", "inner"])
def test_strikes_may_be_perfectly_regular_or_rough(fault, jitter):
    assert examine(machine(fault, jitter=jitter).signal).verdict == fault


def test_the_evidence_gives_the_lines():
    findings = examine(machine("inner", slip=0.01).signal)
    (line,) = findings.evidence
    order = 5.4152 + 0.01 * 3.5848
    assert (line.kind, line.values["fault"], line.values["sidebands"]) == ("line", "inner", 4)
    assert line.values["harmonics"] == [1, 2, 3, 4]
    assert line.values["order"] == pytest.approx(order, rel=1e-3)
    assert line.values["frequency"] == pytest.approx(order * RPM / 60, rel=1e-3)
    assert "BPFI" in line.text
    assert json.loads(json.dumps(line.values)) == line.values
    near = np.abs(findings.spectrum.axis - order) < 0.02
    assert findings.spectrum.values[near].max() > line.values["depth"] / 2


def test_a_fading_fault_passes_through_uncertain():
    answers = [examine(machine("outer", severity=s).signal) for s in (1, 0.4, 0.2, 0.13, 0.01)]
    strengths = [findings.strengths["outer"] for findings in answers]
    assert strengths == sorted(strengths, reverse=True)
    assert [answers[k].verdict for k in (0, 3, 4)] == ["outer", None, "healthy"]
    assert 0.35 < strengths[3] < 0.65
    assert "early" in answers[3].reason


def test_two_faults_are_both_reported():
    findings = examine(machine("outer").signal + machine("inner", severity=2, mesh=0).signal)
    assert findings.status == "uncertain"
    assert "outer race" in findings.reason
    assert "inner race" in findings.reason
    assert {line.values["fault"] for line in findings.evidence} == {"outer", "inner"}


@pytest.mark.parametrize("seed", range(5))
def test_a_ball_that_strikes_in_bursts(seed):
    random = np.random.default_rng(seed)
    starts = np.arange(0, 85, 1 / B6205.ftf)
    starts += random.uniform(0, 0.4, len(starts))
    turns = (starts[:, None] + np.arange(4) / (2 * B6205.bsf)).ravel()
    assert examine(ring(turns, random.uniform(0.5, 2, len(turns)))).verdict == "ball"


@pytest.mark.parametrize("knocks", [2, 20, 200])
def test_random_knocks_name_no_fault(knocks):
    for seed in range(5):
        turns = np.random.default_rng(seed).uniform(0, 86, knocks)
        assert examine(ring(turns, 3)).verdict in (None, "healthy")


def test_tones_that_beat_at_a_fault_order_name_no_fault():
    signal = machine().signal
    t = np.arange(len(signal)) / RATE
    signal += np.sin(2 * np.pi * 3000 * t) + np.sin(2 * np.pi * (3000 + B6205.bpfo * RPM / 60) * t)
    assert examine(signal).verdict in (None, "healthy")


def test_a_faint_line_does_not_borrow_the_depth_of_a_taller_one_at_its_multiple():
    run = machine(mesh=0)
    phase = 2 * np.pi * B6205.bpfo * run.turns
    signal = run.signal * (1 + 0.08 * np.cos(phase) + 0.8 * np.cos(3 * phase))
    assert examine(signal).status == "uncertain"


def test_pulses_at_twice_the_mains_frequency_name_no_fault():
    findings = examine(ring(np.arange(300) * RPM / 6000, 1), replace(B6205, bpfo=3.5))
    assert findings.status == "uncertain"
    assert "mains" in findings.reason


def test_a_fault_of_another_bearing_is_unknown():
    findings = examine(machine("outer", FaultOrders(4.2, 6.8, 2.0, 0.38)).signal)
    assert (findings.status, findings.novelty > 0.5) == ("unknown", True)
    assert "4.18 orders" in findings.reason


@pytest.mark.parametrize("fault", FAULTS)
def test_a_changing_speed_needs_a_tachometer(fault):
    run = machine(fault, rpm=np.array([1400, 2000]), severity=1.5)
    assert examine(run.signal, rpm=None, tach=run.tach).verdict == fault
    assert examine(run.signal, rpm=1700).verdict in (None, fault)


@pytest.mark.parametrize("orders", [B6205, B6203], ids=["6205", "6203"])
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("off", [-0.09, -0.04, 0, 0.04, 0.09])
def test_an_unconfirmed_speed_gives_no_wrong_verdict(orders, fault, off):
    signal = machine(fault, orders, shaft=(), mesh=0).signal
    rotation = Rotation.steady(RPM / (1 + off), 3)
    findings = examine_bearing(signal, sample_rate=RATE, rotation=rotation, orders=orders)
    assert findings.verdict in (
        [fault] if off == 0 and fault in ("outer", "inner") else [fault, None]
    )


def test_what_could_not_be_seen_is_not_cleared():
    signal = machine().signal
    for findings, words in [
        (examine(signal[: RATE // 5]), "too few"),
        (examine(decimate(signal, 16, ftype="fir"), rate=RATE / 16), "sample rate"),
        (examine(signal, FaultOrders(bpfo=3.5848, ftf=0.3983)), "inner race and balls could not"),
        (examine(signal, FaultOrders()), "Supply bpfo, bpfi, bsf and ftf"),
        (examine(machine(shaft=()).signal, tach=np.zeros(len(signal))), "speed is in doubt"),
    ]:
        assert (findings.status, findings.verdict) == ("uncertain", None)
        assert words in findings.reason


def test_one_known_order_still_names_its_fault():
    findings = examine(machine("outer").signal, FaultOrders(bpfo=3.5848))
    assert (findings.verdict, list(findings.strengths)) == ("outer", ["outer"])


@pytest.mark.parametrize("with_tach", [False, True])
def test_hiss_is_no_healthy_bearing(with_tach):
    for seed in range(5):
        hiss = np.random.default_rng(seed).standard_normal(3 * RATE)
        findings = examine(hiss, tach=machine().tach if with_tach else None)
        assert findings.status == "unknown"
        assert "no sign of a turning machine" in findings.reason


def test_the_channel_with_the_fault_is_found_beside_a_dead_one():
    faulty = machine("outer").signal
    findings = examine(np.stack([0 * faulty, machine().signal, 1e-6 * faulty]))
    assert (findings.verdict, findings.channel) == ("outer", 2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(120))
def test_any_input_gets_a_sound_answer(seed):
    random = np.random.default_rng(seed)
    samples = int(10 ** random.uniform(0.4, 4.3))
    rate, rpm = 10 ** random.uniform(2, 5.5), 10 ** random.uniform(0, 5)
    signal = [
        random.standard_normal(samples),
        np.zeros(samples),
        np.sin(np.arange(samples) * random.random()),
        1.0 * (np.arange(samples) % 97 == 0),
    ][seed % 4] * 10 ** random.uniform(-20, 20)
    orders = FaultOrders(
        *(10 ** random.uniform(-1, 2) if random.random() < 0.8 else None for _ in range(4))
    )
    tach = np.sin(np.arange(samples) * random.random()) if seed % 3 == 0 else None
    findings = examine(signal.astype(np.float32), orders, rate=rate, rpm=rpm, tach=tach)
    assert tuple(findings.probabilities) == LABELS
    assert sum(findings.probabilities.values()) == pytest.approx(1)
    assert 0 <= findings.novelty <= 1
    assert (findings.verdict is None) == (findings.reason is not None)
    assert np.isfinite(findings.spectrum.values).all()


def test_real_bearings(data):
    said = Counter()
    for name in ("cwru", "mfpt"):
        with (data / name / "manifest.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["bpfo"]]
        for row in rows:
            signal, rate = soundfile.read(data / name / row["file"], dtype="float32")
            orders = FaultOrders(*(float(row[key]) for key in ("bpfo", "bpfi", "bsf", "ftf")))
            verdict = examine(signal[: 5 * rate], orders, rate=rate, rpm=float(row["rpm"])).verdict
            assert verdict in (row["fault"], "healthy", None), row["file"]
            # That one part shows no lines at its fault's order.
            if row["fault"] in ("inner", "outer") and row["label"] != "OR014@6":
                assert verdict == row["fault"], row["file"]
            said[row["fault"], verdict] += 1
    assert said["ball", "ball"] >= 5
    assert said["healthy", "healthy"] >= 3
