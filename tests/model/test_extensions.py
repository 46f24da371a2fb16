"""Order tracking, alignment and transfer, for networks. All recordings are simulated."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

import faultshot

FAULTS = ("healthy", "inner", "outer")


def test_order_tracking_follows_tones_to_another_speed():
    def tones(order, rpm, seed):
        angles = 2 * np.pi * rpm / 60 * np.arange(25_600) / 12_800
        noise = 0.1 * np.random.default_rng(seed).normal(size=len(angles))
        return faultshot.Recording(np.sin(order * angles) + noise, 12_800, rpm=rpm, label=order)

    known, test = [tones(40, 1800, 0), tones(60, 1800, 1)], tones(60, 1200, 2)
    plain, tracked = (
        faultshot.train(known, method="filterbank", settings={"order_tracking": on})
        for on in (False, True)
    )
    assert plain.diagnose(test)[0].probabilities["40"] > 0.5
    assert tracked.diagnose(test)[0].probabilities["60"] > 0.5
    assert "needs the shaft's speed" in tracked.diagnose(replace(test, rpm=None))[0].reason
    points = tracked.embed(
        [r.signal[0, : tracked.window] for r in (*known, test)], rpm=[1800, 1800, 1200]
    )
    assert np.square(points[:2] - points[2]).sum(axis=1).argmin() == 1


def test_unlabelled_recordings_align_a_new_condition(record, tmp_path):
    def tilted(fault, seed):
        recording = record(fault, seed=seed, known={"label": None, "condition": "remounted"})
        return replace(recording, signal=lfilter([1], [1, -0.8], recording.signal))

    known = [record(fault, known={"condition": "first"}) for fault in FAULTS]
    model = faultshot.train(known, method="adpcw", episodes=50)
    tests, unlabelled = ([tilted(fault, seed) for fault in FAULTS] for seed in (1, 2))
    before = model.diagnose(tests)
    with pytest.raises(faultshot.InputError, match="has no label"):
        model.enroll(unlabelled)
    model.enroll(unlabelled, settings={"align": True})
    model.save(tmp_path / "model")
    after = faultshot.load(tmp_path / "model").diagnose(tests)
    assert model.labels == FAULTS
    for fault, old, new in zip(FAULTS, before, after, strict=True):
        assert new.novelty < old.novelty
        assert max(new.probabilities, key=new.probabilities.get) == fault
    assert all(f.kind != "alignment" for f in model.diagnose(known[0])[0].evidence)


def test_an_encoder_from_another_machine_serves_new_examples(record):
    source = faultshot.train([record(f, machine=2) for f in FAULTS], method="filterbank")
    model = faultshot.train([record(f) for f in ("healthy", "gear")], encoder=source)
    windows = record("inner").signal[:, : model.window]
    np.testing.assert_array_equal(model.embed(windows), source.embed(windows))
    answers = model.diagnose([record(f, seed=1) for f in ("healthy", "gear")])
    assert [a.probabilities["gear"] > 0.9 for a in answers] == [False, True]
