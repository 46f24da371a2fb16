"""A plain convolutional network of four layers."""

from torch import nn

from faultshot.nn.classifier import Classifier, block, dense, rectified

KERNELS = 16


class CNN(Classifier):
    """Convolutions of 16, 32, 64 and 128 channels, pooling to 4 steps, and three dense layers."""

    def __init__(self, labels: int, *, taps: int = 15) -> None:
        first = nn.Conv1d(1, KERNELS, taps, padding=taps // 2)
        body = nn.Sequential(
            *rectified(KERNELS),
            *block(KERNELS, 32, pool=True),
            *block(32, 64),
            *block(64, 128),
            nn.AdaptiveAvgPool1d(4),
            *dense(512, 256, 64),
        )
        super().__init__(first, body, nn.Linear(64, labels))
