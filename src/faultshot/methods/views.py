"""The form in which embeddings reach the head: one or more views, each compared by itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.methods.base import Encoder, Tensors
from faultshot.signals.rotation import Rotation

NEAREST = 0.01
"""Added to every distance between views, so that no ratio of two distances is infinite."""
EMBEDDING_WEIGHT = 4.0
"""The weight of an embedding that has not been calibrated."""
WEIGHT_TENSOR = "view_weight"


@dataclass(frozen=True, eq=False)
class View:
    """One aspect of some windows."""

    name: str
    values: FloatArray
    """(n, d). A row is NaN where its window lacks this view."""
    weight: float
    """How much the view counts, until held-out examples show how well it does."""
    is_curve: bool = False
    """Whether the columns lie along an axis. Curves are compared by their cosine."""
    is_calibrated: bool = False
    """Whether it is an embedding whose weight was measured on changes of speed and mounting."""

    def of_channel(self, number: int, *, among: int) -> "View":
        """Sensors on one machine repeat much of each other, so each of several counts for less."""
        name, weight = f"{self.name} {number}", self.weight / among**0.5
        return View(name, self.values, weight, self.is_curve, self.is_calibrated)


class ViewEncoder(Protocol):
    """An encoder as the model uses it."""

    @property
    def versions(self) -> Mapping[str, int]:
        """The name and version of each part of the features, as a model's file records them."""

    def features(self, windows: FloatArray, rotations: Sequence[Rotation] | None) -> FloatArray:
        """Standardised (n, window) to (n, d), which may be averaged over windows and stored."""

    def parts(self, features: FloatArray) -> dict[str, FloatArray]:
        """(..., d) cut into the parts that `versions` names, in that order."""

    def views(self, features: FloatArray, band: float) -> list[View]:
        """Views of `features` that use only the share `band` of the frequencies."""

    def tensors(self) -> Tensors: ...


@dataclass(frozen=True)
class NetworkViews:
    """A network's embedding is its only view."""

    encoder: Encoder
    weight: float | None = None
    """Its calibrated weight, if it has been calibrated."""

    @property
    def versions(self) -> Mapping[str, int]:
        return {"embedding": 1}

    def features(self, windows: FloatArray, rotations: Sequence[Rotation] | None) -> FloatArray:
        return self.encoder.embed(windows)

    def parts(self, features: FloatArray) -> dict[str, FloatArray]:
        return {"embedding": features}

    def views(self, features: FloatArray, band: float) -> list[View]:
        weight = self.weight or EMBEDDING_WEIGHT
        return [View("embedding", features, weight, is_calibrated=bool(self.weight))]

    def tensors(self) -> Tensors:
        calibration = {WEIGHT_TENSOR: np.array([self.weight])} if self.weight else {}
        return {**self.encoder.tensors(), **calibration}
