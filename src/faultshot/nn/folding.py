"""Batch norm as the affine map that it is once training has ended."""

from torch import Tensor, nn


def affine(norm: nn.BatchNorm1d) -> tuple[Tensor, Tensor]:
    """`scale` and `shift`, each (channels,), with `norm(x) = scale * x + shift` in eval mode."""
    assert norm.running_mean is not None and norm.running_var is not None
    scale = norm.weight.detach() * (norm.running_var + norm.eps).rsqrt()
    return scale, norm.bias.detach() - scale * norm.running_mean
