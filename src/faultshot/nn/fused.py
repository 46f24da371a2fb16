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


class _LaggedProducts(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, margined: Tensor) -> Tensor:
        ctx.save_for_backward(margined)
        before, here, after = _delays(margined)
        return torch.stack([here.T @ here, here.T @ after, before.T @ after])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        (margined,) = ctx.saved_tensors
        before, here, after = _delays(margined)
        result = torch.zeros_like(margined)
        of_before, of_here, of_after = _delays(result)
        of_here.addmm_(here, gradient[0] + gradient[0].T).addmm_(after, gradient[1].T)
        of_after.addmm_(here, gradient[1]).addmm_(before, gradient[2])
        of_before.addmm_(after, gradient[2].T)
        return result


def _delays(margined: Tensor) -> list[Tensor]:
    phases = len(margined) - 2
    return [margined[tap : tap + phases].flatten(0, 2) for tap in range(3)]


def pool_and_rectify(maps: Tensor, shift: Tensor) -> Tensor:
    """`max_pool(relu(maps + shift), 2)` for a `shift` (channels,), which halves the phases.

    Pooling comes first, so the other steps touch half as many numbers.
    """
    pooled: Tensor = _PoolAndRectify.apply(maps, shift)  # type: ignore[no-untyped-call]
    return pooled


def lagged_products(margined: Tensor) -> Tensor:
    """(3, channels, channels): the sums of `x[t, i] * x[t + lag, j]` for lags 0, 1 and 2."""
    products: Tensor = _LaggedProducts.apply(margined)  # type: ignore[no-untyped-call]
    return products
