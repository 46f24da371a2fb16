"""Three steps of the fast training pass, with backward passes written by hand.

Feature maps have the layout of `faultshot.nn.polyphase`.
"""

from typing import Any

import torch
from torch import Tensor

from faultshot.nn.bdc import EPSILON, BrownianDistanceCovariance, double_centred
from faultshot.nn.polyphase import delays

_pass_where_positive = torch.ops.aten.threshold_backward.grad_input


class _PoolAndRectify(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, shift: Tensor) -> Tensor:
        even, odd = maps[:, 0::2], maps[:, 1::2]
        pooled = torch.maximum(even, odd).add_(shift.to(maps.dtype)).relu_()
        ctx.save_for_backward(odd - even, pooled)
        return pooled

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        lead, pooled = ctx.saved_tensors
        both = pooled.new_empty(len(pooled), 2 * pooled.shape[1], *pooled.shape[2:])
        even, odd = both[:, 0::2], both[:, 1::2]
        _pass_where_positive(gradient, pooled, 0, grad_input=even)
        of_shift = even.sum(dim=(2, 3)).sum(dim=(0, 1))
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
        before, here, after = _rows(margined)
        first, last = (end.flatten(0, 1) for end in _ends(margined))
        total = here.sum(dim=1).sum(dim=0)
        pairs = (here, here), (here, after), (before, after)
        lag0, lag1, lag2 = ((left.mT @ right).sum(dim=0) for left, right in pairs)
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
        before, here, after = _rows(margined)
        first, last = _ends(margined)
        of_sums = of_sums.view(3, -1)
        block = (of_products + of_products.T).view(3, first.shape[-1], 3, -1).transpose(1, 2)
        lag0 = block[0, 0] + block[1, 1] + block[2, 2]
        lag1, lag2 = block[0, 1] + block[1, 2], block[0, 2]
        lag0, lag1, lag2 = (lag.expand(len(here), -1, -1) for lag in (lag0, lag1, lag2))

        result = torch.zeros_like(margined)
        of_before, of_here, of_after = _rows(result)
        of_here += torch.baddbmm(of_sums.sum(dim=0), here, lag0).baddbmm_(after, lag1.mT)
        of_after += torch.bmm(here, lag1).baddbmm_(before, lag2)
        of_before += torch.bmm(after, lag2.mT)
        of_first, of_last = _ends(result)
        of_first -= of_sums[2] + first @ block[2, 2]
        of_last -= of_sums[0] + last @ block[0, 0]
        return result


class _CentredDistances(torch.autograd.Function):
    """BDC of (n, length, channels) at a temperature of 1. Its matrices are symmetric."""

    @staticmethod
    def forward(ctx: Any, maps: Tensor, triangle: Tensor) -> Tensor:
        gram = maps.mT @ maps
        squares = gram.diagonal(dim1=1, dim2=2).contiguous()
        distances = torch.sub(squares[:, :, None], gram, alpha=2).add_(squares[:, None])
        distances.relu_().add_(EPSILON).sqrt_()
        ctx.save_for_backward(maps, triangle, distances)
        return double_centred(distances).flatten(1).index_select(1, triangle)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        maps, triangle, distances = ctx.saved_tensors
        upper = torch.zeros_like(distances)
        upper.flatten(1).index_copy_(1, triangle, gradient)
        pulls = double_centred(upper + upper.mT).div_(distances)
        pulls.diagonal(dim1=1, dim2=2).zero_()
        return torch.baddbmm(maps * pulls.sum(dim=2)[:, None], maps, pulls, alpha=-1), None


def _ends(margined: Tensor) -> tuple[Tensor, Tensor]:
    return margined[:, 1, :, 0], margined[:, -2, :, -1]


def _rows(margined: Tensor) -> list[Tensor]:
    return [delayed.flatten(1, 3) for delayed in delays(margined)]


def pool_and_rectify(maps: Tensor, shift: Tensor) -> Tensor:
    """`max_pool(relu(maps + shift), 2)` for a `shift` (channels,), which halves the phases.

    Pooling comes first, so the other steps touch half as many numbers.
    """
    pooled: Tensor = _PoolAndRectify.apply(maps, shift)  # type: ignore[no-untyped-call]
    return pooled


def distance_covariance(pooling: BrownianDistanceCovariance, maps: Tensor) -> Tensor:
    """`pooling(maps.mT)` for (n, length, channels)."""
    scaled = (maps - maps.mean(dim=2, keepdim=True)) * (pooling.log_temperature / 2).exp()
    embeddings: Tensor = _CentredDistances.apply(scaled, pooling.triangle)  # type: ignore[no-untyped-call]
    return embeddings


def tap_moments(margined: Tensor) -> tuple[Tensor, Tensor]:
    """Sums (k,) and sums of products (k, k) of the k = 3 x channels inputs of a convolution."""
    moments: tuple[Tensor, Tensor] = _TapMoments.apply(margined)  # type: ignore[no-untyped-call]
    return moments
