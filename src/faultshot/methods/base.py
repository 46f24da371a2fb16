"""What a method receives, and what it must give back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from faultshot.arrays import FloatArray
from faultshot.progress import Progress, silent

Tensors = Mapping[str, NDArray[np.generic]]


@dataclass(frozen=True)
class Layout:
    """The shape of the problem that an encoder was made for."""

    sample_rate: float
    window: int
    """Samples in one window."""
    labels: int
    """How many labels it was trained on."""


@dataclass(frozen=True)
class TrainingSet:
    """Labelled signals, all at the layout's sample rate and at least one window long."""

    layout: Layout
    signals: Sequence[FloatArray]
    """Each (channels, samples), unscaled."""
    labels: Sequence[int]
    """For each signal, a number from 0 to `layout.labels` - 1."""


@dataclass(frozen=True)
class Budget:
    """How and where to train."""

    episodes: int | None = None
    """Episodes, or the most training steps; None is the method's own default."""
    seed: int = 0
    device: str = "auto"
    progress: Progress = silent


class Encoder(Protocol):
    """A trained map from windows to embeddings."""

    def embed(self, windows: FloatArray) -> FloatArray:
        """Standardised (n, window) to float32 (n, d), compared by squared Euclidean distance."""

    def published_scores(self, embeddings: FloatArray, prototypes: FloatArray) -> FloatArray:
        """Logits (n, labels) of the network's own classifier, given each label's mean embedding."""

    def tensors(self) -> Tensors:
        """Everything that `Method.restore` needs."""


class Method(Protocol):
    """What each module in the table of methods defines."""

    Settings: type[Any]
    """A frozen dataclass of bool, int, float and str fields with defaults, for `--set`."""

    def default_window(self, sample_rate: float, shortest: int) -> int:
        """Samples in a window, given how many the shortest training signal has."""

    def fit(self, data: TrainingSet, settings: Any, budget: Budget) -> Encoder: ...

    def restore(self, layout: Layout, settings: Any, tensors: Tensors, device: str) -> Encoder: ...
