import numpy as np
import pytest

from faultshot.methods import filterbank
from faultshot.methods.base import Budget, Layout, TrainingSet
from faultshot.signals.simulator import simulate
from faultshot.signals.windows import standardise


def embedded(signals, unseen, window):
    def windows(signal):
        return signal[: len(signal) // window * window].reshape(-1, window)

    layout = Layout(25_600, window, len(signals))
    data = TrainingSet(layout, [signal[None] for signal in signals], range(len(signals)))
    encoder = filterbank.fit(data, filterbank.Settings(), Budget(8, device="cpu"))
    return [
        np.stack([encoder.embed(standardise(windows(signal))) for signal in part])
        for part in (signals, unseen)
    ]


def accuracy(known, unseen):
    distances = np.square(unseen[:, :, None] - known.mean(axis=1)).sum(axis=-1)
    return np.mean(distances.argmin(axis=-1) == np.arange(len(known))[:, None])


def test_one_simulated_second_carries_over_to_another_speed():
    slow, fast = (
        [
            simulate(fault, seconds=1, rpm=rpm, seed=rpm).signal
            for fault in ("healthy", "outer", "gear")
        ]
        for rpm in (1500, 1700)
    )
    known, unseen = embedded(slow, fast, 2048)
    np.testing.assert_allclose(np.linalg.norm(unseen, axis=-1), 1, rtol=1e-5)
    assert accuracy(known, unseen) >= 0.95


def test_bursts_are_told_from_steady_noise_of_the_same_spectrum():
    noise = np.random.default_rng(0).standard_normal((2, 2, 20_000))
    noise[:, 1] *= np.where(np.arange(20_000) % 200 < 50, 3, 1)
    assert accuracy(*embedded(*noise, 512)) >= 0.95


@pytest.mark.parametrize(("shortest", "window"), [(10**6, 2048), (5000, 512), (300, 256)])
def test_default_window(shortest, window):
    assert filterbank.default_window(25_600, shortest) == window
