"""The form in which embeddings reach the head: one or more views, each compared by itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from faultshot.arrays import FloatArray
from faultshot.methods.base import Encoder, Tensors
from faultshot.signals.rotation import Rotation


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

    @property
    def versions(self) -> Mapping[str, int]:
        return {"embedding": 1}

    def features(self, windows: FloatArray, rotations: Sequence[Rotation] | None) -> FloatArray:
        return self.encoder.embed(windows)

    def parts(self, features: FloatArray) -> dict[str, FloatArray]:
        return {"embedding": features}

    def views(self, features: FloatArray, band: float) -> list[View]:
        return [View("embedding", features, weight=4)]

    def tensors(self) -> Tensors:
        return self.encoder.tensors()
