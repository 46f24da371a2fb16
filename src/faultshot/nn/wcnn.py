"""W-CNN: the plain network, whose first layer starts as wavelets."""

import torch

from faultshot.nn.cnn import CNN, KERNELS
from faultshot.nn.wkn import TAPS, MorletKernels


class WCNN(CNN):
    """`CNN` with 16 Morlet wavelets of 129 taps at the start. Every tap is then free to learn."""

    def __init__(self, labels: int) -> None:
        super().__init__(labels, taps=TAPS)
        with torch.no_grad():
            self.kernels().copy_(MorletKernels(KERNELS).taps())
