"""WCBDC: a prototypical network with a wavelet convolution and Brownian distance covariance."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from faultshot.arrays import FloatArray
from faultshot.methods.base import Budget, Layout, Tensors, TrainingSet
from faultshot.methods.crops import Crops
from faultshot.methods.devices import choose_device, generator, has_bfloat16, seeded
from faultshot.methods.network import (
    NetworkEncoder,
    load_weights,
    require_converged,
    require_range,
    require_window,
    training_steps,
)
from faultshot.nn.pieces import Pieces
from faultshot.nn.wcbdc import STRIDE, WCBDC
from faultshot.nn.wcbdc_fast import training_pass
from faultshot.nn.wcbdc_folded import FoldedWCBDC

FIXED_LABELS = False
PAPER_WINDOW = 512
SHORTEST_WINDOW = 2 * STRIDE
LONGEST_WINDOW = 4096
"""Memory and time grow with the window, so longer windows are embedded in pieces."""
EPISODES = 600
"""Of the paper's window: under a minute on one core. The paper trains for 10,000."""
DECAYS = (0.7, 0.9)
"""The shares of the episodes after which the learning rate is divided by 10."""
SETTLING_BATCHES, SETTLING_WINDOWS = 10, 50
"""How many batches, of what size, give batch norm its statistics once the weights are final."""


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's."""

    wavelet: bool = True
    """Use the wavelet convolution as the first layer."""
    bdc: bool = True
    """Pool with Brownian distance covariance, instead of flattening the feature maps."""
    ways: int = 5
    shots: int = 5
    queries: int = 5
    learning_rate: float = 1e-3
    mixed_precision: bool = True
    """Train the convolutions in bfloat16 where the hardware has it."""

    def __post_init__(self) -> None:
        require_range(self, "ways", 2, 50)
        require_range(self, "shots", 1, 50)
        require_range(self, "queries", 1, 50)
        require_range(self, "learning_rate", 1e-8, 1)


class PrototypeEncoder(NetworkEncoder[WCBDC]):
    """Classifies by the distance to each label's mean embedding."""

    def inference_module(self) -> nn.Module:
        folded, window = FoldedWCBDC(self.network), self.layout.window
        if _piece(self.layout) == window:
            return folded.eval()
        return Pieces(folded, window=window, piece=_piece(self.layout)).eval()

    def published_scores(self, embeddings: FloatArray, prototypes: FloatArray) -> FloatArray:
        distances = [np.square(embeddings - prototype).sum(axis=1) for prototype in prototypes]
        return -np.stack(distances, axis=1)


def default_window(sample_rate: float, shortest: int) -> int:
    """The paper's 512 samples, whatever the sample rate."""
    return PAPER_WINDOW


def fit(data: TrainingSet, settings: Settings, budget: Budget) -> PrototypeEncoder:
    """Train on episodes of random crops."""
    device = choose_device(budget.device)
    piece = _piece(data.layout)
    episodes = training_steps(budget, EPISODES * PAPER_WINDOW // max(piece, PAPER_WINDOW))
    network = _build(data.layout, settings, budget.seed).to(device)
    crops = Crops(data, piece, generator(budget.seed, device))
    if data.layout.labels > 1:
        _train(network, crops, settings, episodes, budget)
    _settle_norms(network, crops)
    require_converged(network)
    return PrototypeEncoder(network, data.layout, budget.device)


def restore(layout: Layout, settings: Settings, tensors: Tensors, device: str) -> PrototypeEncoder:
    """The encoder that gave `tensors`."""
    return PrototypeEncoder(load_weights(_build(layout, settings, 0), tensors), layout, device)


def episode_loss(embeddings: Tensor, *, ways: int, shots: int) -> Tensor:
    """Cross-entropy of the queries, given (ways x (shots + queries), d) grouped by label."""
    grouped = (embeddings - embeddings.detach().mean(dim=0)).view(ways, -1, embeddings.shape[1])
    prototypes, queries = grouped[:, :shots].mean(dim=1), grouped[:, shots:]
    # A query's own squared length is the same for every label, and drops out of the softmax.
    logits = 2 * queries @ prototypes.T - prototypes.square().sum(dim=1)
    return -functional.log_softmax(logits, dim=2).diagonal(dim1=0, dim2=2).mean()


def _piece(layout: Layout) -> int:
    return layout.window if layout.window <= LONGEST_WINDOW else PAPER_WINDOW


def _build(layout: Layout, settings: Settings, seed: int) -> WCBDC:
    require_window(layout, SHORTEST_WINDOW)
    with seeded(seed):
        return WCBDC(_piece(layout), wavelet=settings.wavelet, bdc=settings.bdc)


@torch.enable_grad()
def _train(network: WCBDC, crops: Crops, settings: Settings, episodes: int, budget: Budget) -> None:
    optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
    bfloat16 = settings.mixed_precision and has_bfloat16(crops.device)
    for episode in budget.progress(range(episodes), total=episodes, description="Training"):
        decays = sum(episode >= share * episodes for share in DECAYS)
        optimiser.param_groups[0]["lr"] = settings.learning_rate / 10**decays
        labels = crops.some_labels(settings.ways)
        windows = crops.draw(labels, settings.shots + settings.queries)
        embeddings = training_pass(network, windows, bfloat16=bfloat16)
        loss = episode_loss(embeddings, ways=len(labels), shots=settings.shots)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()


@torch.no_grad()
def _settle_norms(network: WCBDC, crops: Crops) -> None:
    """Replace the running statistics, which lag behind the weights, by plain means."""
    norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm1d)]
    for batch in range(SETTLING_BATCHES):
        for norm in norms:
            norm.momentum = 1 / (batch + 1)
        labels = crops.some_labels(SETTLING_WINDOWS)
        training_pass(network, crops.draw(labels, SETTLING_WINDOWS // len(labels)))
