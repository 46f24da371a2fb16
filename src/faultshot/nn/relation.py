"""The relation network: a learned comparison of a query's feature maps with each label's."""

import math

from torch import Tensor, nn
from torch.nn import functional

from faultshot.nn.wcbdc import CHANNELS, STRIDE, WCBDC

HIDDEN = 8
"""Units between the relation module's convolutions and its score."""


class RelationNetwork(nn.Module):
    """The plain backbone, then two blocks and two dense layers on each pair of maps."""

    def __init__(self, window: int = 512) -> None:
        super().__init__()
        channels = CHANNELS[-1]
        self.backbone = WCBDC(window, wavelet=False, bdc=False)
        self.joining = nn.Conv1d(2 * channels, channels, 3, padding=1, bias=False)
        self.relation = nn.Sequential(
            *_after_convolution(channels),
            nn.Conv1d(channels, channels, 3, padding=1, bias=False),
            *_after_convolution(channels),
            nn.Flatten(),
            nn.Linear(channels * math.ceil(window // STRIDE / 4), HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, 1),
        )

    def forward(self, supports: Tensor, queries: Tensor) -> Tensor:
        """The backbone's (ways, shots, d) and (n, d) to (n, ways), before the sigmoid."""
        # A convolution of joined maps is the sum of one of each, so none is run for every pair.
        of_labels, of_queries = (
            functional.conv1d(rows.reshape(len(rows), CHANNELS[-1], -1), taps, padding=1)
            for rows, taps in zip(
                (supports.mean(dim=1), queries), self.joining.weight.chunk(2, dim=1), strict=True
            )
        )
        scores: Tensor = self.relation((of_queries[:, None] + of_labels).flatten(0, 1))
        return scores.view(len(queries), len(supports))


def _after_convolution(channels: int) -> list[nn.Module]:
    return [nn.BatchNorm1d(channels), nn.MaxPool1d(2, ceil_mode=True), nn.ReLU()]
