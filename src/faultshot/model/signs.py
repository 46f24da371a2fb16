"""The plain signs of a fault in a recording: its level, impacts and findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import numpy as np

from faultshot.analysis.measurement import Measurement
from faultshot.findings import SUSPECT
from faultshot.grading import Cause, grade
from faultshot.indications import Detection

MOST_SMOOTH_KURTOSIS = 5
"""Noise has a kurtosis of 3. The healthy recordings of phm2009, hit and cwru stay under this."""


@dataclass(frozen=True)
class Signs:
    """What can be compared between a recording and an example with no embedding."""

    levels: tuple[float, ...]
    """The RMS of each channel."""
    units: tuple[str | None, ...]
    kurtoses: tuple[float, ...]
    lines: Mapping[str, float]
    """From 0 to 1, how surely the lines of each part show. Empty where that could not be told."""
    findings: Mapping[str, bool]
    """The faults that the detectors found, and whether each is confirmed or at `alert` or worse."""

    @classmethod
    def of(cls, blocks: Sequence[Measurement], detections: Sequence[Detection]) -> Self:
        """Of a recording's blocks, given what the detectors found in each."""
        figures = [
            [(each.rms, each.kurtosis or 3) for each in block.indicators] for block in blocks
        ]
        levels, kurtoses = np.mean(figures, axis=0).T
        # A reading that shows no lines, but could have missed some, says nothing about them.
        examined = [
            each.strengths
            for each in detections
            if each.strengths and (each.clears_bearing or max(each.strengths.values()) >= SUSPECT)
        ]
        parts = dict.fromkeys(part for each in examined for part in each)
        findings: dict[str, bool] = {}
        for found in (cause for each in detections for cause in grade(each.indications)):
            findings[found.fault] = is_firm(found) or findings.get(found.fault, False)
        return cls(
            levels=tuple(levels.tolist()),
            units=blocks[0].recording.units,
            kurtoses=tuple(kurtoses.tolist()),
            lines={part: fmean(each.get(part, 0) for each in examined) for part in parts},
            findings=findings,
        )

    @property
    def has_impacts(self) -> bool:
        return max(self.kurtoses) > MOST_SMOOTH_KURTOSIS


def is_firm(cause: Cause) -> bool:
    return cause.confirmed or cause.severity in ("alert", "danger")
