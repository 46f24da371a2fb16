"""DCA-BiGRU: two convolutional paths, attention, and a bidirectional GRU."""

import torch
from torch import Tensor, nn

from faultshot.nn.classifier import Classifier

CHANNELS = 30
HIDDEN = 64


class MetaAcon(nn.Module):
    """`d sigmoid(beta d) + p2 x` with `d = (p1 - p2) x`, on (n, channels, samples).

    A small network sets `beta` for each window and channel, and so how far from linear it is.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.p1 = nn.Parameter(torch.ones(channels, 1))
        self.p2 = nn.Parameter(torch.zeros(channels, 1))
        self.switch = nn.Sequential(nn.Linear(channels, 16), nn.Linear(16, channels), nn.Sigmoid())

    def forward(self, maps: Tensor) -> Tensor:
        beta, gap = self.switch(maps.mean(dim=2))[:, :, None], self.p1 - self.p2
        return maps * torch.addcmul(self.p2, gap, (beta * gap * maps).sigmoid_())


class _Attention(nn.Module):
    """Gates each step, and each channel as a whole, through one bottleneck."""

    def __init__(self) -> None:
        super().__init__()
        self.gates = nn.Sequential(*_layer(CHANNELS, 6, 1), nn.Conv1d(6, CHANNELS, 1), nn.Sigmoid())

    def forward(self, maps: Tensor) -> Tensor:
        gates: Tensor = self.gates(torch.cat([maps, maps.mean(dim=2, keepdim=True)], dim=2))
        return maps * gates[..., :-1] * gates[..., -1:]


class DCABiGRU(Classifier):
    """The product of a path of wide kernels and one of narrow kernels, read in both directions."""

    def __init__(self, labels: int) -> None:
        first, *rest = _layer(1, 50, 18, stride=2)
        wide = nn.Sequential(*rest, *_layer(50, CHANNELS, 10, stride=2), nn.MaxPool1d(2))
        super().__init__(first, wide, nn.Linear(2 * HIDDEN, labels))
        self.narrow = nn.Sequential(
            *_layer(1, 50, 6),
            *_layer(50, 40, 6),
            nn.MaxPool1d(2),
            *_layer(40, CHANNELS, 6),
            *_layer(CHANNELS, CHANNELS, 6, stride=2),
            nn.MaxPool1d(2),
        )
        self.attention = _Attention()
        self.recurrent = nn.GRU(CHANNELS, HIDDEN, batch_first=True, bidirectional=True)

    def embed(self, windows: Tensor) -> Tensor:
        wide, narrow = super().embed(windows), self.narrow(windows[:, None])
        steps = min(wide.shape[2], narrow.shape[2])
        joined = self.attention(wide[..., :steps] * narrow[..., :steps])
        states: Tensor = self.recurrent(joined.transpose(1, 2))[0]
        return states.mean(dim=1)


def _layer(inputs: int, outputs: int, taps: int, *, stride: int = 1) -> list[nn.Module]:
    convolution = nn.Conv1d(inputs, outputs, taps, stride=stride, padding=taps // 2)
    return [convolution, nn.BatchNorm1d(outputs), MetaAcon(outputs)]
