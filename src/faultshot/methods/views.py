"""The form in which embeddings reach the head: one or more views, each compared by itself."""

from collections.abc import Sequence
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
    trust: float
    """How far the view counts before any held-out example has spoken."""
    is_curve: bool = False
    """Whether the columns lie along an axis, and only the curve's form matters, not its depth."""
    is_signature: bool = False
    """Whether it is alike on one machine in any state, and unrelated between machines."""


class ViewEncoder(Protocol):
    """An encoder as the model uses it."""

    def features(self, windows: FloatArray, rotations: Sequence[Rotation] | None) -> FloatArray:
        """Standardised (n, window) to (n, d), which may be averaged over windows and stored."""

    def views(self, features: FloatArray, band: float) -> list[View]:
        """Views of `features` that use only the share `band` of the frequencies."""

    def tensors(self) -> Tensors: ...


@dataclass(frozen=True)
class NetworkViews:
    """A network's embedding is its only view."""

    encoder: Encoder

    def features(self, windows: FloatArray, rotations: Sequence[Rotation] | None) -> FloatArray:
        return self.encoder.embed(windows)

    def views(self, features: FloatArray, band: float) -> list[View]:
        return [View("embedding", features, trust=4)]

    def tensors(self) -> Tensors:
        return self.encoder.tensors()
