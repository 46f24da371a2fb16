from dataclasses import replace

import numpy as np
import pytest

from faultshot.analysis.measurement import speed_problems
from faultshot.machine.orders import FaultOrders
from faultshot.recordings import Recording, resolve, screen
from faultshot.signals.speed import Rotation

RATE = 20_000
T = np.arange(RATE) / RATE
NOISE = np.random.default_rng(3).normal(size=RATE)
SCALES = [(1, 0), (1e-4, 0), (300, 0), (0.02, 7), (1e-30, 0), (1e35, 0), (1, 1e9)]


def problems(signal):
    return [
        (problem.text, problem.fatal)
        for problem in screen(Recording(signal, RATE)).problems
        if "extreme" not in problem.text
    ]


@pytest.mark.parametrize(("gain", "offset"), SCALES)
def test_clipping_is_found_at_any_gain_and_offset(gain, offset):
    assert problems(NOISE * gain + offset) == []
    count = np.count_nonzero(np.abs(NOISE) > 3)
    assert problems(NOISE.clip(-3, 3) * gain + offset) == [
        (f"The signal is clipped in {count} samples.", False)
    ]
    for clipped in (NOISE.clip(-1, 1), NOISE.clip(max=0.5), np.sin(160 * T).clip(-0.8, 0.8)):
        ((text, fatal),) = problems(clipped * gain + offset)
        assert fatal and "heavily clipped" in text


def test_saturation_before_the_converter_is_clipping(rng):
    assert "heavily clipped" in problems(NOISE.clip(-1, 1) + rng.normal(0, 0.008, RATE))[0][0]


def test_quantised_and_pure_signals_are_not_flawed():
    ringing = np.exp(-(T * 20 % 1) * 60) * np.sin(9000 * T)
    for signal in (
        np.round(2 * NOISE),
        np.round(40 * np.sin(150 * T)),
        np.round(7.49 * np.sin(150 * T)),
        np.round(3000 * np.sin(150 * T)),
        np.round(300 * ringing + 0.15 * NOISE),
        np.sin(2 * np.pi * 1000 * T),
        np.sin(2 * np.pi * 2000 * T) + 0.01 * NOISE,
        np.sin(150 * T) + 0.01 * NOISE,
        np.repeat(NOISE, 4),
    ):
        assert problems(signal) == []
    assert problems(np.round(0.3 * NOISE)) == [
        (
            "The signal takes only 3 values. "
            "If the machine was running, raise the recorder's gain.",
            False,
        )
    ]


@pytest.mark.parametrize("offset", [0, 50])
@pytest.mark.parametrize("filler", [np.nan, np.inf, 0.0, "held"])
def test_a_few_gaps_are_mended_and_many_are_fatal(filler, offset):
    def holed(starts, length):
        signal = (NOISE + offset).astype(np.float32)
        for start in starts:
            signal[start : start + length] = signal[start] if filler == "held" else filler
        return signal

    signal = holed([0, 5000], 100)
    before = signal.copy()
    screening = screen(Recording(signal, RATE))
    assert [(p.text[:21], p.fatal) for p in screening.problems] == [
        ("The signal has 2 gaps", False)
    ]
    mended = screening.recording.signal[0]
    np.testing.assert_array_equal(signal, before)
    np.testing.assert_array_equal(mended[100:5000], signal[100:5000])
    np.testing.assert_allclose(mended[5000:5100], offset, atol=0.05)
    for bad in (holed([5000], 6000), holed(range(0, RATE, 1000), 30)):
        assert "missing too much" in screen(Recording(bad, RATE)).reason


def test_single_missing_samples_are_bridged():
    signal = np.sin(150 * T)
    screening = screen(Recording(np.where(np.arange(RATE) % 500 == 9, np.nan, signal), RATE))
    assert screening.reason is None
    np.testing.assert_allclose(screening.recording.signal[0], signal, atol=1e-4)


def test_dead_signals_are_fatal():
    for signal in (
        0 * T,
        0 * T + 3.3,
        T * np.nan,
        T,
        NOISE > 0,
        NOISE[:20],
        [0 * T, 0 * T],
        np.arange(RATE) == 99,
    ):
        assert screen(Recording(signal, RATE)).reason


def test_speed_problems():
    recording = Recording(NOISE, RATE, orders=FaultOrders(bpfo=3.58, bpfi=5.42))
    assert (
        speed_problems(recording, None) == speed_problems(recording, Rotation.steady(1500, 1)) == ()
    )
    (few,) = speed_problems(recording, Rotation.steady(120, 1))
    assert "2.0 times" in few.text and not few.fatal
    for rate, fatal in [(600, False), (200, True)]:
        (low,) = speed_problems(replace(recording, sample_rate=rate), Rotation.steady(1500, 1))
        assert "too low" in low.text and low.fatal == fatal


@pytest.mark.parametrize("folder", ["cwru", "hit", "mfpt", "phm2009", "uestc"])
def test_no_real_recording_or_clip_is_fatal(folder, data):
    for entry in resolve(data / folder):
        whole = entry.load()
        for recording in (whole, *resolve(whole)[0].blocks(1)):
            assert screen(recording).reason is None, entry.file
