"""WCBDC's second and third convolutions, with the pooling between them, as one autograd step.

The 256-channel maps between the two hold most of the network's numbers. Here they are made a
share at a time in buffers that stay in the cache, and they are touched as seldom as possible.
Maps have the layout of `faultshot.nn.polyphase`.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from faultshot.nn.polyphase import mix, toom_cook

PHASES = 8
"""The samples of a tile before the pooling."""
CACHED_TILES = 200
"""Tiles that a CPU takes through the wide maps at once. Their buffers then take about 4 MB."""
SHARED_TILES = 800
"""The same on several threads, which gain little from sharing smaller products."""

_pass_where_positive = torch.ops.aten.threshold_backward.grad_input


def wide_block(margined: Tensor, widening: Tensor, shift: Tensor, narrowing: Tensor) -> Tensor:
    """`narrowing(max_pool(relu(widening(maps) + shift)))`, given `with_margins(maps)`.

    The kernels are (3, inputs, outputs). `add_margins` completes the result.
    """
    like = margined.dtype, margined.device
    to_samples, for_widening, from_samples = toom_cook(PHASES, *like)
    to_points, for_narrowing, from_points = toom_cook(PHASES // 2, *like)
    even, odd = to_samples.T[0::2], to_samples.T[1::2]
    products = _WideBlock.apply(  # type: ignore[no-untyped-call]
        mix(from_samples.T, margined).flatten(1, 2),
        mix(for_widening, widening),
        shift,
        mix(for_narrowing, narrowing.flip(0)),
        torch.cat([even, odd - even]),
        to_points,
    )
    return mix(from_points, products).view(-1, *margined.shape[1:3], products.shape[-1])


class _WideBlock(torch.autograd.Function):
    """Takes and gives values at Winograd's points, each (points, tiles, channels).

    `to_pairs` turns the first products into the even samples, and then each odd sample's lead
    over its even one. The pooled value is `relu(even + relu(lead))`. Only that is kept for the
    backward pass, with the sign of the lead, which says where its gradient goes.
    """

    @staticmethod
    def forward(
        ctx: Any,
        inputs: Tensor,
        first: Tensor,
        shift: Tensor,
        second: Tensor,
        to_pairs: Tensor,
        to_points: Tensor,
    ) -> Tensor:
        results, kept = [], []
        for part, products, pairs in _shares(inputs, len(shift)):
            torch.bmm(part, first, out=products)
            products[1] += shift  # What is added at the point 1 is added to every sample.
            even, lead = _mix_into(pairs, to_pairs, products).chunk(2)
            pooled = lead.relu().add_(even).relu_()
            results.append(torch.bmm(_mix_into(products, to_points, pooled), second))
            kept.append(pooled.copysign_(lead))
        ctx.save_for_backward(inputs, first, second, to_pairs, to_points, *kept)
        return torch.cat(results, dim=1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, first, second, to_pairs, to_points, *kept = ctx.saved_tensors
        of_inputs, of_shift = [], inputs.new_zeros(first.shape[2])
        of_first, of_second = torch.zeros_like(first), torch.zeros_like(second)
        of_results = torch.split(gradient, [signed.shape[1] for signed in kept], dim=1)
        for (part, products, pairs), signed, of_result in zip(
            _shares(inputs, len(of_shift)), kept, of_results, strict=True
        ):
            of_even, of_lead = pairs.chunk(2)
            pooled = torch.abs(signed, out=of_lead)
            points = _mix_into(products, to_points, pooled)
            of_second.baddbmm_(points.mT, of_result)
            _mix_into(of_even, to_points.T, torch.bmm(of_result, second.mT, out=points))
            _pass_where_positive(of_even, pooled, 0, grad_input=of_even)
            _pass_where_positive(of_even, signed, 0, grad_input=of_lead)
            of_products = _mix_into(products, to_pairs.T, pairs)
            of_shift += of_products[1].sum(dim=0)
            of_first.baddbmm_(part.mT, of_products)
            of_inputs.append(torch.bmm(of_products, first.mT))
        return torch.cat(of_inputs, dim=1), of_first, of_shift, of_second, None, None


def _shares(inputs: Tensor, width: int) -> Iterator[tuple[Tensor, ...]]:
    """Each share of the tiles, with buffers for its products and its pairs. All use one memory."""
    tiles = CACHED_TILES if torch.get_num_threads() == 1 else SHARED_TILES
    parts = torch.split(inputs, inputs.shape[1] if inputs.is_cuda else tiles, dim=1)
    rows = [len(inputs), PHASES]
    memory = inputs.new_empty(sum(rows) * parts[0].shape[1] * width)
    for part in parts:
        used = memory[: sum(rows) * part.shape[1] * width]
        yield part, *torch.split(used.view(sum(rows), -1, width), rows)


def _mix_into(buffer: Tensor, matrix: Tensor, blocks: Tensor) -> Tensor:
    """`mix(matrix, blocks)`, written to the start of `buffer`."""
    result = buffer[: len(matrix)]
    torch.mm(matrix, blocks.flatten(1), out=result.flatten(1))
    return result
