import base64

import numpy as np
import pytest

from faultshot.report.packing import pack_amplitudes, pack_spectrogram, pack_waveform


def unpack(packed):
    roots = np.frombuffer(base64.b64decode(packed["roots"]), "<i2") / 32767
    return packed["peak"] * np.sign(roots) * roots**4


def test_amplitudes_keep_three_digits_over_100_decibels():
    values = np.geomspace(1e-12, 1e-7, 1000) * np.resize([1, -1], 1000)
    np.testing.assert_allclose(unpack(pack_amplitudes(values)), values, rtol=1.2e-3)


def test_a_thinned_waveform_keeps_each_peak_near_its_time():
    random = np.random.default_rng(0)
    for samples in random.integers(1000, 200_000, 30):
        signal = random.normal(size=samples).astype(np.float32)
        up, down = random.choice(samples, 2, replace=False)
        signal[[up, down]] = 30, -20
        packed = pack_waveform(signal, sample_rate=1000, points=2000)
        values, step = unpack(packed), packed["step"]
        assert len(values) <= 2000
        assert (values.max(), values.min()) == pytest.approx((30, -20), rel=1e-3)
        assert values.argmax() * step == pytest.approx(up / 1000, abs=2 * step)


def test_a_spectrogram_puts_a_burst_at_its_time_frequency_and_level():
    times = np.arange(80_000) / 8000
    signal = 0.1 * np.sin(2 * np.pi * 1000 * times) * (np.abs(times - 7) < 0.3)
    packed = pack_spectrogram(signal, sample_rate=8000, side=64)
    cells = np.frombuffer(base64.b64decode(packed["cells"]), "u1").reshape(-1, packed["columns"])
    row, column = np.unravel_index(cells.argmax(), cells.shape)
    assert max(cells.shape) <= 64
    assert row * packed["hz"] == 1000
    assert (column + 0.5) * packed["seconds"] == pytest.approx(7, abs=0.3)
    assert packed["lowest"] + cells.max() * packed["db"] == pytest.approx(-20, abs=0.2)
