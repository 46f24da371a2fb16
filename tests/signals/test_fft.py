import numpy as np
import pytest
import scipy.fft
from scipy import ndimage

from faultshot.signals import fft
from faultshot.signals.filters import (
    box_mean,
    gaussian,
    median,
    sliding_max,
    sliding_mean,
    smoothed,
)


def assert_same(ours, theirs):
    assert ours.dtype == theirs.dtype
    np.testing.assert_allclose(ours, theirs, atol=1e-5 * np.abs(theirs).max())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(50,), (5, 50), (2, 3, 51)])
@pytest.mark.parametrize("length", [31, 50, 128])
def test_transforms_are_scipys(dtype, shape, length):
    rows = np.random.default_rng(0).standard_normal(shape, dtype)
    assert_same(fft.rfft(rows, length), scipy.fft.rfft(rows, length))
    assert_same(fft.scaled_rfft(rows), scipy.fft.rfft(rows, norm="forward"))
    spectra = scipy.fft.rfft(rows)
    assert_same(fft.ifft(spectra, length), scipy.fft.ifft(spectra, length))
    for norm in ("backward", "ortho", "forward"):
        for one in (spectra, np.abs(spectra)):
            assert_same(fft.irfft(one, length, norm=norm), scipy.fft.irfft(one, length, norm=norm))


@pytest.mark.parametrize("real", [False, True])
def test_fast_lengths_are_scipys(real):
    for length in [*range(1100), *np.random.default_rng(0).integers(10**8, size=200)]:
        assert fft.next_fast_len(length, real=real) == scipy.fft.next_fast_len(length, real)
        assert fft.prev_fast_len(length, real=real) == scipy.fft.prev_fast_len(length, real)


@pytest.mark.parametrize("reach", [0, 1, 4, 7, 45])
def test_sliding_windows_are_scipys(reach):
    rows, size = np.random.default_rng(0).standard_normal((3, 40), np.float32), 2 * reach + 1
    weights = np.arange(1, size + 1) / size
    assert_same(sliding_max(rows, reach), ndimage.maximum_filter1d(rows, size))
    assert_same(sliding_max(rows > 1, reach), ndimage.maximum_filter1d(rows > 1, size))
    assert_same(sliding_mean(rows, reach), ndimage.uniform_filter1d(rows, size, mode="mirror"))
    assert_same(smoothed(rows, weights), ndimage.convolve1d(rows, weights))
    assert_same(smoothed(rows, gaussian(size / 5)), ndimage.gaussian_filter1d(rows, size / 5))
    for box in (size, size + 1):
        assert_same(box_mean(rows, box), ndimage.uniform_filter1d(rows, box))
        assert_same(median(rows[:, :box]), np.median(rows[:, :box], axis=1))
