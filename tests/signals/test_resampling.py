import numpy as np
import pytest

from faultshot.signals.resampling import resample
from faultshot.signals.windows import standardise, window_starts


@pytest.mark.parametrize(
    ("rate", "new_rate"), [(51_200, 12_000), (12_000, 48_828), (48_828, 48_000), (1023.54, 1000)]
)
def test_a_tone_keeps_its_time_and_height_and_none_folds_back(rate, new_rate):
    hz = 0.11 * min(rate, new_rate)
    times = np.arange(int(2 * rate)) / rate
    signal = np.sin(2 * np.pi * hz * times) + 3
    if new_rate < rate / 2:
        signal += np.sin(2 * np.pi * 0.4 * rate * times)
    converted = resample(signal, sample_rate=rate, new_rate=new_rate)
    expected = np.sin(2 * np.pi * hz * np.arange(len(converted)) / new_rate)
    assert len(converted) == pytest.approx(2 * new_rate, abs=1)
    np.testing.assert_allclose(converted[100:-100], expected[100:-100], atol=0.01)


@pytest.mark.parametrize("gain", [1e-25, 1, 1e25])
def test_standardise_matches_the_z_score_at_any_gain(gain):
    signal = np.random.default_rng(0).normal(5, 2, (3, 1000))
    expected = (signal - signal.mean(1, keepdims=True)) / signal.std(1, keepdims=True)
    np.testing.assert_allclose(standardise(np.float32(signal * gain)), expected, atol=1e-5)


def test_windows_cover_a_signal_that_is_just_short():
    assert window_starts(399, 100).tolist() == [0, 99, 199, 299]
