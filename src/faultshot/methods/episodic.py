"""What WCBDC and its rivals share: the backbone's encoder, and one loop of training episodes."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, runtime_checkable

import numpy as np
import torch
from torch import Tensor, nn

from faultshot.arrays import FloatArray
from faultshot.methods.base import Budget, Layout, Tensors, TrainingSet
from faultshot.methods.crops import Crops
from faultshot.methods.devices import choose_device, generator, has_bfloat16, seeded
from faultshot.methods.network import (
    Network,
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

PAPER_WINDOW = 512
SHORTEST_WINDOW = 2 * STRIDE
LONGEST_WINDOW = 4096
"""Memory and time grow with the window, so longer windows are embedded in pieces."""
EPISODES = 600
"""The default for a window of 512 samples, which takes under a minute on one core."""
DECAYS = (0.7, 0.9)
"""The shares of the episodes after which the learning rate is divided by 10."""
NORM_BATCHES, NORM_WINDOWS = 10, 50
"""The number and size of the batches on which the final batch norm statistics are measured."""
EPOCH, FEWEST_EPOCHS = 50, 10
"""The callback runs after each of the paper's epochs, or more often in a short training."""


@dataclass(frozen=True)
class EpisodeSettings:
    """The defaults are the paper's."""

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


@dataclass(frozen=True)
class Episode:
    """One training task."""

    windows: Tensor
    """(ways, shots + queries, window): each label's supports, then its queries."""
    shots: int
    bfloat16: bool

    def split(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Supports (ways, shots, d) and queries (n, d), given a row for each window."""
        grouped = rows.view(*self.windows.shape[:2], -1)
        return grouped[:, : self.shots], grouped[:, self.shots :].flatten(0, 1)

    def embedded(self, backbone: WCBDC) -> tuple[Tensor, Tensor]:
        """The supports and the queries after one training pass over both."""
        windows = self.windows.flatten(0, 1)
        return self.split(training_pass(backbone, windows, bfloat16=self.bfloat16))

    @property
    def truth(self) -> Tensor:
        """The number of each query's label."""
        ways, each = self.windows.shape[:2]
        return torch.arange(ways, device=self.windows.device).repeat_interleave(each - self.shots)


@runtime_checkable
class Adapting(Protocol):
    """An encoder whose classifier learns from the support windows themselves."""

    def adapted_scores(self, supports: FloatArray, queries: FloatArray) -> FloatArray:
        """Standardised (ways, shots, window) and (n, window) to logits (n, ways)."""


class EpisodicEncoder(NetworkEncoder[Network], Generic[Network]):
    """A network on the WCBDC paper's backbone, which gives the embeddings."""

    def __init__(
        self, network: Network, layout: Layout, settings: EpisodeSettings, device: str
    ) -> None:
        super().__init__(network, layout, device)
        self.settings = settings

    def inference_module(self) -> nn.Module:
        folded, window = FoldedWCBDC(_backbone(self.network)), self.layout.window
        if _piece(self.layout) == window:
            return folded.eval()
        return Pieces(folded, window=window, piece=_piece(self.layout)).eval()

    def published_scores(self, embeddings: FloatArray, prototypes: FloatArray) -> FloatArray:
        return self.episode_scores(prototypes[:, None], embeddings)

    def episode_scores(self, supports: FloatArray, queries: FloatArray) -> FloatArray:
        """Embeddings (ways, shots, d) and (n, d) to the classifier's logits (n, ways)."""
        with torch.inference_mode():
            tensors = (torch.from_numpy(np.array(rows, np.float32)) for rows in (supports, queries))
            return self._classify(*tensors).numpy()

    @abstractmethod
    def _classify(self, supports: Tensor, queries: Tensor) -> Tensor: ...


@dataclass(frozen=True)
class EpisodicMethod(Generic[Network]):
    """An episodic method: its settings, its network, its loss and its encoder."""

    settings: EpisodeSettings
    build: Callable[[int], Network]
    """Makes the network for a window."""
    loss: Callable[[Network, Episode], Tensor]
    encoder: type[EpisodicEncoder[Network]]

    def fit(self, data: TrainingSet, budget: Budget) -> EpisodicEncoder[Network]:
        """Train on episodes of random crops."""
        device, piece = choose_device(budget.device), _piece(data.layout)
        episodes = training_steps(budget, EPISODES * PAPER_WINDOW // max(piece, PAPER_WINDOW))
        network = self._new(data.layout, budget.seed).to(device)
        crops = Crops(data, piece, generator(budget.seed, device))

        def so_far() -> EpisodicEncoder[Network]:
            return self.encoder(copy.deepcopy(network), data.layout, self.settings, budget.device)

        if data.layout.labels > 1:
            self._train(network, crops, episodes, budget, so_far)
        _update_batch_norm(_backbone(network), crops)
        require_converged(network)
        return so_far()

    def restore(self, layout: Layout, tensors: Tensors, device: str) -> EpisodicEncoder[Network]:
        """The encoder that gave `tensors`."""
        network = load_weights(self._new(layout, 0), tensors)
        return self.encoder(network, layout, self.settings, device)

    def _new(self, layout: Layout, seed: int) -> Network:
        require_window(layout, SHORTEST_WINDOW)
        with seeded(seed):
            return self.build(_piece(layout))

    @torch.enable_grad()
    def _train(
        self,
        network: Network,
        crops: Crops,
        episodes: int,
        budget: Budget,
        so_far: Callable[[], EpisodicEncoder[Network]],
    ) -> None:
        settings = self.settings
        optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
        bfloat16 = settings.mixed_precision and has_bfloat16(crops.device)
        epoch = max(1, min(EPOCH, episodes // FEWEST_EPOCHS))
        recent: list[Tensor] = []
        for done in budget.progress(range(episodes), total=episodes, description="Training"):
            decays = sum(done >= share * episodes for share in DECAYS)
            optimiser.param_groups[0]["lr"] = settings.learning_rate / 10**decays
            labels = crops.some_labels(settings.ways)
            windows = crops.draw(labels, settings.shots + settings.queries)
            grouped = windows.view(len(labels), -1, windows.shape[1])
            loss = self.loss(network, Episode(grouped, settings.shots, bfloat16))
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            if budget.watch:
                recent.append(loss.detach())
                if len(recent) == epoch or done + 1 == episodes:
                    budget.watch(done + 1, torch.stack(recent).mean().item(), so_far)
                    recent.clear()


def default_window(sample_rate: float, shortest: int) -> int:
    """The paper's 512 samples, whatever the sample rate."""
    return PAPER_WINDOW


def _piece(layout: Layout) -> int:
    return layout.window if layout.window <= LONGEST_WINDOW else PAPER_WINDOW


def _backbone(network: nn.Module) -> WCBDC:
    return next(module for module in network.modules() if isinstance(module, WCBDC))


@torch.no_grad()
def _update_batch_norm(backbone: WCBDC, crops: Crops) -> None:
    """Replace the running statistics, which lag behind the weights, by plain means."""
    norms = [module for module in backbone.modules() if isinstance(module, nn.BatchNorm1d)]
    for batch in range(NORM_BATCHES):
        for norm in norms:
            norm.momentum = 1 / (batch + 1)
        labels = crops.some_labels(NORM_WINDOWS)
        training_pass(backbone, crops.draw(labels, NORM_WINDOWS // len(labels)))
