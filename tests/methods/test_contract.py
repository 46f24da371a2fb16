"""What holds for every entry in the table of methods."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import faultshot
from faultshot.methods import METHODS
from faultshot.methods.recipe import default_settings

FAULTS = ("healthy", "outer")


def fit(method, recordings, **options):
    return faultshot.train(recordings, method=method, window=512, episodes=25, **options)


def chances(diagnoses):
    return np.array([list(diagnosis.probabilities.values()) for diagnosis in diagnoses])


@pytest.fixture(scope="module")
def known(record):
    return [record(fault, seconds=1) for fault in FAULTS]


@pytest.fixture(scope="module")
def fresh(record):
    return [record(fault, seconds=0.5, seed=1) for fault in FAULTS]


@pytest.fixture(scope="module", params=METHODS)
def model(request, known):
    return fit(request.param, known)


def test_it_names_new_recordings(model, fresh):
    answers = model.diagnose(fresh)
    assert chances(answers).argmax(axis=1).tolist() == [0, 1]
    np.testing.assert_allclose(chances(answers).sum(axis=1), 1)
    assert all(0 <= answer.novelty <= 1 for answer in answers)


def test_gain_and_offset_change_nothing(model, fresh):
    moved = [
        replace(r, signal=r.signal * gain + 3 * gain)
        for r, gain in zip(fresh, (1e-4, 700), strict=True)
    ]
    np.testing.assert_allclose(
        chances(model.diagnose(moved)), chances(model.diagnose(fresh)), atol=5e-3
    )


def test_it_survives_its_file_and_a_worker(model, fresh, tmp_path):
    model.save(tmp_path / "model")
    expected = model.diagnose(fresh)
    for copy in (faultshot.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.recipe == model.recipe
        assert copy.diagnose(fresh) == expected


def test_the_same_seed_gives_the_same_file_in_any_order(model, known, tmp_path):
    model.save(tmp_path / "first")
    fit(model.method, known[::-1]).save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_embed_scales_its_windows_and_keeps_them_apart(model, fresh):
    windows = fresh[1].signal[0, :2048].reshape(4, 512)
    embeddings = model.embed(windows)
    tolerance = 2e-3 * np.abs(embeddings).max()
    assert embeddings.ndim == 2 and len(np.unique(embeddings, axis=0)) == 4
    np.testing.assert_allclose(model.embed(9 * windows[2:3] - 1), embeddings[2:3], atol=tolerance)


def test_it_enrols_a_new_label(model, fresh, record):
    model = pickle.loads(pickle.dumps(model))
    whine = {"mesh": 0.5, "teeth": 150, "known": {"label": "whine"}}
    model.enroll(record("healthy", seconds=1, **whine))
    answers = model.diagnose([*fresh, record("healthy", seconds=0.5, seed=1, **whine)])
    assert chances(answers).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("method", METHODS)
def test_healthy_examples_alone_tell_familiar_from_unknown(method, known, fresh):
    sound, faulty = fit(method, known[:1]).diagnose(fresh)
    assert (sound.verdict, faulty.status) == ("healthy", "unknown")


@pytest.mark.parametrize("method", [m for m in METHODS if m != "spectral"])
def test_a_network_can_use_its_own_classifier(method, known, fresh, tmp_path):
    fit(method, known, settings={"head": "published"}).save(tmp_path / "model")
    model = faultshot.load(tmp_path / "model")
    assert model.recipe.settings == default_settings(method) | {"head": "published"}
    np.testing.assert_allclose(chances(model.diagnose(fresh)).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("nope", {}, "no method 'nope'"),
        ("spectral", {"head": "published"}, "no setting head"),
        ("adpcw", {"kernels": "many"}, "kernels must be a whole number"),
        ("adpcw", {"head": "other"}, "shared or published"),
    ],
)
def test_wrong_settings_are_named(known, method, settings, message):
    with pytest.raises(faultshot.UsageError, match=message):
        fit(method, known, settings=settings)
