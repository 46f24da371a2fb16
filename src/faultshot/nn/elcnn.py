"""ELCNN: free kernels, a square, a mean over time and one linear layer."""

import torch
from torch import Tensor, nn

from faultshot.nn.energy import EnergyNetwork, KernelLayer


class FreeKernels(KernelLayer):
    """A convolution whose every tap is learned. Each kernel starts as noise of unit energy."""

    def __init__(self, kernels: int, taps: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(kernels, taps) / taps**0.5)

    def taps(self) -> Tensor:
        return self.weight


class ELCNN(EnergyNetwork):
    """The whole classifier."""

    def __init__(
        self, labels: int, *, kernels: int = 8, taps: int = 64, normalise: bool = True
    ) -> None:
        super().__init__(labels, kernels=kernels, normalise=normalise)
        self.convolution = FreeKernels(kernels, taps)

    @property
    def layer(self) -> KernelLayer:
        return self.convolution
