"""The score on signals that are made here, and not by the simulator."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, fftconvolve, resample_poly, sosfilt
from scipy.special import expit

from faultshot import FaultOrders, Recording, diagnose
from faultshot.analysis.measurement import measure
from faultshot.analysis.speed import Speed
from faultshot.analysis.summary import Summary
from faultshot.indications import Doubt
from faultshot.physics.bearing import detect
from faultshot.physics.bearing.lines import find_strikes
from faultshot.physics.bearing.score import SIGNS
from faultshot.physics.bearing.thresholds import THRESHOLDS
from faultshot.plant.judging.strikes import risen_strikes

RATE, RPM = 25_600, 1470
TIME = np.arange(4 * RATE) / RATE
TURNS = TIME * RPM / 60
B6205 = FaultOrders(3.585, 5.415, 2.357, 0.398)


def noise(seed):
    return np.random.default_rng(seed).standard_normal(len(TIME))


def healthy(seed=0):
    hiss = sosfilt(butter(2, (2800, 3800), "band", fs=RATE, output="sos"), noise(seed))
    shaft = sum(0.01 / k * np.sin(2 * np.pi * k * TURNS + k) for k in (1, 2, 3))
    return 0.05 * hiss / hiss.std() + 0.01 * noise(seed + 100) + shaft


def struck(turns, peaks):
    train, ring = np.zeros(len(TIME)), TIME[:200]
    train[(np.asarray(turns) * 60 / RPM * RATE).astype(int)] = peaks
    return fftconvolve(train, np.exp(-900 * ring) * np.sin(2 * np.pi * 3300 * ring))[: len(TIME)]


def strikes(order, peak, *, loaded=False, jitter=0.005):
    turns = np.random.default_rng(7).normal(1, jitter, int(95 * order)).cumsum() / order
    return struck(turns, peak * (0.55 + 0.45 * np.cos(2 * np.pi * turns) if loaded else 1))


def under_noise(signal, snr_db, seed=1):
    return signal + noise(seed + 200) * signal.std() * 10 ** (-snr_db / 20)


def answer(signal, rate=RATE, **known):
    known = known if "bearing" in known else {"orders": B6205} | known
    return diagnose(Recording(signal, rate, rpm=RPM, **known))[0]


def said(result):
    return {finding.fault + "?" * (not finding.confirmed) for finding in result.findings}


def summary_of(signal):
    return measure(Recording(signal, RATE, rpm=RPM, orders=B6205)).summary


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("fault", "order"), [("outer", 3.585), ("inner", 5.415)])
def test_a_race_is_named_under_strong_noise(fault, order, seed):
    signal = healthy(seed) + strikes(order, 1, loaded=fault == "inner")
    assert said(answer(under_noise(signal, -12, seed))) == {fault}


@pytest.mark.parametrize("seed", range(6))
def test_noise_neither_clears_nor_blames_a_healthy_bearing(seed):
    assert answer(healthy(seed)).severity == "ok"
    result = answer(under_noise(healthy(seed), -10, seed))
    assert (result.severity, result.findings) == (None, ())
    assert "quieter moment" in result.not_checked[0]


def test_no_amount_of_noise_makes_a_fault_ok():
    signal = healthy() + strikes(3.585, 1)
    results = [answer(under_noise(signal, snr_db)) for snr_db in range(10, -31, -5)]
    assert all(result.severity != "ok" for result in results)
    assert results[0].probabilities["outer"] > 0.95
    assert results[-1].probabilities["outer"] < 0.2


def test_the_evidence_adds_up_to_the_probability():
    result = answer(healthy() + strikes(3.585, 0.15))
    (score,) = (item for item in result.evidence if item.kind == "score")
    probability = expit(sum(score.values["terms"].values()))
    assert score.values["probability"] == pytest.approx(probability, abs=0.01)
    assert result.probabilities["outer"] == pytest.approx(probability, abs=0.02)
    assert "they lie at the order of a part" in score.text


def test_each_weight_has_its_sign():
    assert THRESHOLDS.weights.keys() == {"base", *SIGNS}
    assert all(sign * THRESHOLDS.weights[term] >= 0 for term, sign in SIGNS.items())


def test_lines_that_are_plain_but_no_finding_are_not_ok():
    summary = summary_of(healthy() + strikes(3.585, 0.15))
    detection = detect(summary, replace(THRESHOLDS, suspected=1, confirmed=1))
    assert (detection.indications, detection.blind[0].kind) == ((), "plain lines")


def test_a_summary_of_version_1_is_judged_by_what_it_has():
    summary = summary_of(healthy() + strikes(3.585, 1))
    old = Summary.from_bytes(replace(summary, knocks=None, matched_lines=None).to_bytes())
    assert old.matched_lines is None
    assert [(one.fault, one.confirmed) for one in detect(old).indications] == [("outer", True)]


def test_lines_that_have_risen_count_for_more():
    summary = summary_of(healthy() + strikes(3.585, 0.06))
    (alone,) = find_strikes(summary).strikes
    (risen,) = find_strikes(summary, risen_hz=np.array([alone.family.hz])).strikes
    assert alone.doubt
    assert (risen.fault, risen.doubt) == ("outer", None)
    assert not find_strikes(summary, risen_hz=np.array([1.37 * alone.family.hz])).strikes


@pytest.mark.parametrize("seed", range(4))
def test_knocks_are_impacts_and_one_knock_is_nothing(seed):
    turns = np.random.default_rng(seed).uniform(0, 95, 25)
    assert said(answer(healthy(seed) + struck(turns, 5))) == {"impacts?"}
    assert answer(healthy(seed) + struck(turns[:1], 5)).severity == "ok"


def test_a_race_is_named_between_knocks():
    knocks = struck(np.random.default_rng(0).uniform(0, 95, 30), 12)
    assert said(answer(healthy() + strikes(5.415, 1, loaded=True) + knocks)) == {"inner"}


@pytest.mark.parametrize(("order", "words"), [(3, "3.00 times a turn"), (0.163, "0.16 times")])
def test_strikes_that_point_at_no_bearing_are_evidence_and_no_finding(order, words):
    result = answer(healthy() + strikes(order, 3, jitter=0), orders=None)
    assert (result.findings, result.severity) == ((), None)
    assert words in result.not_checked[0]


def test_a_motors_tones_on_a_slower_fan_are_no_worn_bearing():
    tones = sum(0.1 * k * np.sin(2 * np.pi * 2.63 * k * TURNS) for k in (1, 2, 3))
    assert "bearing?" in said(answer(healthy() + tones, unit="g", bearing="6312"))
    assert not said(answer(healthy() + tones, unit="g", bearing="6312 + 6310 @ 2.63x")) & {
        "bearing?",
        "outer",
        "inner",
    }


def test_strikes_with_no_sidebands_are_never_an_estimated_inner_race():
    assert said(answer(healthy() + strikes(9.26, 2), bearing="1213")) in ({"outer"}, {"bearing"})


def test_a_louder_shaft_nearby_does_not_take_the_name_away():
    neighbour = sum(0.3 / k * np.sin(2 * np.pi * 1.06 * k * TURNS) for k in range(1, 7))
    result = answer(healthy() + strikes(3.585, 1) + neighbour)
    assert result.rpm == pytest.approx(1.06 * RPM, rel=0.002)
    assert said(result) == {"outer"}


def test_a_slow_sensor_shows_deep_strikes_and_clears_nothing():
    train = np.zeros(len(TIME))
    train[(np.arange(1, 340) / 3.585 * 60 / RPM * RATE).astype(int)] = 1
    low = fftconvolve(train, np.exp(-400 * TIME[:400]) * np.sin(2 * np.pi * 950 * TIME[:400]))
    assert "outer" in said(answer(resample_poly(healthy() + low[: len(TIME)], 1, 8), RATE / 8))
    assert answer(resample_poly(healthy(), 1, 8), RATE / 8).severity is None


def test_a_fit_counts_for_little_at_a_speed_that_may_be_a_neighbours():
    signal = healthy() + strikes(B6205.bpfo, 0.15)
    summary = measure(Recording(signal, RATE, rpm=RPM, orders=B6205)).summary
    misled = replace(summary, speed=Speed(RPM / 1.7, "nominal", rival=RPM))
    stated, guessed = (find_strikes(one).strikes[0] for one in (summary, misled))
    assert guessed.terms["fit"] < 0.2 < 1 < stated.terms["fit"]


def gearbox(shaft_hz, seed):
    """A healthy neighbour: a wide hump that swells twice in each turn, and its shaft's tone."""
    hump = sosfilt(butter(2, (1000, 11_000), "band", fs=RATE, output="sos"), noise(seed + 300))
    rough = sosfilt(butter(6, (7000, 10_000), "band", fs=RATE, output="sos"), noise(seed + 400))
    swell = 1 + 0.8 * np.cos(4 * np.pi * shaft_hz * TIME)
    signal = 0.3 * hump + 2 * rough * swell + 0.1 * np.sin(2 * np.pi * shaft_hz * TIME)
    return signal / signal.std()


@pytest.mark.parametrize("shaft_hz", [RPM / 60 * 1.001, 37, 41])
def test_a_louder_neighbour_hides_no_race_and_makes_none(shaft_hz):
    damaged = healthy() + strikes(B6205.bpfo, 0.5)
    neighbour = 3 * damaged.std() * gearbox(shaft_hz, 0)
    assert "outer" in said(answer(damaged + neighbour))
    assert not said(answer(healthy() + neighbour)) & {"outer", "inner", "ball", "bearing"}


def test_the_sidebands_of_an_inner_race_near_a_whole_order_make_it_no_overtone():
    orders = FaultOrders(3.03, 4.97, 1.95, 0.379)
    turns = np.arange(1, int(95 * orders.bpfi)) / orders.bpfi
    signal = healthy() + struck(turns, 1.5 * np.exp(3 * (np.cos(2 * np.pi * turns) - 1)))
    summary = measure(Recording(signal, RATE, rpm=RPM, orders=orders)).summary
    candidates = find_strikes(summary).candidates
    index = np.abs(candidates.orders - orders.bpfi).argmin()
    assert candidates.families.between[index].max() > 0.7
    assert not candidates.is_overtone[index]
    assert "inner" in said(answer(signal, orders=orders))


@pytest.mark.parametrize("error", [-0.02, 0.015])
def test_strikes_once_a_turn_are_no_bearings_where_the_found_speed_is_a_little_off(error):
    summary = summary_of(healthy() + strikes(1, 3, jitter=0.001))
    summary = replace(summary, speed=Speed(RPM * (1 + error), "refined"))
    search = find_strikes(summary, risen_hz=summary.envelope_lines.hz)
    assert not [one for one in search.strikes if not one.doubt]


def test_deep_lines_in_doubt_are_not_called_shallow():
    summary = summary_of(healthy() + strikes(3.585, 3))
    rises = np.full(len(summary.envelope_lines.hz), 20.0)
    (outer,) = risen_strikes(summary, rises, earlier=())
    assert (outer.fault, outer.doubts) == ("outer", (Doubt.SIDE_EFFECT,))
