"""Three-tap convolutions as matrix products, on feature maps stored phase by phase.

Maps here are (lanes, phases, n, tiles, channels): sample `tile * phases + phase` of window n in a
lane. Delays and pooling then act on whole contiguous blocks. Threads share a thin product badly, so
each gets its own lane of the windows. Kernels are (3, inputs, outputs).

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
        before = functional.pad(maps[:, -1:], (0, 0, 1, -1))
        after = functional.pad(maps[:, :1], (0, 0, -1, 1))
        return torch.cat([before, maps, after], dim=1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return _AddMargins.forward(ctx, gradient)


class _AddMargins(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, margined: Tensor) -> Tensor:
        maps = margined[:, 1:-1].clone()
        maps[:, -1, :, :-1].add_(margined[:, 0, :, 1:])
        maps[:, 0, :, 1:].add_(margined[:, -1, :, :-1])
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


def delays(margined: Tensor) -> list[Tensor]:
    """What each of the three taps sees of `with_margins(maps)`."""
    return [margined[:, tap : tap + margined.shape[1] - 2] for tap in range(3)]


def widening(kernel: Tensor, margined: Tensor) -> Tensor:
    """The convolution of `with_margins(maps)` as one plain product, for bfloat16."""
    return torch.cat(delays(margined), dim=-1) @ kernel.flatten(0, 1)


def narrowing(kernel: Tensor, maps: Tensor) -> Tensor:
    """The convolution of each tile alone, which `add_margins` completes.

    It keeps the extra work on the side of the outputs, so it suits more inputs than outputs.
    """
    kernel = kernel.flip(0)
    if kernel.dtype == torch.bfloat16:
        parts = (maps @ torch.cat(kernel.unbind(), dim=1)).chunk(3, dim=-1)
        delayed = [functional.pad(parts[tap], (0,) * 6 + (tap, 2 - tap)) for tap in range(3)]
        return delayed[0] + delayed[1] + delayed[2]
    for_maps, for_taps, interpolation = toom_cook(maps.shape[1], kernel.dtype, kernel.device)
    products = mix(for_maps, maps).flatten(2, 3) @ mix(for_taps, kernel[None])
    return torch.unflatten(mix(interpolation, products), 2, maps.shape[2:4])


def mix(matrix: Tensor, blocks: Tensor) -> Tensor:
    """Linear combinations along the second axis, in each lane."""
    mixed = torch.bmm(matrix.expand(len(blocks), -1, -1), blocks.flatten(2))
    return torch.unflatten(mixed, 2, blocks.shape[2:])


def count_lanes(windows: Tensor) -> int:
    """The most lanes, up to one for each thread, into which the windows divide evenly."""
    threads = 1 if windows.is_cuda else torch.get_num_threads()
    return max(lanes for lanes in range(1, threads + 1) if len(windows) % lanes == 0)


@cache
def toom_cook(tile: int, dtype: torch.dtype, device: torch.device) -> tuple[Tensor, ...]:
    """Matrices that evaluate `tile` samples and 3 taps as polynomials, and recover the product."""
    points = torch.tensor(POINTS[: tile + 1], dtype=torch.float64)

    def evaluation(terms: int) -> Tensor:
        at_infinity = torch.eye(terms, dtype=torch.float64)[-1:]
        return torch.cat([points[:, None] ** torch.arange(terms), at_infinity])

    matrices = evaluation(tile), evaluation(3), evaluation(tile + 2).inverse()
    return tuple(matrix.to(device, dtype) for matrix in matrices)
