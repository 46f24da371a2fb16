"""WCBDC's training pass, rearranged for speed. It gives the same values and gradients."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faultshot.nn.wavelet_conv import WaveletConv, delayed_copies
from faultshot.nn.wcbdc import WCBDC


def first_layer(network: WCBDC, windows: Tensor) -> tuple[Tensor, Tensor]:
    """The first layer, less its bias, as fixed signals (n, k, samples) and their mixture (32, k)."""
    signal = windows[:, None, : network.samples]
    if isinstance(network.first, WaveletConv):
        return network.first.basis(signal), network.first.mixture()
    return delayed_copies(signal), network.first.weight[:, 0]


def training_pass(network: WCBDC, windows: Tensor, *, dtype: torch.dtype = torch.float32) -> Tensor:
    """`network(windows)` in training mode."""
    basis, mixture = first_layer(network, windows)
    maps = (basis.transpose(1, 2) @ mixture.T).transpose(1, 2)[:, :, None]
    for convolution, norm in zip([None, *network.convolutions], network.norms, strict=True):
        if convolution is not None:
            maps = functional.conv2d(maps, convolution.weight[:, :, None], padding=(0, 1))
        maps = functional.batch_norm(
            maps, norm.running_mean, norm.running_var, norm.weight, norm.bias, training=True
        )
        maps = functional.max_pool2d(maps, (1, 2)).relu()
    return network.pooling(maps[:, :, 0])
