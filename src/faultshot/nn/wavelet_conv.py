"""The wavelet convolution (WC) of WCBDC, equations 12 to 14 of the paper."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faultshot.nn.wavelet_transform import WaveletTransform


class WaveletConv(nn.Module):
    """A 3-tap convolution of the signal, plus one of each of two wavelet bands.

    With `(L1, H1) = DWT(x)` and `(L2, H2) = DWT(H1)`, channel c is
    `k0[c] * x + b[c] + IWT(k1[c] * L1, IWT(k2[c] * L2, H2))`.
    """

    def __init__(self, channels: int = 32, *, wavelet: str = "db10", bias: bool = True) -> None:
        super().__init__()
        self.transform = WaveletTransform(wavelet)
        self.direct = nn.Conv1d(1, channels, 3, padding=1, bias=bias)
        self.first_level = nn.Conv1d(1, channels, 3, padding=1, bias=False)
        self.second_level = nn.Conv1d(1, channels, 3, padding=1, bias=False)

    def forward(self, signal: Tensor) -> Tensor:
        """(n, 1, samples) to (n, channels, samples), for a multiple of 4 samples."""
        low1, high1 = self.transform(signal)
        low2, high2 = self.transform(high1)
        inner = self.transform.inverse(self.second_level(low2), high2)
        outer = self.transform.inverse(self.first_level(low1), inner)
        return torch.add(self.direct(signal), outer)

    def basis(self, signal: Tensor) -> Tensor:
        """Ten signals (n, 10, samples) that no learned tap affects.

        The layer is linear in its taps, so `forward` equals `mixture() @ basis(signal)` plus
        the bias, and training need not run the inverse transforms for every channel.
        """
        low1, high1 = self.transform(signal)
        low2, high2 = self.transform(high1)
        inner = self.transform.inverse(*_apart(delayed_copies(low2), high2))
        outer = self.transform.inverse(*_apart(delayed_copies(low1), inner))
        return torch.cat([delayed_copies(signal), outer], dim=1)

    def mixture(self) -> Tensor:
        """(channels, 10): the weight of each basis signal in each channel."""
        taps = [conv.weight[:, 0] for conv in (self.direct, self.first_level, self.second_level)]
        return functional.pad(torch.cat(taps, dim=1), (0, 1), value=1.0)


def delayed_copies(signal: Tensor) -> Tensor:
    """(n, 1, samples) to (n, 3, samples): what each tap of a zero-padded convolution sees."""
    padded = functional.pad(signal, (1, 1))
    return torch.cat([padded[..., :-2], signal, padded[..., 2:]], dim=1)


def _apart(low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
    """Pad both bands with silent channels, so that each channel is reconstructed alone."""
    return (
        functional.pad(low, (0, 0, 0, high.shape[1])),
        functional.pad(high, (0, 0, low.shape[1], 0)),
    )
