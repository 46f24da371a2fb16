import numpy as np
import pytest

from faultshot.signals.low_band import low_band


@pytest.mark.parametrize("sample_rate", [5000, 12_000, 51_200, 66_670])
def test_a_tone_in_the_band_keeps_its_amplitude_and_phase(sample_rate):
    tone = np.sin(2 * np.pi * 990 * np.arange(sample_rate) / sample_rate)
    low, rate = low_band(7 + tone, sample_rate=sample_rate, top_hz=1000)
    expected = np.sin(2 * np.pi * 990 * np.arange(len(low)) / rate)
    assert 4000 <= rate < 8000
    np.testing.assert_allclose(low[5:-5], expected[5:-5], atol=0.003)


def test_nothing_folds_into_the_band():
    times = np.arange(48_000) / 48_000
    for hz in range(3000, 24_000, 370):
        low, _ = low_band(np.sin(2 * np.pi * hz * times), sample_rate=48_000, top_hz=1000)
        assert np.abs(low[5:-5]).max() < 0.002
