from dataclasses import replace

import numpy as np
import pytest

import faultshot
from faultshot import InputError, UsageError

FAULTS = ("healthy", "inner", "outer")


@pytest.fixture
def model(record):
    return faultshot.train([record(fault) for fault in FAULTS])


def verdicts(model, recordings):
    return [diagnosis.verdict for diagnosis in model.diagnose(recordings)]


@pytest.mark.parametrize("known", [{}, {"rpm": None}])
def test_a_new_label_leaves_the_others_as_they_were(model, record, known):
    model.enroll(record("gear", seconds=1, known=known))
    states = [*FAULTS, "gear"]
    assert verdicts(model, [record(fault, rpm=1650, seed=1) for fault in states]) == states


def test_enrolling_equals_training_on_everything(model, record):
    more = [record(fault, rpm=1400) for fault in FAULTS]
    model.enroll(more)
    whole = faultshot.train([*more, *(record(fault) for fault in FAULTS)])
    test = record("inner", rpm=1600, seed=1)
    assert model.diagnose(test) == whole.diagnose(test)


def test_a_recording_counts_once_under_any_name_and_keeps_what_was_known(model, record):
    assert (
        model.enroll(record("outer", known={"file": "copy", "label": " OUTER", "rpm": None})) == []
    )
    assert model.labels == FAULTS
    assert [round(example.rpm, -1) for example in model.examples] == [1800] * 3


def test_a_second_label_for_the_same_samples_is_refused(model, record):
    relabelled = record("outer", known={"label": "inner"})
    with pytest.warns(faultshot.FaultshotWarning, match="`remove="), pytest.raises(InputError):
        model.enroll(relabelled)
    with pytest.raises(InputError, match="same samples"):
        faultshot.train([record("outer"), relabelled])


def test_a_wrong_enrolment_is_taken_back_without_a_trace(model, record, tmp_path):
    model.save(tmp_path / "before")
    (wrong,) = model.enroll(record("outer", seed=3, known={"label": "healthy"}))
    model.remove(wrong.id)
    model.save(tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()
    model.remove("Healthy")
    with pytest.raises(UsageError, match="no two labels"):
        model.remove("inner")


def test_training_names_bad_recordings_and_learns_from_the_rest(record):
    flat = replace(record("healthy"), signal=np.zeros(40_000), file="flat.wav")
    short = record("gear", seconds=0.09, rate=12_800, known={"file": "short.wav"})
    reasons = []
    model = faultshot.train([flat, short, *map(record, FAULTS)], on_skip=reasons.append)
    assert (model.labels, len(model.examples), model.sample_rate) == (FAULTS, 3, 12_800)
    assert "flat.wav" in reasons[0] and "short.wav" in reasons[1] and "`window`" in reasons[1]
    assert "lacks that label" in reasons[2]


def test_a_published_linear_layer_refuses_a_new_label(record):
    settings = {"head": "published"}
    model = faultshot.train(
        list(map(record, FAULTS)), method="adpcw", episodes=2, settings=settings
    )
    with pytest.raises(InputError, match="head=published"):
        model.enroll(record("gear"))


def test_one_very_low_sample_rate_does_not_drag_the_model_down(record):
    reasons = []
    slow = record("healthy", rate=1000, known={"file": "slow.wav"})
    model = faultshot.train([slow, *map(record, FAULTS)], on_skip=reasons.append)
    assert model.sample_rate == 12_800 and "slow.wav" in reasons[0]
