"""Three-tap convolutions as matrix products, on feature maps stored phase by phase.

Maps here are (phases, n, tiles, channels): sample `tile * phases + phase` of window n. Delays
and pooling then act on whole contiguous blocks. Kernels are (3, inputs, outputs).

In full precision the products are Winograd's, which need about half the multiplications.
They would magnify the rounding of bfloat16, which therefore takes the plain products.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

POINTS = (0.0, 1.0, -1.0, 0.5, -2.0, -0.5, 2.0, -0.25, 4.0)
"""Where Winograd's method evaluates its polynomials, besides infinity. These round least."""


class _WithMargins(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor) -> Tensor:
        before = functional.pad(maps[-1:], (0, 0, 1, -1))
        after = functional.pad(maps[:1], (0, 0, -1, 1))
        return torch.cat([before, maps, after])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return _AddMargins.forward(ctx, gradient)


class _AddMargins(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, margined: Tensor) -> Tensor:
        maps = margined[1:-1].clone()
        maps[-1, :, :-1].add_(margined[0, :, 1:])
        maps[0, :, 1:].add_(margined[-1, :, :-1])
        return maps

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return _WithMargins.forward(ctx, gradient)


def with_margins(maps: Tensor) -> Tensor:
    """Add the sample before and the sample after each tile, as two more phases."""
    margined: Tensor = _WithMargins.apply(maps)  # type: ignore[no-untyped-call]
    return margined


def add_margins(margined: Tensor) -> Tensor:
    """Add the two outer phases to the neighbouring tiles. The transpose of `with_margins`."""
    maps: Tensor = _AddMargins.apply(margined)  # type: ignore[no-untyped-call]
    return maps


def widening(kernel: Tensor, margined: Tensor) -> Tensor:
    """The convolution of `with_margins(maps)` as one plain product, for bfloat16."""
    phases = len(margined) - 2
    delayed = torch.cat([margined[tap : tap + phases] for tap in range(3)], dim=-1)
    return delayed @ kernel.flatten(0, 1)


def narrowing(kernel: Tensor, maps: Tensor) -> Tensor:
    """The convolution of each tile alone, which `add_margins` completes.

    It keeps the extra work on the side of the outputs, so it suits more inputs than outputs.
    """
    kernel = kernel.flip(0)
    if kernel.dtype == torch.bfloat16:
        parts = (maps @ torch.cat(kernel.unbind(), dim=1)).chunk(3, dim=-1)
        delayed = [functional.pad(parts[tap], (0,) * 6 + (tap, 2 - tap)) for tap in range(3)]
        return delayed[0] + delayed[1] + delayed[2]
    for_maps, for_taps, interpolation = toom_cook(len(maps), kernel.dtype, kernel.device)
    products = torch.bmm(mix(for_maps, maps).flatten(1, 2), mix(for_taps, kernel))
    return mix(interpolation, products).view(len(maps) + 2, *maps.shape[1:3], -1)


def mix(matrix: Tensor, blocks: Tensor) -> Tensor:
    """Linear combinations along the first axis."""
    return (matrix @ blocks.flatten(1)).view(-1, *blocks.shape[1:])


@cache
def toom_cook(tile: int, dtype: torch.dtype, device: torch.device) -> tuple[Tensor, ...]:
    """Matrices that evaluate `tile` samples and 3 taps as polynomials, and recover the product."""
    points = torch.tensor(POINTS[: tile + 1], dtype=torch.float64)

    def evaluation(terms: int) -> Tensor:
        at_infinity = torch.eye(terms, dtype=torch.float64)[-1:]
        return torch.cat([points[:, None] ** torch.arange(terms), at_infinity])

    matrices = evaluation(tile), evaluation(3), evaluation(tile + 2).inverse()
    return tuple(matrix.to(device, dtype) for matrix in matrices)
