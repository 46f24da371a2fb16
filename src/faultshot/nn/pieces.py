"""Running a network made for short windows on long ones."""

import torch
from torch import Tensor, nn

TINY = 1e-20
"""A row with less variance than this counts as constant, and is not scaled up."""


def standardise(rows: Tensor) -> Tensor:
    """Scale (..., samples), already of moderate size, to zero mean and unit variance."""
    centred = rows - rows.mean(dim=-1, keepdim=True)
    return centred * centred.square().mean(dim=-1, keepdim=True).clamp_min(TINY).rsqrt()


class Pieces(nn.Module):
    """The mean embedding of pieces of `piece` samples that cover a `window`."""

    def __init__(self, network: nn.Module, *, window: int, piece: int) -> None:
        super().__init__()
        self.network = network
        self.piece = piece
        self.count = -(-window // piece)
        self.hop = (window - piece) // max(self.count - 1, 1)

    def forward(self, windows: Tensor) -> Tensor:
        """(n, window) to (n, d)."""
        starts = torch.arange(self.count, device=windows.device) * self.hop
        samples = starts[:, None] + torch.arange(self.piece, device=windows.device)
        pieces = windows.index_select(1, samples.flatten()).reshape(-1, self.piece)
        embeddings: Tensor = self.network(standardise(pieces))
        return embeddings.reshape(-1, self.count, embeddings.shape[1]).mean(dim=1)
