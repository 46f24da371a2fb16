import numpy as np
import pytest

from faultshot.signals.demodulation import analyse

RATE = 25_600


@pytest.mark.parametrize("seed", range(3))
def test_echoes_are_the_autocorrelation_of_a_random_modulation(seed):
    random, lag = np.random.default_rng(seed), RATE // 100
    slow = np.convolve(random.standard_normal(8 * RATE + lag), np.hanning(lag // 4), "same")
    modulation = (slow[lag:] + slow[:-lag]) * 0.2 / slow.std()
    signal = (1 + modulation) * random.standard_normal(len(modulation))
    echoes = analyse(signal[None], sample_rate=RATE).echoes
    for samples in (lag // 2, lag, 2 * lag):
        expected = np.mean(modulation[samples:] * modulation[:-samples])
        found = np.interp(samples / RATE, echoes.axis, echoes.values.mean(axis=0))
        # Whitening cuts the highest bins down, which takes up to a fifth off a modulation's power.
        assert found == pytest.approx(0.9 * expected, abs=0.005)
