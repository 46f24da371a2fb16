"""ADPCW-ELCNN: adaptive wavelets, a square, a mean over time and one linear layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faultshot.nn.adaptive_wavelets import AdaptiveWavelets
from faultshot.nn.folding import affine

FLOOR = 1e-6
"""Added before the logarithm: 60 dB below what unit white noise gives."""


class ADPCW(nn.Module):
    """The whole classifier.

    `normalise` takes the logarithm of the energies and batch-normalises it. Without it, this
    is the published form.
    """

    def __init__(self, labels: int, *, kernels: int = 8, normalise: bool = True) -> None:
        super().__init__()
        self.wavelets = AdaptiveWavelets(kernels)
        self.norm = nn.BatchNorm1d(kernels) if normalise else None
        self.classifier = nn.Linear(kernels, labels)

    def features(self, energies: Tensor) -> Tensor:
        """What the linear layer sees of the energies (n, kernels)."""
        energies = energies.to(self.classifier.weight.dtype)
        features: Tensor = energies if self.norm is None else self.norm((energies + FLOOR).log())
        return features

    def forward(self, windows: Tensor) -> Tensor:
        """Logits (n, labels) of standardised (n, samples), by convolution."""
        energies = self.wavelets(windows).square().sum(dim=2) / windows.shape[1]
        logits: Tensor = self.classifier(self.features(energies))
        return logits

    def shortcut(self, correlations: Tensor) -> Tensor:
        """The same logits from `autocorrelation(windows)`."""
        logits: Tensor = self.classifier(self.features(self.wavelets.energies(correlations)))
        return logits


class FoldedADPCW(nn.Module):
    """A trained network's features by plain convolution, with its kernels as fixed taps."""

    taps: Tensor
    scale: Tensor | None
    shift: Tensor | None

    def __init__(self, network: ADPCW) -> None:
        super().__init__()
        taps = network.wavelets.taps().detach()
        self.register_buffer("taps", taps[:, None, taps.any(dim=0)])
        scale, shift = (None, None) if network.norm is None else affine(network.norm)
        self.register_buffer("scale", scale)
        self.register_buffer("shift", shift)

    def forward(self, windows: Tensor) -> Tensor:
        """Standardised (n, samples) to (n, kernels)."""
        maps = functional.conv1d(windows[:, None], self.taps, padding=self.taps.shape[-1] - 1)
        energies = (maps * maps).sum(dim=2) / windows.shape[1]
        if self.scale is None or self.shift is None:
            return energies
        return torch.log(energies + FLOOR) * self.scale + self.shift
