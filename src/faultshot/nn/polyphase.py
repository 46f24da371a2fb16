"""Three-tap convolutions as matrix products, on feature maps stored phase by phase.

Maps here are (phases, n, tiles, channels): sample `tile * phases + phase` of window n. Delays
and pooling then act on whole contiguous blocks. Kernels are (3, inputs, outputs).

In full precision the products are Winograd's F(4,3), which needs half the multiplications.
It would magnify the rounding of bfloat16, which therefore takes the plain products.
"""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

POINTS = (0.0, 1.0, -1.0, 0.5, -2.0)
"""Where Winograd's method evaluates its polynomials, besides infinity. These round least."""
TILE = 4
"""The most outputs that so many points give."""


def with_margins(maps: Tensor) -> Tensor:
    """Add the sample before and the sample after each tile, as two more phases."""
    return torch.cat([_from_previous(maps[-1:]), maps, _from_next(maps[:1])])


def widen(margined: Tensor, kernel: Tensor) -> Tensor:
    """Convolve `with_margins(maps)`, keeping the extra work on the side of the inputs."""
    phases = len(margined) - 2
    kernel = kernel.to(margined.dtype)
    if margined.dtype == torch.bfloat16:
        delayed = torch.cat([margined[tap : tap + phases] for tap in range(3)], dim=-1)
        return delayed @ kernel.flatten(0, 1)
    groups = phases // TILE
    for_maps, for_taps, interpolation = _toom_cook(TILE, kernel.dtype, kernel.device)
    overlapping = torch.cat(
        [
            functional.pad(interpolation.T, (start, phases - TILE - start))
            for start in range(0, phases, TILE)
        ]
    )
    products = torch.bmm(
        _mix(overlapping, margined).flatten(1, 2), _mix(for_taps.repeat(groups, 1), kernel)
    )
    outputs = torch.bmm(for_maps.T.expand(groups, -1, -1), products.view(groups, TILE + 2, -1))
    return outputs.view(phases, *margined.shape[1:3], -1)


def narrow(maps: Tensor, kernel: Tensor) -> Tensor:
    """Convolve maps of 2 or 4 phases, keeping the extra work on the side of the outputs.

    Each tile is convolved alone, and what spills over its ends is added to its neighbours.
    """
    phases = len(maps)
    kernel = kernel.to(maps.dtype).flip(0)
    if maps.dtype == torch.bfloat16:
        parts = (maps @ torch.cat(kernel.unbind(), dim=1)).chunk(3, dim=-1)
        shifted = [functional.pad(parts[tap], (0,) * 6 + (tap, 2 - tap)) for tap in range(3)]
        spilled = shifted[0] + shifted[1] + shifted[2]
    else:
        for_maps, for_taps, interpolation = _toom_cook(phases, kernel.dtype, kernel.device)
        products = torch.bmm(_mix(for_maps, maps).flatten(1, 2), _mix(for_taps, kernel))
        spilled = _mix(interpolation, products).unflatten(1, maps.shape[1:3])
    before, first, *middle, last, after = spilled.unbind()
    return torch.stack([first + _from_previous(after), *middle, last + _from_next(before)])


def _from_previous(maps: Tensor) -> Tensor:
    return functional.pad(maps, (0, 0, 1, -1))


def _from_next(maps: Tensor) -> Tensor:
    return functional.pad(maps, (0, 0, -1, 1))


def _mix(matrix: Tensor, blocks: Tensor) -> Tensor:
    """Linear combinations along the first axis."""
    return (matrix @ blocks.flatten(1)).unflatten(1, blocks.shape[1:])


@cache
def _toom_cook(tile: int, dtype: torch.dtype, device: torch.device) -> tuple[Tensor, ...]:
    """Matrices that evaluate `tile` samples and 3 taps as polynomials, and recover the product."""
    points = torch.tensor(POINTS[: tile + 1], dtype=torch.float64)

    def evaluation(terms: int) -> Tensor:
        at_infinity = torch.eye(terms, dtype=torch.float64)[-1:]
        return torch.cat([points[:, None] ** torch.arange(terms), at_infinity])

    matrices = evaluation(tile), evaluation(3), evaluation(tile + 2).inverse()
    return tuple(matrix.to(device, dtype) for matrix in matrices)
