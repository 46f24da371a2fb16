"""WCBDC's training pass, rearranged for speed. It gives the same values and gradients.

Most of the plain pass goes on moving the first two blocks' large feature maps through batch
norm. But the mean and variance of a linear layer's outputs follow from the moments of its far
fewer inputs, so here the norm is folded into the weights before the maps are made.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faultshot.nn.fused import lagged_products, pool_and_rectify
from faultshot.nn.polyphase import narrow, widen, with_margins
from faultshot.nn.wavelet_conv import WaveletConv, delayed_copies
from faultshot.nn.wcbdc import STRIDE, WCBDC


def training_pass(network: WCBDC, windows: Tensor, *, bfloat16: bool = False) -> Tensor:
    """`network.train()(windows)`, which also updates the running means and variances.

    With `bfloat16`, the last three convolutions run in it. Weights, statistics and BDC keep
    their precision.
    """
    norms = [norm for norm in network.norms if isinstance(norm, nn.BatchNorm1d)]
    kernels = [weight.permute(2, 1, 0) for weight in network.convolutions.parameters()]
    maps = _first_block(network, windows, norms[0])
    maps = _second_block(maps, kernels[0], norms[1], torch.bfloat16 if bfloat16 else maps.dtype)
    for kernel, norm in zip(kernels[1:], norms[2:], strict=True):
        maps = _later_block(maps, kernel, norm)
    embeddings: Tensor = network.pooling(maps[0].transpose(1, 2).to(windows.dtype))
    return embeddings


def _first_block(network: WCBDC, windows: Tensor, norm: nn.BatchNorm1d) -> Tensor:
    signal = windows[:, None, : network.samples]
    if isinstance(network.first, WaveletConv):
        basis, mixture = network.first.basis(signal), network.first.mixture()
    else:
        basis, mixture = delayed_copies(signal), network.first.weight[:, 0]
    signals = basis.unflatten(2, (-1, STRIDE)).permute(3, 0, 2, 1).flatten(0, 2)
    count = len(signals)
    mean = mixture @ basis.mean(dim=(0, 2))
    square = (mixture @ (signals.T @ signals) * mixture).sum(dim=1) / count
    scale, shift = _fold(norm, mean, square, count)
    maps = signals @ (mixture.T * scale).contiguous()
    return pool_and_rectify(maps.view(STRIDE, len(windows), -1, len(mixture)), shift)


def _second_block(maps: Tensor, kernel: Tensor, norm: nn.BatchNorm1d, dtype: torch.dtype) -> Tensor:
    margined = with_margins(maps)
    count = maps.shape[:3].numel()
    lag0, lag1, lag2 = lagged_products(margined)
    total = maps.sum(dim=(0, 1, 2))
    # With zero padding, the outer taps each miss one end of the window.
    first, last = maps[0, :, 0], maps[-1, :, -1]
    sums = torch.cat([total - last.sum(dim=0), total, total - first.sum(dim=0)])
    rows = [
        [lag0 - last.T @ last, lag1, lag2],
        [lag1.T, lag0, lag1],
        [lag2.T, lag1.T, lag0 - first.T @ first],
    ]
    products = torch.cat([torch.cat(row, dim=1) for row in rows])
    weights = kernel.flatten(0, 1)
    square = (products @ weights * weights).sum(dim=0) / count
    scale, shift = _fold(norm, sums @ weights / count, square, count)
    return pool_and_rectify(widen(margined.to(dtype), kernel * scale), shift)


def _later_block(maps: Tensor, kernel: Tensor, norm: nn.BatchNorm1d) -> Tensor:
    maps = narrow(maps, kernel)
    scaled = functional.batch_norm(
        maps.flatten(0, 2),
        norm.running_mean,
        norm.running_var,
        norm.weight,
        training=True,
        momentum=_momentum(norm),
        eps=norm.eps,
    )
    return pool_and_rectify(scaled.view_as(maps), norm.bias)


def _fold(norm: nn.BatchNorm1d, mean: Tensor, square: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The scale and shift of `norm` on a batch of this mean and mean square."""
    assert norm.running_mean is not None and norm.running_var is not None
    variance = (square - mean.square()).clamp_min(0)
    norm.running_mean.lerp_(mean.detach(), _momentum(norm))
    norm.running_var.lerp_(variance.detach() * (count / (count - 1)), _momentum(norm))
    scale = norm.weight * (variance + norm.eps).rsqrt()
    return scale, norm.bias - scale * mean


def _momentum(norm: nn.BatchNorm1d) -> float:
    assert norm.momentum is not None, "cumulative averages would need a wait for the device"
    return norm.momentum
