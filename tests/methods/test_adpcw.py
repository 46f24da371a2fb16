import numpy as np
import pytest
import torch
from scipy.signal import lfilter

from faultshot.methods import adpcw
from faultshot.methods.base import Budget, Layout, TrainingSet
from faultshot.methods.holdout import hold_out
from faultshot.methods.supervised import EPOCH, cut_part
from faultshot.nn import AdaptiveWavelets


def coloured(poles, windows=12, window=256):
    noise = np.random.default_rng(0).standard_normal((len(poles), 1, windows * window))
    signals = [lfilter([1], [1, -pole], row) for pole, row in zip(poles, noise, strict=True)]
    return TrainingSet(Layout(1000, window, len(poles)), signals, range(len(poles)))


@pytest.mark.parametrize("seed", range(30))
def test_validation_shares_no_sample_with_training(seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(10, random.choice([20, 30, 200]), 12)
    numbered = np.split(np.arange(lengths.sum())[None], lengths.cumsum()[:-1], axis=1)
    training, validation = hold_out(TrainingSet(Layout(1, 10, 3), numbered, [0, 1, 2] * 4))
    both = [*training.signals, *validation.signals]
    assert sorted(np.concatenate(both, axis=1)[0]) == list(range(lengths.sum()))
    assert min(signal.shape[1] for signal in both) >= 10
    assert set(training.labels) == set(validation.labels) == {0, 1, 2}


def test_validation_data_reaches_no_weight():
    data, changed = coloured([0.2, 0.6]), coloured([0.2, 0.6])
    for signal, held in zip(changed.signals, hold_out(data)[1].signals, strict=True):
        signal[:, -held.shape[1] :] **= 3
    budget = Budget(EPOCH, device="cpu")
    first, second = (adpcw.fit(one, adpcw.Settings(), budget).tensors() for one in (data, changed))
    np.testing.assert_equal(first, second)


def test_training_stops_early_and_keeps_the_best_epoch():
    epochs = []

    def progress(steps, *, total, description):
        for step in steps:
            epochs.append(step)
            yield step

    alike, settings = coloured([0.5] * 4), adpcw.Settings(patience=2)
    stopped = adpcw.fit(alike, settings, Budget(device="cpu", progress=progress))
    assert len(epochs) < 10
    best = adpcw.fit(alike, settings, Budget((len(epochs) - 2) * EPOCH, device="cpu"))
    np.testing.assert_equal(stopped.tensors(), best.tensors())


@pytest.mark.parametrize("normalise", [True, False])
def test_scales_and_lengths_both_move(normalise):
    settings = adpcw.Settings(normalise=normalise)
    after = adpcw.fit(
        coloured([0.3, 0.5, 0.7]), settings, Budget(75, device="cpu")
    ).network.wavelets
    before = AdaptiveWavelets().requires_grad_(False)
    assert ((after.scales() / before.scales()).log().abs() > 0.02).sum() >= 6
    # A length follows its scale anyway, so it is their ratio that has to move.
    ratios = after.lengths() / after.scales() / (before.lengths() / before.scales())
    assert (ratios.log().abs() > 0.02).sum() >= 6
    assert after.global_scale != before.global_scale
    assert after.log_span != before.log_span


def test_long_signals_give_a_bounded_and_balanced_part():
    data = coloured([0.1, 0.9], windows=100)
    uneven = TrainingSet(data.layout, [data.signals[0], data.signals[1][:, :512]], [0, 1])
    part = cut_part(uneven, length=256, most=20, form=torch.clone, on="cpu")
    assert part.labels.bincount().tolist() == [10, 3]
    assert part.labels.bincount(part.weights).tolist() == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("rate", "shortest", "window"),
    [(200_000, 10**7, 32768), (12_000, 10**6, 8192), (51_200, 51_200, 8192), (100, 40, 32)],
)
def test_default_window(rate, shortest, window):
    assert adpcw.default_window(rate, shortest) == window
