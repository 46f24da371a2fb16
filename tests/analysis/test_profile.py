import numpy as np
import pytest

from faultshot.analysis.profile import keep_peaks, measure_profile
from faultshot.signals.rotation import Rotation
from faultshot.signals.simulator import simulate
from faultshot.signals.spectra import Spectrum


def test_thinning_keeps_every_line_at_its_own_place_and_height():
    random = np.random.default_rng(0)
    for bins in random.integers(501, 40_000, 30):
        values = random.random(bins, dtype=np.float32)
        lines = (bins * (np.arange(20) + random.random()) / 20).astype(int)
        values[lines] += 5
        thin = keep_peaks(Spectrum(np.arange(bins) / 2, values), 500)
        assert len(thin.axis) == 500
        assert (np.diff(thin.axis) > 0).all()
        np.testing.assert_array_equal(thin.axis[thin.values > 5], lines / 2)
        np.testing.assert_array_equal(thin.values[thin.values > 5], values[lines])


def test_a_profile_shows_the_fault_and_the_true_amplitudes():
    signal = simulate("outer", slip=0, mesh=0.2).signal
    profile = measure_profile(signal, sample_rate=25_600, rotation=Rotation.steady(1800, 4))
    spectrum, envelope = profile.spectrum, profile.envelope
    assert spectrum.values[spectrum.axis == 690] == pytest.approx(0.2, rel=0.02)
    assert envelope.axis[envelope.values.argmax()] == pytest.approx(3.585, abs=0.02)
    assert profile.rms == pytest.approx(signal.std(), rel=1e-4)


def test_noise_has_one_level_at_any_length():
    short, long = (
        measure_profile(simulate(seconds=seconds).signal, sample_rate=25_600, rotation=None)
        for seconds in (3, 12)
    )
    assert short.envelope is None
    assert np.median(short.spectrum.values) == pytest.approx(
        np.median(long.spectrum.values), rel=0.2
    )
