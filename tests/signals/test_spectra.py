import numpy as np
import pytest
from scipy.signal import welch

from faultshot.signals.spectra import (
    amplitude_spectrum,
    noise_floor,
    order_spectrum,
)
from faultshot.signals.speed import Rotation


def test_averaged_spectrum_matches_welch():
    signal = 3 + np.random.default_rng(0).standard_normal((2, 8192))
    spectrum = amplitude_spectrum(signal, sample_rate=1000, segment=1024)
    hz, power = welch(signal, 1000, nperseg=1024, scaling="spectrum")
    np.testing.assert_allclose(spectrum.axis, hz)
    np.testing.assert_allclose(spectrum.values[:, 1:-1], np.sqrt(2 * power[:, 1:-1]), rtol=0.01)


@pytest.mark.parametrize("gain", [1e-25, 1, 1e25])
@pytest.mark.parametrize("segment", [None, 1000])
def test_a_sine_makes_a_line_of_its_amplitude(gain, segment):
    signal = gain * np.sin(2 * np.pi * 123.4 * np.arange(5000) / 2000)
    spectrum = amplitude_spectrum(signal, sample_rate=2000, segment=segment, padding=8)
    assert spectrum.values.max() / gain == pytest.approx(1, rel=0.01)
    assert spectrum.axis[spectrum.values.argmax()] == pytest.approx(123.4, abs=spectrum.step)


def test_order_spectrum_ends_where_the_sample_rate_does():
    signal = np.sin(2 * np.pi * 7.5 * 20 * np.arange(4000) / 1000)
    rotation = Rotation.steady(1200, 4)
    spectrum = order_spectrum(signal, sample_rate=1000, rotation=rotation, max_order=100)
    assert spectrum.axis[-1] == pytest.approx(25, abs=spectrum.step)
    assert spectrum.axis[spectrum.values.argmax()] == pytest.approx(7.5, abs=spectrum.step)


def test_noise_floor_follows_a_slope_and_ignores_lines():
    slope = np.linspace(1, 3, 20_000)
    values = slope * np.random.default_rng(0).rayleigh(size=len(slope))
    values[::97] = 1000
    floor = noise_floor(values, width=2000)
    np.testing.assert_allclose(floor, slope * np.sqrt(2 * np.log(2)), rtol=0.12)


def test_noise_floor_of_silence_can_be_divided_by():
    assert (noise_floor(np.zeros((2, 5), np.float32), width=100) > 0).all()
