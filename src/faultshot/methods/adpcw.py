"""ADPCW-ELCNN, trained through the autocorrelation of each window."""

import copy
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from faultshot.arrays import FloatArray
from faultshot.methods.base import Budget, Layout, Tensors, TrainingSet
from faultshot.methods.crops import live_channels
from faultshot.methods.devices import choose_device, generator, seeded
from faultshot.methods.holdout import hold_out
from faultshot.methods.network import (
    NetworkEncoder,
    load_weights,
    require_converged,
    require_range,
    require_window,
    training_steps,
)
from faultshot.nn.adaptive_wavelets import autocorrelation
from faultshot.nn.adpcw import ADPCW, FLOOR, FoldedADPCW
from faultshot.signals.windows import standardise

FIXED_LABELS = True
PAPER_WINDOW = 32768
SHORTEST_WINDOW = 32
STEPS = 3000
"""The most training steps, a few seconds' worth. Early stopping usually comes first."""
EPOCH = 25
"""Steps between validations. One pass over a few dozen windows would be too short to judge."""
DECAY = 0.98
"""The learning rate's factor for each epoch. The paper does not give its schedule."""
OVERLAP = 2
"""Windows that cover each sample of a part."""
MOST_WINDOWS = 4096
"""Windows kept of a part, shared equally by the labels. Their autocorrelations take 34 MB."""


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's, but for `normalise`."""

    kernels: int = 8
    normalise: bool = True
    """Take the logarithm of the energies and batch-normalise it. False is the published form."""
    learning_rate: float = 0.01
    batch: int = 64
    patience: int = 10
    """Epochs without a better validation loss after which training stops."""

    def __post_init__(self) -> None:
        require_range(self, "kernels", 1, 256)
        require_range(self, "learning_rate", 1e-8, 1)
        require_range(self, "batch", 2, MOST_WINDOWS)
        require_range(self, "patience", 1)


@dataclass(frozen=True)
class _Part:
    """The windows of a training or validation part."""

    correlations: Tensor
    labels: Tensor
    weights: Tensor
    """They sum to 1, and to the same for every label."""


class _Shortcut(nn.Module):
    """The network's features by FFT, which is far quicker than its convolution."""

    def __init__(self, network: ADPCW) -> None:
        super().__init__()
        self.network = copy.deepcopy(network)

    def forward(self, windows: Tensor) -> Tensor:
        return self.network.features(self.network.wavelets.energies(_correlate(windows)))


class EnergyEncoder(NetworkEncoder[ADPCW]):
    """Embeds a window as the features that the linear layer sees."""

    def inference_module(self) -> nn.Module:
        return FoldedADPCW(self.network).eval()

    def _fastest_module(self) -> nn.Module:
        return _Shortcut(self.network)

    def published_scores(self, embeddings: FloatArray, prototypes: FloatArray) -> FloatArray:
        layer = self.network.classifier
        scores: FloatArray = embeddings @ layer.weight.numpy().T + layer.bias.numpy()
        return scores


def default_window(sample_rate: float, shortest: int) -> int:
    """The paper's 32,768 samples, halved until it fits a second, and four fit every signal."""
    longest = min(PAPER_WINDOW, sample_rate, shortest / 4)
    return 1 << int(math.log2(max(longest, SHORTEST_WINDOW)))


def fit(data: TrainingSet, settings: Settings, budget: Budget) -> EnergyEncoder:
    """Train until the loss on a held-out part stops falling, and keep the best weights."""
    device = choose_device(budget.device)
    steps = training_steps(budget, STEPS)
    network = _build(data.layout, settings, budget.seed).to(device)
    first, second = hold_out(data)
    training = _prepare(first, device)
    if data.layout.labels > 1:
        # With nothing to hold out, the training loss tells when there is no more to learn.
        validation = _prepare(second, device) if second.signals else training
        _train(network, training, validation, settings, steps, budget)
    _settle_norm(network, training)
    require_converged(network)
    return EnergyEncoder(network, data.layout, budget.device)


def restore(layout: Layout, settings: Settings, tensors: Tensors, device: str) -> EnergyEncoder:
    """The encoder that gave `tensors`."""
    return EnergyEncoder(load_weights(_build(layout, settings, 0), tensors), layout, device)


def _build(layout: Layout, settings: Settings, seed: int) -> ADPCW:
    require_window(layout, SHORTEST_WINDOW)
    with seeded(seed):
        return ADPCW(layout.labels, kernels=settings.kernels, normalise=settings.normalise)


def _correlate(windows: Tensor) -> Tensor:
    """In float64: the energy of a quiet band is a small difference of large products."""
    return autocorrelation(windows.double())


def _prepare(data: TrainingSet, device: torch.device) -> _Part:
    window = data.layout.window
    rows: dict[int, list[FloatArray]] = {}
    for signal, label in zip(data.signals, data.labels, strict=True):
        rows.setdefault(label, []).extend(live_channels(signal))
    correlations, labels, weights = [], [], []
    for label, own in rows.items():
        counts = np.array([OVERLAP * (len(row) - window) // window + 1 for row in own])
        ends = counts.cumsum()
        kept = min(ends[-1], max(1, MOST_WINDOWS // len(rows)))
        for rank in np.linspace(0, ends[-1] - 1, kept).astype(int):
            index = np.searchsorted(ends, rank, side="right")
            start = (rank - ends[index] + counts[index]) * window // OVERLAP
            scaled = standardise(own[index][start : start + window])
            correlations.append(_correlate(torch.from_numpy(scaled)))
        labels += [label] * kept
        weights += [1 / kept / len(rows)] * kept
    return _Part(
        torch.stack(correlations).to(device),
        torch.tensor(labels, device=device),
        torch.tensor(weights, dtype=torch.float32, device=device),
    )


@torch.enable_grad()
def _train(
    network: ADPCW,
    training: _Part,
    validation: _Part,
    settings: Settings,
    steps: int,
    budget: Budget,
) -> None:
    optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
    random = generator(budget.seed, training.labels.device)
    best, lowest, waited = copy.deepcopy(network.state_dict()), math.inf, 0
    epochs = math.ceil(steps / EPOCH)
    for epoch in budget.progress(range(epochs), total=epochs, description="Training"):
        optimiser.param_groups[0]["lr"] = settings.learning_rate * DECAY**epoch
        size = min(EPOCH, steps - epoch * EPOCH) * settings.batch
        drawn = torch.multinomial(training.weights, size, replacement=True, generator=random)
        network.train()
        for batch in drawn.split(settings.batch):  # type: ignore[no-untyped-call]
            logits = network.shortcut(training.correlations[batch])
            optimiser.zero_grad()
            functional.cross_entropy(logits, training.labels[batch]).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        _settle_norm(network, training)
        loss = _loss(network, validation)
        waited += 1
        if loss < lowest:
            best, lowest, waited = copy.deepcopy(network.state_dict()), loss, 0
        if waited >= settings.patience:
            break
    network.load_state_dict(best)


@torch.no_grad()
def _loss(network: ADPCW, part: _Part) -> float:
    logits = network.eval().shortcut(part.correlations)
    return float(functional.cross_entropy(logits, part.labels, reduction="none") @ part.weights)


@torch.no_grad()
def _settle_norm(network: ADPCW, part: _Part) -> None:
    """Give batch norm the statistics of the whole part, as running ones lag behind the kernels."""
    if network.norm is not None:
        logs = (network.wavelets.energies(part.correlations) + FLOOR).log().float()
        network.norm.running_mean = part.weights @ logs
        network.norm.running_var = part.weights @ (logs - network.norm.running_mean).square()
