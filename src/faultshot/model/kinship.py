"""Whether a recording comes from a machine that the examples came from.

A label can be much alike on two machines, in its rhythm and its tones. Their broad resonances are
not, while on one machine those stay alike whatever its state and speed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultshot.arrays import FloatArray, IntArray
from faultshot.methods.views import View

SHARE = 0.58
"""Of the kinship between the examples' own labels, what another speed keeps at the least."""
MOST = 0.5
"""Unrelated machines rarely correlate by more, so no limit lies above it."""


@dataclass(frozen=True, eq=False)
class Kin:
    """The resonances of the examples."""

    signatures: FloatArray
    """(examples, d)."""
    channels: int
    limit: float
    """The kinship below which a recording is from another machine."""

    @classmethod
    def of(
        cls,
        means: Sequence[View],
        owners: IntArray,
        rows: Sequence[View],
        labels: IntArray,
        channels: int,
    ) -> "Kin | None":
        """From each example's mean and its single rows. None if no view tells machines apart."""
        if not any(view.is_signature for view in means):
            return None
        signatures = _signatures(means)
        others = (labels[:, None] != owners) | (owners.max() == 0)
        usual = np.median(np.where(others, _signatures(rows) @ signatures.T, -1).max(axis=1))
        return cls(signatures, channels, min(MOST, SHARE * float(usual)))

    def kinship(self, views: Sequence[View]) -> FloatArray:
        """(channels,): the correlation of a recording's resonances with the nearest example's."""
        products = self.signatures * _signatures(views).mean(axis=0)
        each = products.reshape(len(products), self.channels, -1).sum(axis=2) * self.channels
        nearest: FloatArray = each[each.sum(axis=1).argmax()]
        return nearest

    def novelty(self, kinship: FloatArray) -> float:
        """0 for a machine of the examples, and from 0.5 to 1 for another."""
        short = self.limit - float(kinship.mean())
        return 0 if short <= 0 else min(1, 0.5 + short)


def _signatures(views: Sequence[View]) -> FloatArray:
    # Every spectrum bends in its first bins, and one tall peak must not make two machines kin.
    parts = [view.values[:, view.values.shape[1] // 32 :] for view in views if view.is_signature]
    parts = [np.tanh(p / (2 * np.median(np.abs(p), axis=1, keepdims=True) + 1e-9)) for p in parts]
    units = [part / (np.linalg.norm(part, axis=1, keepdims=True) + 1e-9) for part in parts]
    signatures: FloatArray = np.hstack(units) / np.float32(np.sqrt(len(parts)))
    return signatures
