import numpy as np
import pytest
import pywt
import torch

from faultshot.nn import ELCNN, WCNN, WDCNN, AdaptiveWavelets, MorletKernels, autocorrelation
from faultshot.nn.adpcw_stack import StackedADPCW
from faultshot.nn.dca_bigru import MetaAcon
from faultshot.nn.wavelet_shapes import SPANS, mother_wavelet


def test_wdcnn_has_the_published_size():
    assert sum(weights.numel() for weights in WDCNN(10, samples=2048).parameters()) == 54_510


@pytest.mark.parametrize("samples", [32, 47, 513, 784, 1024, 1100, 4096])
def test_wdcnn_takes_any_window(samples):
    assert WDCNN(3, samples=samples)(torch.randn(2, samples)).shape == (2, 3)


@torch.no_grad()
def test_morlet_kernels_are_pywavelets_morlet_shifted_and_then_scaled():
    layer = MorletKernels(3)
    layer.log_scales.copy_(torch.tensor([3.0, 6.0, 12.0]).log())
    layer.shifts.copy_(torch.tensor([0.0, 7.5, -20.0]))
    wave, time = pywt.ContinuousWavelet("morl").wavefun(15)
    for taps, a, b in zip(layer.taps(), (3, 6, 12), (0, 7.5, -20), strict=True):
        expected = np.interp((np.arange(-64, 65) - b) / a, time, wave)
        np.testing.assert_allclose(taps, expected / np.linalg.norm(expected), atol=1e-4)


def test_wcnn_starts_as_wavelets_with_free_taps():
    network = WCNN(3)
    torch.testing.assert_close(network.kernels(), MorletKernels(16).taps())
    assert network.first.weight.requires_grad


@torch.no_grad()
def test_meta_acon_follows_its_formula():
    torch.manual_seed(0)
    layer, maps = MetaAcon(4), torch.randn(3, 4, 9)
    layer.p1.normal_(), layer.p2.normal_()
    gap, beta = (layer.p1 - layer.p2) * maps, layer.switch(maps.mean(dim=2))[..., None]
    torch.testing.assert_close(layer(maps), gap * torch.sigmoid(beta * gap) + layer.p2 * maps)


@pytest.mark.parametrize(("taps", "samples"), [(2, 50), (64, 40), (1025, 1500)])
def test_elcnn_shortcut_matches_the_convolution(taps, samples):
    torch.manual_seed(0)
    network, windows = ELCNN(3, taps=taps).double(), torch.randn(4, samples, dtype=torch.float64)
    torch.testing.assert_close(network.shortcut(autocorrelation(windows)), network(windows))


@pytest.mark.parametrize("wavelet", SPANS)
@torch.no_grad()
def test_every_wavelet_peaks_where_the_hat_does_and_fits_its_span(wavelet):
    place = torch.arange(-2000, 2001) / 20
    wave = mother_wavelet(wavelet, place).numpy()
    peak = 2 * np.pi * 20 * np.abs(np.fft.rfft(wave, 2**16)).argmax() / 2**16
    assert peak == pytest.approx(np.sqrt(2), rel=0.02)
    assert np.sum(wave[place.abs() <= SPANS[wavelet] / 2] ** 2) > 0.99 * np.sum(wave**2)


@pytest.mark.parametrize("wavelet", ["db4", "coif4"])
def test_discrete_wavelets_have_pywavelets_shape(wavelet):
    wave = mother_wavelet(wavelet, torch.linspace(-45, 45, 30_000)).numpy()
    expected = pywt.Wavelet(wavelet).wavefun(10)[1]
    np.testing.assert_allclose(
        [wave.min(), wave.max()], [expected.min(), expected.max()], rtol=0.02
    )
    assert (wave.argmin() < wave.argmax()) == (expected.argmin() < expected.argmax())


@pytest.mark.parametrize("length", [128, 256, 512])
@torch.no_grad()
def test_a_fixed_length_cuts_the_widest_kernel(length):
    layer = AdaptiveWavelets(length=length)
    assert layer.lengths().tolist() == [length] * 8
    assert length <= layer.taps()[-1].count_nonzero() <= length + 66


@pytest.mark.parametrize("samples", [32, 700, 2048])
@torch.no_grad()
def test_the_stack_convolves_alike_by_fft_and_with_fixed_taps(samples):
    torch.manual_seed(0)
    wavelets, windows = AdaptiveWavelets(wavelet="db4"), torch.randn(2, 1, samples)
    network = StackedADPCW(3, wavelets, layers=2, square=True, normalise=True)
    expected = wavelets(windows[:, 0])[..., 512:-512]
    torch.testing.assert_close(network.first(windows), expected, atol=1e-4, rtol=0)
    network.fix_kernels()
    torch.testing.assert_close(network.first(windows), expected, atol=1e-4, rtol=0)
