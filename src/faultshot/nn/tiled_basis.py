"""The basis signals of WCBDC's first layer, as one matrix product for each tile of 16 samples.

The basis is linear in the window, and a tile of it depends only on the samples nearby. So each
tile's matrix can be read from the responses to impulses.
"""

from collections.abc import Callable
from functools import lru_cache

import torch
from torch import Tensor

from faultshot.nn.wcbdc import STRIDE

Basis = Callable[[Tensor], Tensor]
"""(n, 1, samples) to (n, signals, samples)."""

REACH = 64
"""Samples on each side of a tile that bear on it. Two levels of db10 and a delay reach 61."""
PROBED_TILES = 16
"""A window of this many tiles has both ends and a middle, which is the same in every longer one."""


def tiled_basis(basis: Basis, windows: Tensor) -> Tensor:
    """`basis` of (n, samples), as (tiles, n, STRIDE, signals)."""
    sources, matrices = _probe(basis, windows.shape[1], windows.dtype, windows.device)
    nearby = windows.index_select(1, sources).unfold(1, matrices.shape[1], STRIDE)
    return torch.unflatten(torch.bmm(nearby.transpose(0, 1), matrices), 2, (STRIDE, -1))


@lru_cache(maxsize=2)
@torch.no_grad()
def _probe(
    basis: Basis, samples: int, dtype: torch.dtype, device: torch.device
) -> tuple[Tensor, Tensor]:
    """The places of a window's samples with their periodic margins, and each tile's matrix."""
    tiles, width = samples // STRIDE, min(samples, STRIDE + 2 * REACH)
    probed = min(tiles, PROBED_TILES)
    impulses = torch.eye(probed * STRIDE, dtype=dtype, device=device)
    responses = torch.unflatten(basis(impulses[:, None]).mT, 1, (probed, STRIDE)).flatten(2)
    tile = torch.arange(tiles, device=device)
    alike = tile - (tile - probed // 2).clamp(0, tiles - probed)
    places = torch.arange(samples - STRIDE + width, device=device) - REACH
    rows = (STRIDE * alike[:, None] + places[:width]) % len(impulses)
    return places % samples, responses[rows, alike[:, None]]
