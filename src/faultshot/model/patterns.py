"""Which label goes with which pattern of fault lines.

Lines lie at each bearing's own fault orders, so unlike every view in Hz this carries over to
another part and another machine. The labels' names play no role.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.physics.families import SUSPECT

FAULTS = ("outer", "inner", "ball", "cage")
SLIP = 0.02
"""The chance that a family of lines is seen where it is absent, or missed where it is present."""
FITS = 0.25
"""A pattern fits an example unless one that fitted perfectly would be four times as likely."""


@dataclass(frozen=True, eq=False)
class Patterns:
    """Strengths of the lines of `FAULTS`, from 0 to 1. NaN where they could not be told."""

    examples: FloatArray
    """(examples, faults)."""
    owners: IntArray
    usual: FloatArray
    """(labels, faults): the median over each label's examples."""

    @classmethod
    def of(cls, lines: Sequence[Mapping[str, float]], owners: IntArray) -> "Patterns":
        examples = np.array([_row(own) for own in lines])
        usual = np.full((owners.max() + 1, len(FAULTS)), np.nan)
        for label, fault in np.ndindex(usual.shape):
            known = examples[(owners == label) & np.isfinite(examples[:, fault]), fault]
            usual[label, fault] = np.median(known) if len(known) else np.nan
        return cls(examples, owners, usual)

    @property
    def known(self) -> BoolArray:
        """(labels,): whether the label's lines were looked for."""
        known: BoolArray = np.isfinite(self.usual).any(axis=1)
        return known

    def shows(self, label: int) -> list[str]:
        """The faults whose lines a label's examples usually show."""
        return [f for f, usual in zip(FAULTS, self.usual[label], strict=True) if usual >= SUSPECT]

    def likelihoods(self, lines: Mapping[str, float]) -> FloatArray:
        """(labels,): up to 1, how well `lines` fit each label's usual pattern."""
        return _agreement(self.usual, _row(lines))

    def fits(self, lines: Mapping[str, float]) -> BoolArray:
        """(labels,): whether `lines` fit any example of the label."""
        known = np.isfinite(self.examples).any(axis=1)
        fitting = known & (_agreement(self.examples, _row(lines)) >= FITS)
        return np.isin(np.arange(len(self.usual)), self.owners[fitting]) | ~self.known

    def ties(self) -> BoolArray:
        """(labels, labels): whether the lines cannot tell two labels apart."""
        shown = self.usual >= SUSPECT
        tied: BoolArray = (shown[:, None] == shown).all(axis=-1)
        return tied | ~self.known | ~self.known[:, None]


def _row(lines: Mapping[str, float]) -> FloatArray:
    return np.array([lines.get(fault, np.nan) for fault in FAULTS])


def _agreement(patterns: FloatArray, seen: FloatArray) -> FloatArray:
    """The chance that the same lines are present in both, over the most that it could be."""
    expected = SLIP + (1 - 2 * SLIP) * patterns
    same = expected * seen + (1 - expected) * (1 - seen)
    agreement: FloatArray = np.nanprod(same / np.maximum(seen, 1 - seen), axis=-1)
    return agreement
