import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.signal

from faultshot.analysis.inspection import inspect
from faultshot.errors import InputError
from faultshot.recordings import Recording, match_channels, read, resolve, screen

RATE = 10_000
T = np.arange(RATE) / RATE
A, B, C = np.random.default_rng(2).normal(size=(3, RATE))
PULSES = (T * 25 % 1 < 0.1) * 1.0


@pytest.fixture
def table(tmp_path):
    def table(columns):
        pd.DataFrame(columns).to_parquet(tmp_path / "a.parquet")
        return tmp_path / "a.parquet"

    return table


@pytest.mark.parametrize(
    "other",
    [
        PULSES,
        5 - 5 * PULSES + 0.05 * C,
        (np.arange(RATE) % 400 == 0) * 1.0,
        (T * (20 + 10 * T) * 60 % 1 < 0.5) * 1.0,
        T,
        T * 25 % 1,
        np.full(RATE, 1500.0),
        1500 + 100 * np.sin(3 * T) + 0.1 * C,
        np.repeat(1500 + C[:25], 400),
    ],
)
def test_unnamed_channels_are_told_by_their_shape(other, write):
    for gain in (1e-3, 40):
        path = write("wav_double", gain * np.array([A, other, B]), RATE)
        assert read(path).channels == ("1", "3")


@pytest.mark.parametrize(
    "other",
    [
        np.sin(2 * np.pi * 50 * T),
        1500 + C,
        np.diff(PULSES, prepend=0) + 0.005 * C,
        scipy.signal.lfilter([1, -1], [1, -0.97], PULSES) + 0.002 * C,
        (T > 0.8) + 0.02 * C,
    ],
)
def test_a_doubtful_channel_is_not_used_unasked(other, write):
    path = write("wav_float", [A, other], RATE)
    with pytest.raises(InputError, match=r"1 \(vibration\), 2 \(unclear\).*`channel`"):
        read(path)
    assert read(path, channel=2).channels == ("2",)


def test_impacts_tones_and_spikes_are_still_vibration(write):
    impacts = scipy.signal.lfilter([1], [1, -0.9, 0.95], np.arange(RATE) % 111 == 0) + 0.01 * C
    spiked = A + 500 * (np.arange(RATE) == 99)
    shaft = np.sin(2 * np.pi * 25 * T) + 0.2 * C
    assert len(read(write("wav_float", [B, impacts, spiked, shaft, B + 3], RATE)).channels) == 5


def test_names_and_units_tell_roles(table):
    names = ["Time", "AccX", "Tacho", "Speed [rpm]", "Temp", "motor [A]", "high speed shaft [g]"]
    path = table(dict(zip(names, [T, A, PULSES, 1480 + C, 40 + C, C, B], strict=True)))
    recording = read(path)
    assert (recording.channels, recording.tach) == (("AccX", "high speed shaft"), None)
    assert recording.rpm == pytest.approx(1480, abs=1)
    roles = [channel.role for channel in inspect(resolve(path)[0]).channels]
    assert roles == ["vibration", "tachometer", "speed", "other", "other", "vibration"]
    assert read(path, rpm=900).rpm == 900
    assert read(path, channel=["HIGH SPEED SHAFT [g]", 1]).channels == recording.channels[::-1]
    for columns in ({"tach_channel": "tacho"}, {"pulses_per_rev": 1}):
        np.testing.assert_array_equal(read(path, **columns).tach, PULSES)
    with pytest.raises(InputError, match="a speed in channel Speed"):
        read(path, tach_channel="Speed")
    with pytest.raises(InputError, match=r"no channel 7.*1 AccX"):
        read(path, channel=7)


def test_what_cannot_be_told_is_asked(table, tmp_path, rng):
    with pytest.raises(InputError, match=r"2 foo \(unclear\)"):
        read(table({"t": T, "acc": A, "foo": B}))
    with pytest.raises(InputError, match="no channel that looks like vibration"):
        read(table({"t": T, "rpm": 1500 + A}))
    assert read(table({"t": T, "acc": A, "rpm": 900 + 600 * T})).rpm is None
    for variables, cause in [
        ({"healthy": A, "outer": B}, "separate recordings"),
        ({"normal": A, "outer_fault": B}, "may or may not"),
        ({"acc1": A, "acc2": B[:999]}, "separate recordings"),
        ({"a": {"acc": A, "fs": 2000}, "b": {"vib": B, "fs": 4000}}, "different sample rates"),
        ({"windows": rng.normal(size=(40, 512))}, "too many"),
    ]:
        scipy.io.savemat(tmp_path / "a.mat", variables | {"fs": RATE})
        with pytest.raises(InputError, match=cause):
            read(tmp_path / "a.mat")


def test_a_ramp_beside_the_signal_gives_no_sample_rate(tmp_path):
    np.save(tmp_path / "a.npy", [A, 20 + T])
    with pytest.raises(InputError, match="does not state its sample rate"):
        read(tmp_path / "a.npy")
    assert read(tmp_path / "a.npy", sample_rate=2000).channels == ("1",)


def test_blocks_are_equal_and_share_their_channels(write):
    (entry,) = resolve(
        write("wav_float", [A, B * (T > 0.3), PULSES], 1000), tach_channel=3, start=1
    )
    blocks = list(entry.blocks(2))
    assert [block.start for block in blocks] == pytest.approx([1, 2.8, 4.6, 6.4, 8.2])
    assert {(block.channels, block.seconds, len(block.tach)) for block in blocks} == {
        (("1", "2"), 1.8, 1800)
    }
    assert [len(list(entry.blocks(seconds))) for seconds in (5.9, 6.1, 100)] == [2, 1, 1]
    with pytest.raises(InputError, match="runs from 1 to 10 s"):
        entry.excerpt(11, 12)


def named(*channels):
    return Recording([A, B, C][: len(channels)], RATE, channels=channels)


def test_matching_a_models_channels():
    assert match_channels(named("z20_4"), ("1",)).channels == ("z20_4",)
    turned = match_channels(named("X", "y", "z"), ("Z", "x"))
    np.testing.assert_allclose(turned.signal, [C, A], rtol=1e-6)
    assert (
        match_channels(named("X106_FE", "X106_DE"), ("X105_DE", "X105_FE")).channels[0] == "X106_DE"
    )
    assert match_channels(named("1", "2"), ("x", "y")).channels == ("1", "2")
    assert match_channels(replace(named("a", "b"), chosen=True), ("x", "y")).channels == ("a", "b")
    for have, wanted in [("ab", "xy"), ("ab", "a"), ("a", "ab"), ("ab", "abc")]:
        with pytest.raises(InputError, match="`channel`"):
            match_channels(named(*have), tuple(wanted))


def test_a_live_sensor_never_stands_in_for_a_dead_one(write):
    path = write("wav_float", [0 * A, B], RATE)
    for recording in (read(path), screen(Recording([0 * A, B], RATE)).recording):
        assert (recording.channels, recording.dead) == (("2",), ("1",))
        for wanted in (("1",), ("1", "2")):
            with pytest.raises(InputError, match="flat in channel 1"):
                match_channels(recording, wanted)
    assert [problem.fatal for problem in screen(read(path)).problems] == [False]
    assert screen(read(path, channel="1,2")).reason
    assert screen(match_channels(Recording([0 * A, B], RATE), ("1", "2"))).reason


def test_inspection(write):
    signal = np.array([1e6 + A, PULSES])
    found = inspect(resolve(write("wav_double", signal, RATE), tach_channel=2)[0])
    assert (found.speed_source, found.problems, found.seconds) == ("tachometer", (), 1)
    assert found.rpm == pytest.approx(1500, rel=1e-3)
    answer = json.loads(json.dumps(found.to_json(), allow_nan=False))
    assert [channel["rms"] for channel in answer["channels"]] == pytest.approx(signal.std(axis=1))
    assert [channel["used"] for channel in answer["channels"]] == [True, False]
    assert inspect(resolve("missing.wav")[0]).to_json()["unusable"] is True
    assert inspect(resolve(write("wav_float", A * np.nan))[0]).channels[0].rms is None


def test_inspection_places_the_flaws_of_a_long_file(write, monkeypatch):
    monkeypatch.setattr("faultshot.analysis.inspection._BLOCK_VALUES", 999)
    signal = np.concatenate([A, B + 5, 0 * C])
    found = inspect(resolve(write("wav_float", signal, 1000))[0])
    assert not found.unusable
    assert [problem.text[:29] for problem in found.problems] == ["From 20 s: The signal is flat"]
    assert found.channels[0].rms == pytest.approx(signal.std())
