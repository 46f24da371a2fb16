"""Two steps of the fast training pass, with backward passes written by hand.

Both take maps in the layout of `faultshot.nn.polyphase`.
"""

from typing import Any

import torch
from torch import Tensor

_pass_where_positive = torch.ops.aten.threshold_backward.grad_input


class _PoolAndRectify(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, shift: Tensor) -> Tensor:
        even, odd = maps[0::2], maps[1::2]
        pooled = torch.maximum(even, odd).add_(shift.to(maps.dtype)).relu_()
        ctx.save_for_backward(odd - even, pooled)
        return pooled

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        lead, pooled = ctx.saved_tensors
        both = pooled.new_empty(2 * len(pooled), *pooled.shape[1:])
        even, odd = both[0::2], both[1::2]
        _pass_where_positive(gradient, pooled, 0, grad_input=even)
        of_shift = even.sum(dim=(1, 2)).sum(dim=0)
        _pass_where_positive(even, lead, 0, grad_input=odd)
        even -= odd
        return both, of_shift


class _TapMoments(torch.autograd.Function):
    """Of the nine blocks of products, only those at lags 0, 1 and 2 need computing.

    The rest repeat them, but for the end of the window that each outer tap misses.
    """

    @staticmethod
    def forward(ctx: Any, margined: Tensor) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(margined)
        before, here, after = _delays(margined)
        first, last = _ends(margined)
        total = here.sum(dim=0)
        lag0, lag1, lag2 = here.T @ here, here.T @ after, before.T @ after
        rows = [
            [lag0 - last.T @ last, lag1, lag2],
            [lag1.T, lag0, lag1],
            [lag2.T, lag1.T, lag0 - first.T @ first],
        ]
        sums = torch.cat([total - last.sum(dim=0), total, total - first.sum(dim=0)])
        return sums, torch.cat([torch.cat(row, dim=1) for row in rows])

    @staticmethod
    def backward(ctx: Any, of_sums: Tensor, of_products: Tensor) -> Tensor:
        (margined,) = ctx.saved_tensors
        before, here, after = _delays(margined)
        first, last = _ends(margined)
        of_sums = of_sums.view(3, -1)
        block = (of_products + of_products.T).view(3, first.shape[1], 3, -1).transpose(1, 2)
        lag0 = block[0, 0] + block[1, 1] + block[2, 2]
        lag1, lag2 = block[0, 1] + block[1, 2], block[0, 2]

        result = torch.empty_like(margined)
        result[0], result[-1] = 0, 0
        of_before, of_here, of_after = _delays(result)
        torch.addmm(of_sums.sum(dim=0), here, lag0, out=of_here).addmm_(after, lag1.T)
        of_after.addmm_(here, lag1).addmm_(before, lag2)
        of_before.addmm_(after, lag2.T)
        of_first, of_last = _ends(result)
        of_first -= of_sums[2] + first @ block[2, 2]
        of_last -= of_sums[0] + last @ block[0, 0]
        return result


def _ends(margined: Tensor) -> tuple[Tensor, Tensor]:
    return margined[1, :, 0], margined[-2, :, -1]


def _delays(margined: Tensor) -> list[Tensor]:
    phases = len(margined) - 2
    return [margined[tap : tap + phases].flatten(0, 2) for tap in range(3)]


def pool_and_rectify(maps: Tensor, shift: Tensor) -> Tensor:
    """`max_pool(relu(maps + shift), 2)` for a `shift` (channels,), which halves the phases.

    Pooling comes first, so the other steps touch half as many numbers.
    """
    pooled: Tensor = _PoolAndRectify.apply(maps, shift)  # type: ignore[no-untyped-call]
    return pooled


def tap_moments(margined: Tensor) -> tuple[Tensor, Tensor]:
    """Sums (k,) and sums of products (k, k) of the k = 3 x channels inputs of a convolution."""
    moments: tuple[Tensor, Tensor] = _TapMoments.apply(margined)  # type: ignore[no-untyped-call]
    return moments
