"""A small encoder on Fourier banks, whose linear layer is solved for in closed form.

Gradient descent on the filters or on the layer fits the training condition more closely,
and carries over to other speeds less well.
"""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from faultshot.arrays import FloatArray
from faultshot.methods.base import Budget, Layout, Tensors, TrainingSet
from faultshot.methods.crops import Crops
from faultshot.methods.devices import choose_device, full_precision, generator
from faultshot.methods.network import (
    NetworkEncoder,
    load_weights,
    require_range,
    require_window,
    training_steps,
)
from faultshot.nn.filterbank import FEATURES, LENGTHS, Filterbank

FIXED_LABELS = False
AUGMENT = True
SHORTEST_WINDOW = max(LENGTHS)
WINDOW = 2048
"""The default: long enough to hold a few impacts, while a second still gives several windows."""
STEPS = 32
"""Batches of each label. More change the accuracy by a fraction of a point."""
BATCH_SAMPLES = 2**14
"""Samples in a batch's crops together."""
LEAST_SPREAD = 0.03
"""A floor on the standard deviation of a log energy, about 0.1 dB."""
COSINE_SCALE = 10.0
"""Turns cosines into logits, as cosine classifiers commonly do."""


@dataclass(frozen=True)
class Settings:
    """The regularisation of the linear layer."""

    shrinkage: float = 0.2
    """The least share by which the correlations within labels are drawn towards zero."""
    residual: float = 0.4
    """The weight of directions in which the labels did not differ, but new faults may."""

    def __post_init__(self) -> None:
        require_range(self, "shrinkage", 0.001, 1)
        require_range(self, "residual", 0.001, 1)


class CosineEncoder(NetworkEncoder[Filterbank]):
    """Classifies by the angle to each label's mean embedding."""

    def inference_module(self) -> nn.Module:
        return copy.deepcopy(self.network)

    def published_scores(self, embeddings: FloatArray, prototypes: FloatArray) -> FloatArray:
        lengths = np.outer(np.linalg.norm(embeddings, axis=1), np.linalg.norm(prototypes, axis=1))
        scores: FloatArray = COSINE_SCALE * embeddings @ prototypes.T / np.maximum(lengths, 1e-12)
        return scores


def default_window(sample_rate: float, shortest: int) -> int:
    """2,048 samples, halved until eight windows fit every signal."""
    window = WINDOW
    while window > SHORTEST_WINDOW and 8 * window > shortest:
        window //= 2
    return window


@torch.no_grad()
def fit(data: TrainingSet, settings: Settings, budget: Budget) -> CosineEncoder:
    """Whiten the variation within labels, and stress the directions that tell labels apart."""
    layout = data.layout
    device = choose_device(budget.device)
    network = _build(layout).to(device)
    crops = Crops(data, layout.window, generator(budget.seed, device))
    steps = min(training_steps(budget, STEPS), STEPS)
    batch = max(2, BATCH_SAMPLES // layout.window)
    with full_precision(device):
        means, within = _moments(network, crops, steps, batch, budget)

    # Crops that overlap tell nothing new, and few windows cannot fix many correlations.
    disjoint = sum(signal.size // layout.window for signal in data.signals)
    freedom = min(disjoint, steps * batch * layout.labels) - layout.labels
    whitening = _whitening(within, max(settings.shrinkage, FEATURES / (FEATURES + freedom)))
    centre = means.mean(dim=0)
    between = torch.linalg.svd((means - centre) @ whitening, full_matrices=False).Vh
    between = between[: layout.labels - 1]
    stressed = settings.residual * whitening + (1 - settings.residual) * (
        whitening @ between.T @ between
    )
    network.centre.copy_(centre)
    network.projection.copy_(stressed / FEATURES**0.5)
    return CosineEncoder(network, layout, budget.device)


def restore(layout: Layout, settings: Settings, tensors: Tensors, device: str) -> CosineEncoder:
    """The encoder that gave `tensors`."""
    return CosineEncoder(load_weights(_build(layout), tensors), layout, device)


def _build(layout: Layout) -> Filterbank:
    require_window(layout, SHORTEST_WINDOW)
    # A lone label lies at the centre, so only an embedding's length shows a new state.
    return Filterbank(unit_length=layout.labels > 1)


def _moments(
    network: Filterbank, crops: Crops, steps: int, batch: int, budget: Budget
) -> tuple[Tensor, Tensor]:
    """Each label's mean features, and their covariance within labels, in float64."""
    labels = torch.arange(crops.labels, device=crops.device)
    sums = torch.zeros(crops.labels, FEATURES, dtype=torch.float64, device=crops.device)
    products = sums.new_zeros(FEATURES, FEATURES)
    for _ in budget.progress(range(steps), total=steps, description="Training"):
        for label in range(crops.labels):
            features = network.features(crops.draw(labels[label : label + 1], batch)).double()
            sums[label] += features.sum(dim=0)
            products.addmm_(features.T, features)
    means = sums / (steps * batch)
    return means, (products / (steps * batch) - means.T @ means) / crops.labels


def _whitening(covariance: Tensor, shrinkage: float) -> Tensor:
    spread = (covariance.diagonal() + LEAST_SPREAD**2).sqrt()
    variances, axes = torch.linalg.eigh(covariance / torch.outer(spread, spread))
    shrunk = (1 - shrinkage) * variances.clamp_min(0) + shrinkage
    whitening: Tensor = (axes * shrunk.rsqrt()) @ axes.T / spread[:, None]
    return whitening
