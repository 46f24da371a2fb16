"""Training and running the single-layer networks, through the autocorrelation of each window."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from faultshot.arrays import FloatArray
from faultshot.methods.base import Budget, TrainingSet
from faultshot.methods.devices import choose_device, generator
from faultshot.methods.holdout import divide
from faultshot.methods.network import (
    NetworkEncoder,
    require_converged,
    require_range,
    training_steps,
)
from faultshot.methods.supervised import (
    Part,
    Trainer,
    TrainerSettings,
    cut_part,
    decayed,
    fitting_window,
    linear_scores,
)
from faultshot.nn.energy import FLOOR, EnergyNetwork, FoldedEnergies, autocorrelation

PAPER_WINDOW = 32768
STEPS = 3000
"""The most training steps, a few seconds' worth. Early stopping usually comes first."""
MOST_WINDOWS = 4096
"""The most windows used for training, or for validation. Their autocorrelations take 34 MB."""


@dataclass(frozen=True)
class EnergySettings(TrainerSettings):
    """The defaults are those of the ADPCW-ELCNN paper, but for `normalise`."""

    kernels: int = 8
    normalise: bool = True
    """Take the logarithm of the energies and batch-normalise it. False is the published form."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range(self, "kernels", 1, 256)


class _Shortcut(nn.Module):
    """The network's features by FFT, which is far quicker than its convolution."""

    def __init__(self, network: EnergyNetwork) -> None:
        super().__init__()
        self.network = copy.deepcopy(network)

    def forward(self, windows: Tensor) -> Tensor:
        return self.network.features(self.network.layer.energies(_correlate(windows)))


class EnergyEncoder(NetworkEncoder[EnergyNetwork]):
    """Embeds a window as the features that the linear layer sees."""

    def inference_module(self) -> nn.Module:
        return FoldedEnergies(self.network).eval()

    def _fastest_module(self) -> nn.Module:
        return _Shortcut(self.network)

    def published_scores(self, embeddings: FloatArray, prototypes: FloatArray) -> FloatArray:
        return linear_scores(self.network.classifier, embeddings)


@dataclass(frozen=True)
class _Objective:
    """Batches of fixed windows, drawn so that the labels are equally likely."""

    network: EnergyNetwork
    part: Part
    batch: int
    random: torch.Generator

    def losses(self, steps: int) -> Iterator[Tensor]:
        part, size = self.part, steps * self.batch
        drawn = torch.multinomial(part.weights, size, replacement=True, generator=self.random)
        for batch in torch.split(drawn, self.batch):
            yield functional.cross_entropy(self.logits(part.inputs[batch]), part.labels[batch])

    @torch.no_grad()
    def update_batch_norm(self) -> None:
        if (norm := self.network.norm) is not None:
            logs = (self.network.layer.energies(self.part.inputs) + FLOOR).log().float()
            norm.running_mean = self.part.weights @ logs
            norm.running_var = self.part.weights @ (logs - norm.running_mean).square()

    def logits(self, inputs: Tensor) -> Tensor:
        return self.network.shortcut(inputs)


def default_window(sample_rate: float, shortest: int) -> int:
    """The paper's 32,768 samples, halved until it fits a second, and four fit every signal."""
    return fitting_window(min(PAPER_WINDOW, sample_rate), shortest)


def fit_energies(
    network: EnergyNetwork, data: TrainingSet, settings: TrainerSettings, budget: Budget
) -> EnergyEncoder:
    """Train until the loss on a held-out part stops falling, and keep the best weights."""
    device, steps = choose_device(budget.device), training_steps(budget, STEPS)
    encoder = partial(EnergyEncoder, layout=data.layout, device=budget.device)
    training, held = (
        cut_part(part, length=data.layout.window, most=MOST_WINDOWS, form=_correlate, on=device)
        for part in divide(data)
    )
    objective = _Objective(
        network.to(device), training, settings.batch, generator(budget.seed, device)
    )
    if data.layout.labels > 1:
        Trainer(network, settings, budget, encoder).train(objective, held, steps, decayed)
    objective.update_batch_norm()
    require_converged(network)
    return encoder(network)


def _correlate(windows: Tensor) -> Tensor:
    """In float64: the energy of a quiet band is a small difference of large products."""
    return autocorrelation(windows.double())
