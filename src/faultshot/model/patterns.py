"""Which label goes with which pattern of fault lines.

Lines lie at each bearing's own fault orders, so unlike every view in Hz this carries over to
another part and another machine. The labels' names play no role.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.findings import SURE, SUSPECT

FAULTS = ("outer", "inner", "ball", "cage")
MISFIT = 0.02
"""The odds that lines show surely where they are absent, or not at all where they are present."""
FAINT = 0.4
"""The odds that faint lines are a fault's. Sound bearings show faint ones too."""
GROWTH = 0.2
"""By less than this, a faint family's strength varies between recordings of one bearing."""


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
        return np.asarray(np.isfinite(self.usual).any(axis=1))

    def shows(self, label: int) -> bool:
        """Whether a label's examples usually show sure lines."""
        return bool((self.usual[label] >= SURE).any())

    def likelihoods(self, lines: Mapping[str, float]) -> FloatArray:
        """(labels,): up to 1, how well `lines` fit each label's usual pattern."""
        seen = _row(lines)
        if_present = np.select([seen < SUSPECT, seen < SURE], [MISFIT, FAINT], 1)
        if_absent = np.where(seen >= SURE, MISFIT, 1)
        each = np.select([self.usual >= SURE, self.usual < SURE], [if_present, if_absent], 1)
        likelihoods: FloatArray = each.prod(axis=1)
        return likelihoods

    def fits(self, lines: Mapping[str, float]) -> BoolArray:
        """(labels,): whether some example of the label showed such lines."""
        seen = _row(lines)
        # Faint lines may have grown, unless the sure ones are what marks another label.
        needed = np.where((self.usual >= SURE).any(axis=0), SURE, SUSPECT)
        gained = (seen >= SURE) & (self.examples < needed)
        lost = (seen < SUSPECT) & (self.examples >= SURE)
        fitting = np.isfinite(self.examples).any(axis=1) & ~(gained | lost).any(axis=1)
        return np.isin(np.arange(len(self.usual)), self.owners[fitting]) | ~self.known

    def grown(self, label: int, lines: Mapping[str, float]) -> list[str]:
        """The faults whose lines show, and clearly more than in any example of the label."""
        most = np.nan_to_num(self.examples[self.owners == label]).max(axis=0)
        shown = _row(lines) >= np.maximum(SUSPECT, most + GROWTH)
        return [fault for fault, own in zip(FAULTS, shown, strict=True) if own]

    def ties(self) -> BoolArray:
        """(labels, labels): whether the lines cannot tell two labels apart."""
        shown = self.usual >= SURE
        tied: BoolArray = (shown[:, None] == shown).all(axis=-1)
        return tied | ~self.known | ~self.known[:, None]


def _row(lines: Mapping[str, float]) -> FloatArray:
    return np.array([lines.get(fault, np.nan) for fault in FAULTS])
