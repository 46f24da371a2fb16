import numpy as np
import pytest
from scipy.signal import welch

from faultshot.signals.noise import add_noise

TONE = np.sqrt(2) * np.sin(2 * np.pi * np.arange(200_000) / 50)


@pytest.mark.parametrize("snr", [-10, 0, 7.5])
def test_noise_is_white_and_has_the_stated_power(snr):
    noise = add_noise(TONE, snr_db=snr, random=np.random.default_rng(0)) - TONE
    assert -10 * np.log10(noise.var()) == pytest.approx(snr, abs=0.05)
    density = welch(noise, nperseg=64)[1][2:-1]
    assert density.max() / density.min() < 1.15


def test_gain_and_offset_of_each_row_leave_no_trace():
    plain, moved = (
        add_noise(np.stack(rows), snr_db=-10, random=np.random.default_rng(1))
        for rows in ([TONE, TONE], [1e-5 * TONE, 300 * TONE + 1e4])
    )
    np.testing.assert_allclose(moved, plain, atol=1e-4)
