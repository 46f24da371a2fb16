import numpy as np
import pytest

from faultshot.analysis.measurement import measure
from faultshot.analysis.summary import Summary
from faultshot.recordings import Recording
from faultshot.report.curves import Curves

RATE = 12_800


@pytest.mark.parametrize(("unit", "in_g"), [("g", 1), ("m/s2", 1 / 9.80665), ("V", 1)])
def test_a_stored_summary_draws_the_same_lines_and_noise_as_the_signal(unit, in_g):
    times = np.arange(4 * RATE) / RATE
    signal = 0.01 * np.random.default_rng(0).normal(size=len(times))
    sines = {29.62: 0.5, 3001.1: 0.1, 3030.72: 0.02}
    signal += sum(height * np.sin(2 * np.pi * hz * times) for hz, height in sines.items())
    block = measure(Recording(signal, RATE, unit=unit))
    # The mean square of a Hann spectrum's bins, for white noise.
    noise = 0.01 * (6 / len(times)) ** 0.5 * in_g
    stored = Summary.from_bytes(block.summary.to_bytes())
    for curves in (Curves(block.summary, block), Curves(stored)):
        spectrum = curves.spectrum(0)
        assert (np.diff(spectrum.axis) >= 0).all()
        for hz, height in sines.items():
            nearest = np.abs(spectrum.axis - hz).argmin()
            assert spectrum.axis[nearest] == pytest.approx(hz, abs=0.02)
            assert spectrum.values[nearest] == pytest.approx(height * in_g, rel=0.02)
        quiet = np.interp(np.arange(4000, 6000, 0.25), spectrum.axis, spectrum.values)
        assert np.sqrt(np.mean(quiet**2)) == pytest.approx(noise, rel=0.1)
