"""Which label goes with which pattern of fault lines.

Lines lie at each bearing's own fault orders, so unlike every view in Hz this carries over to
another part and another machine. The labels' names play no role.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.findings import PARTS, SURE
from faultshot.model.thresholds import LineThresholds

_STEADY = np.array([part != "ball" for part in PARTS])
"""A ball's flaw meets the races only at times, so its lines come and go."""


@dataclass(frozen=True, eq=False)
class LinePatterns:
    """Strengths of the lines of `PARTS`, from 0 to 1. NaN where they could not be told."""

    examples: FloatArray
    """(examples, parts)."""
    label_numbers: IntArray
    usual: FloatArray
    """(labels, parts): the median over each label's examples."""
    thresholds: LineThresholds

    @classmethod
    def of(
        cls,
        lines: Sequence[Mapping[str, float]],
        label_numbers: IntArray,
        thresholds: LineThresholds,
    ) -> Self:
        examples = np.array([_row(strengths) for strengths in lines])
        usual = np.full((label_numbers.max() + 1, len(PARTS)), np.nan)
        for label, part in np.ndindex(usual.shape):
            known = examples[(label_numbers == label) & np.isfinite(examples[:, part]), part]
            usual[label, part] = np.median(known) if len(known) else np.nan
        return cls(examples, label_numbers, usual, thresholds)

    @cached_property
    def known(self) -> BoolArray:
        """(labels,): whether the label's lines were looked for."""
        return np.asarray(np.isfinite(self.usual).any(axis=1))

    @cached_property
    def showing(self) -> BoolArray:
        """(labels,): whether the label's examples usually show sure lines."""
        return np.asarray((self.usual >= SURE).any(axis=1))

    def likelihoods(self, lines: Mapping[str, float]) -> FloatArray:
        """(labels,): up to 1, how well `lines` fit each label's usual pattern."""
        strengths = _row(lines)
        absent, misfit = strengths <= self.thresholds.usual, self.thresholds.misfit
        if_present = np.where(absent, misfit, np.where(strengths < SURE, self.thresholds.faint, 1))
        if_absent = np.where(strengths >= SURE, misfit, 1)
        each = np.where(self.usual >= SURE, if_present, np.where(self.usual < SURE, if_absent, 1))
        likelihoods: FloatArray = each.prod(axis=1)
        return likelihoods

    def fits(self, lines: Mapping[str, float]) -> BoolArray:
        """(labels,): whether some example of the label showed such lines."""
        strengths = _row(lines)
        gained = (strengths >= SURE) & (self.examples < SURE)
        lost = (strengths <= self.thresholds.usual) & (self.examples >= SURE) & _STEADY
        fitting = np.isfinite(self.examples).any(axis=1) & ~(gained | lost).any(axis=1)
        return (np.bincount(self.label_numbers, fitting) > 0) | ~self.known

    def ties(self) -> BoolArray:
        """(labels, labels): whether the lines cannot tell two labels apart."""
        shown = self.usual >= SURE
        tied: BoolArray = (shown[:, None] == shown).all(axis=-1)
        return tied | ~self.known | ~self.known[:, None]


def _row(lines: Mapping[str, float]) -> FloatArray:
    return np.array([lines.get(part, np.nan) for part in PARTS])
