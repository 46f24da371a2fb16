import numpy as np
import pytest
import pywt
import torch

from faultshot.nn import WaveletConv, WaveletTransform

MODE = "periodization"


@pytest.mark.parametrize("wavelet", ["db10", "db3", "haar", "coif4"])
@pytest.mark.parametrize("samples", [4, 18, 512])
def test_transforms_match_pywavelets(wavelet, samples):
    signal, low, high = np.random.default_rng(samples).standard_normal((3, 2, 3, samples), "f4")
    transform = WaveletTransform(wavelet)
    bands = transform(torch.from_numpy(signal))
    np.testing.assert_allclose(np.stack(bands), pywt.dwt(signal, wavelet, MODE), atol=2e-6)
    np.testing.assert_allclose(transform.inverse(*bands), signal, atol=2e-6)
    joined = transform.inverse(torch.from_numpy(low), torch.from_numpy(high))
    np.testing.assert_allclose(joined, pywt.idwt(low, high, wavelet, MODE), atol=2e-6)


@torch.no_grad()
def test_layer_follows_the_papers_equations():
    torch.manual_seed(0)
    layer, signal = WaveletConv(4), torch.randn(1, 1, 128)
    low1, high1 = pywt.dwt(signal[0, 0].numpy(), "db10", MODE)
    low2, high2 = pywt.dwt(high1, "db10", MODE)
    for channel, output in enumerate(layer(signal)[0]):
        k0, k1, k2 = (
            conv.weight[channel, 0].numpy()
            for conv in (layer.direct, layer.first_level, layer.second_level)
        )
        inner = pywt.idwt(np.correlate(low2, k2, "same"), high2, "db10", MODE)
        outer = pywt.idwt(np.correlate(low1, k1, "same"), inner, "db10", MODE)
        direct = np.correlate(signal[0, 0].numpy(), k0, "same") + layer.direct.bias[channel].item()
        np.testing.assert_allclose(output, direct + outer, atol=1e-5)


def test_shortcut_matches_in_value_and_gradient():
    torch.manual_seed(1)
    layer, signal = WaveletConv().double(), torch.randn(3, 1, 64, dtype=torch.float64)
    plain = layer(signal)
    short = layer.mixture() @ layer.basis(signal) + layer.direct.bias[:, None]
    torch.testing.assert_close(short, plain)
    taps = list(layer.parameters())
    torch.testing.assert_close(*(torch.autograd.grad(y.sin().sum(), taps) for y in (short, plain)))
