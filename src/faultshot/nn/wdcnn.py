"""WDCNN: a deep network of small kernels behind one layer of wide ones."""

import math

from torch import nn

from faultshot.nn.classifier import Classifier, block, rectified

STRIDE = 16


class WDCNN(Classifier):
    """For exactly `samples` points: a layer of 64 taps, four of 3, and 100 dense units."""

    def __init__(self, labels: int, *, samples: int = 2048) -> None:
        steps = math.ceil(samples // STRIDE / 2**4)
        # The last convolution has no padding, unless the window leaves it too little.
        padding = int(steps < 4)
        first = nn.Conv1d(1, 16, 64, stride=STRIDE, padding=24)
        body = nn.Sequential(
            *rectified(16, pool=True),
            *block(16, 32, pool=True),
            *block(32, 64, pool=True),
            *block(64, 64, pool=True),
            nn.Conv1d(64, 64, 3, padding=padding),
            *rectified(64, pool=True),
            nn.Flatten(),
            nn.Linear(64 * math.ceil((steps - 2 + 2 * padding) / 2), 100),
            *rectified(100),
        )
        super().__init__(first, body, nn.Linear(100, labels))
