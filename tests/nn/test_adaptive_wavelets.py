import numpy as np
import pytest
import pywt
import torch
from torch import nn

from faultshot.nn import ADPCW, AdaptiveWavelets, autocorrelation


@torch.no_grad()
def test_long_kernels_are_pywavelets_mexican_hat():
    layer = AdaptiveWavelets()
    np.testing.assert_allclose(layer.scales(), np.geomspace(1, 64, 8), rtol=1e-5)
    layer.log_span.fill_(np.log(16))
    hat, time = pywt.ContinuousWavelet("mexh").wavefun(14)
    for taps, scale in zip(layer.taps(), layer.scales().numpy(), strict=True):
        expected = np.interp(np.arange(-512, 513) / scale, time, hat)
        np.testing.assert_allclose(taps, expected / np.linalg.norm(expected), atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
@torch.no_grad()
def test_kernels_keep_zero_mean_unit_energy_and_their_length(seed):
    torch.manual_seed(seed)
    layer = AdaptiveWavelets()
    for values in layer.parameters():
        values += seed / 3 * torch.randn_like(values)
    taps, lengths = layer.taps(), layer.lengths()
    np.testing.assert_allclose(taps.sum(dim=1), 0, atol=1e-3)
    np.testing.assert_allclose(taps.norm(dim=1), 1, rtol=1e-5)
    assert ((lengths >= 9) & (lengths <= 1025)).all()
    assert (taps.count_nonzero(dim=1) <= lengths + layer.scales() + 2).all()


@pytest.mark.parametrize("samples", [40, 1500])
def test_autocorrelation_matches_numpy(samples):
    signal = np.random.default_rng(0).standard_normal(samples)
    lags = np.pad(np.correlate(signal, signal, "full")[samples - 1 :], (0, 1025))[:1025]
    np.testing.assert_allclose(autocorrelation(torch.tensor(signal)), lags / samples, atol=1e-12)


@pytest.mark.parametrize("normalise", [True, False])
@pytest.mark.parametrize("samples", [64, 1301])
def test_shortcut_matches_the_convolution_in_value_and_gradient(normalise, samples):
    torch.manual_seed(0)
    network = ADPCW(3, normalise=normalise).double()
    windows = torch.randn(4, samples, dtype=torch.float64).cumsum(dim=1) / 10
    plain, short = network(windows), network.shortcut(autocorrelation(windows))
    torch.testing.assert_close(short, plain)
    weights = list(network.parameters())
    expected, actual = (torch.autograd.grad(y.sin().sum(), weights) for y in (plain, short))
    torch.testing.assert_close(actual, expected)
    assert nn.utils.parameters_to_vector(expected).count_nonzero() >= 40
