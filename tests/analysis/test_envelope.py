import numpy as np
import pytest
from faultshot.analysis.envelope import envelope_order_spectrum
from faultshot.analysis.lines import find_lines
from scipy.signal import butter, sosfilt

from faultshot.signals.spectra import amplitude_spectrum
from faultshot.signals.speed import Rotation

RATE = 25_600
TIME = np.arange(4 * RATE + 1) / RATE


def modulated_noise(turns, depth):
    """Noise around 7 kHz that swells 3.3 times a turn, under a much louder steady rumble."""
    ringing, rumble, hiss = np.random.default_rng(0).standard_normal((3, len(TIME)))
    ringing = sosfilt(butter(4, [5500, 9000], "bandpass", fs=RATE, output="sos"), ringing)
    rumble = sosfilt(butter(8, 2500, fs=RATE, output="sos"), rumble)
    swell = 1 + depth * np.cos(2 * np.pi * 3.3 * turns)
    return (ringing * swell + 30 * rumble + 0.01 * hiss)[:-1]


@pytest.mark.parametrize("turns", [25 * TIME, 20 * TIME + TIME**2], ids=["steady", "run-up"])
@pytest.mark.parametrize("gain", [1e-12, 1e12])
def test_a_line_is_as_tall_as_the_modulation_is_deep(turns, gain):
    spectrum = envelope_order_spectrum(
        gain * modulated_noise(turns, 0.4), sample_rate=RATE, rotation=Rotation(TIME, turns)
    )
    assert spectrum.axis[spectrum.values.argmax()] == pytest.approx(3.3, abs=0.01)
    assert spectrum.values.max() == pytest.approx(0.4, abs=0.04)


def test_lines_are_placed_between_bins_and_within_their_errors():
    for seed in range(20):
        random = np.random.default_rng(seed)
        order = random.uniform(2, 9)
        signal = 0.3 * np.sin(2 * np.pi * order * np.arange(3200) / 64)
        signal += random.normal(0, 0.3, 3200)
        spectra = amplitude_spectrum(signal[None], sample_rate=64, padding=2)
        lines = find_lines(spectra, resolution=1 / 50)
        line = lines[lines.prominence > 5]
        assert len(line) == 1
        assert abs(line.order[0] - order) < line.error[0] < 0.01
        assert line.height[0] == pytest.approx(0.3, abs=0.03)
