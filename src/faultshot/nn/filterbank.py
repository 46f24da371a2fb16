"""Band energies at three time resolutions, and a linear map fitted to the labels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

LENGTHS = (256, 64, 16)
"""Taps of each bank's filters. Long ones resolve resonances, and short ones impacts."""
FEATURES = sum(LENGTHS)
FLOOR = 1e-7
"""Added before a logarithm: about 65 dB below what unit white noise gives."""


class FourierBank(nn.Module):
    """`length / 2` complex filters under a Hann window, spread evenly up to half the rate."""

    taps: Tensor

    def __init__(self, length: int) -> None:
        super().__init__()
        time = (torch.arange(length, dtype=torch.float64) + 0.5) / length
        phases = 2 * torch.pi * (torch.arange(length // 2)[:, None] + 0.5) * time
        taps = torch.cat([phases.cos(), phases.sin()]) * (torch.pi * time).sin().square()
        self.register_buffer("taps", taps[:, None].float() / length**0.5, persistent=False)

    def forward(self, windows: Tensor) -> Tensor:
        """(n, samples) to (n, length): each band's log mean energy, then its mean log energy.

        The two differ by more in a band that comes in bursts than in a steady one.
        """
        length = self.taps.shape[-1]
        # Without the padding, the taper would hide a good part of a short window.
        parts = functional.conv1d(
            windows[:, None], self.taps, stride=length // 4, padding=length // 4
        ).square()
        energies = parts[:, : length // 2] + parts[:, length // 2 :] + FLOOR
        return torch.cat([energies.mean(dim=2).log(), energies.log().mean(dim=2)], dim=1)


class Filterbank(nn.Module):
    """Three Fourier banks, centring, a linear layer and, with `unit_length`, normalisation."""

    centre: Tensor

    def __init__(self, *, unit_length: bool = True) -> None:
        super().__init__()
        self.unit_length = unit_length
        self.banks = nn.ModuleList(FourierBank(length) for length in LENGTHS)
        self.register_buffer("centre", torch.zeros(FEATURES))
        self.projection = nn.Parameter(torch.eye(FEATURES))

    def features(self, windows: Tensor) -> Tensor:
        """Standardised (n, samples) to (n, 336) log energies."""
        return torch.cat([bank(windows) for bank in self.banks], dim=1)

    def forward(self, windows: Tensor) -> Tensor:
        """Standardised (n, samples) to embeddings (n, 336)."""
        embeddings = (self.features(windows) - self.centre) @ self.projection
        return functional.normalize(embeddings, dim=1) if self.unit_length else embeddings
