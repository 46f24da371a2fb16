"""WaveletKernelNet: Morlet kernels with a learned scale and shift, before a LeNet."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from faultshot.nn.classifier import Classifier, block, dense, rectified

TAPS = 129
FIRST_SCALES = (2.0, 48.0)
"""In samples. The kernels start tuned from 0.4 down to 0.017 of the sample rate."""
CARRIER = 5.0
"""Radians in one scale: the usual Morlet wavelet, whose mean is then nearly zero."""


class MorletKernels(nn.Module):
    """A convolution with kernels `psi((n - b) / a)` of unit energy, which keeps the length."""

    time: Tensor

    def __init__(self, kernels: int) -> None:
        super().__init__()
        low, high = FIRST_SCALES
        self.log_scales = nn.Parameter(torch.linspace(math.log(low), math.log(high), kernels))
        self.shifts = nn.Parameter(torch.zeros(kernels))
        self.register_buffer("time", torch.arange(TAPS) - TAPS // 2, persistent=False)

    def taps(self) -> Tensor:
        """(kernels, 129)."""
        place = (self.time - self.shifts[:, None]) / self.log_scales.exp()[:, None]
        # Past 8 scales the envelope is under 1e-13, and smaller numbers slow a CPU down.
        envelope = (-place.square().clamp_max(64.0) / 2).exp()
        return functional.normalize(envelope * (CARRIER * place).cos(), dim=1)

    def forward(self, signal: Tensor) -> Tensor:
        """(n, 1, samples) to (n, kernels, samples)."""
        return functional.conv1d(signal, self.taps()[:, None], padding=TAPS // 2)


class WKN(Classifier):
    """32 Morlet kernels, a convolution of 16 channels, and dense layers of 120 and 84."""

    def __init__(self, labels: int) -> None:
        body = nn.Sequential(
            *rectified(32, pool=True),
            *block(32, 16, 5),
            nn.AdaptiveAvgPool1d(4),
            *dense(64, 120, 84),
        )
        super().__init__(MorletKernels(32), body, nn.Linear(84, labels))

    def kernels(self) -> Tensor:
        assert isinstance(self.first, MorletKernels)
        return self.first.taps()
