"""Families of envelope lines: the harmonics of one rate of strikes, and their sidebands.

They are found with no knowledge of the machine but its speed. Detectors then say whose they are.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.indications import Fact
from faultshot.signals.lines import CLEAR, Lines
from faultshot.signals.matched import whole_rows

HARMONICS = 4
"""A family's depth is the root sum of squares of this many harmonics."""
SPREAD = 0.002
"""The harmonics of one family agree on its rate to within this share."""
COMB_SHARE = 0.3
"""A slow, sharp knock spreads its depth over dozens of harmonics. This share of them all counts as
its depth, which leaves the rattle of the healthy gearboxes of phm2009 under that of a fault."""
MOST_OVERTONE = 2
"""Impacts make no harmonic this many times taller than their first. Such a line is another's."""
USUAL_PEAK = 2.3
"""The prominence that noise reaches now and then near any frequency. Clarity counts from here."""
FILLED = 0.7
"""Lines at this share of the places between a family's harmonics make it a slower one's."""
# The places between the first two harmonics of a family that is every m-th of another, up to 12.
_DIVISORS = np.repeat(np.arange(2, 13), 2 * np.arange(1, 12))
_FRACTIONS = np.array([j / m for m in range(2, 13) for j in range(1, 2 * m) if j != m])
_MEAN_BY_DIVISOR = (_DIVISORS[:, None] == np.arange(2, 13)) / (2 * np.arange(1, 12))


@dataclass(frozen=True)
class Family:
    """Strikes at one rate, in the band that shows them best."""

    hz: float
    error: float
    """How far `hz` may be from the truth."""
    row: int
    """Which of the summary's bands."""
    harmonics: tuple[int, ...]
    height: float
    """The root sum of squares of the harmonics, as a share of that band's mean envelope."""
    depth: float
    """The geometric mean of `height` and the same in a whitened band, or half that in another.
    Tones that beat make tall lines too, but mostly in one band, and whitening removes them."""
    prominence: float
    """Of the clearest harmonic, over the median noise."""


@dataclass(frozen=True, eq=False)
class Families:
    """Many families at once, each in every row of `lines`.

    The first rows are the summary's bands. Any after those are its matched envelopes.
    """

    summary: Summary
    lines: Lines
    hz: FloatArray
    error: FloatArray
    heights: FloatArray
    """(families, rows), as a `Family`'s."""
    prominences: FloatArray
    """(families, rows, harmonics). It is 0 where no line shows."""

    @classmethod
    def of(cls, summary: Summary, lines: Lines, firsts: Lines) -> "Families":
        """The families of `lines` whose first harmonics are `firsts`."""
        rows = np.arange(max(len(summary.envelope), lines.row.max(initial=0) + 1))[:, None]
        numbers = np.arange(1, HARMONICS + 1)
        targets = firsts.hz[:, None, None] * numbers
        reach = _reach(summary, targets, firsts.error[:, None, None] * numbers)
        squares = lines.prominence**2
        values = np.array([lines.height**2 * (1 - 1 / squares), squares])
        power, squares = lines.summed(values, rows, targets, reach)
        heights = np.sqrt(np.minimum(power, MOST_OVERTONE**2 * power[..., :1]).sum(axis=2))
        return cls(summary, lines, firsts.hz, firsts.error, heights, np.sqrt(squares))

    def __len__(self) -> int:
        return len(self.hz)

    def __getitem__(self, keep: BoolArray | IntArray) -> "Families":
        arrays = (self.hz, self.error, self.heights, self.prominences)
        return Families(self.summary, self.lines, *(array[keep] for array in arrays))

    @cached_property
    def clarities(self) -> FloatArray:
        """(families, rows): the sum of the harmonics' log prominences. Noise seldom reaches 1.5."""
        capped = np.minimum(self.prominences, MOST_OVERTONE * self.prominences[..., :1])
        clarities: FloatArray = np.log(np.maximum(capped / USUAL_PEAK, 1)).sum(axis=2)
        return clarities

    @cached_property
    def depths(self) -> FloatArray:
        """(families, bands), as a `Family`'s. A family that is not clear in a band has none."""
        bands = self.summary.bands
        count = len(bands.channel)
        clear = np.linalg.norm(self.prominences[:, :count], axis=2) > CLEAR
        heights = self.heights[:, :count] * clear
        elsewhere = (bands.channel[:, None] == bands.channel) & ~np.eye(count, dtype=bool)
        counts = np.where(bands.whitened, 1, elsewhere * ~bands.whitened[:, None] / 2)
        depths: FloatArray = np.sqrt(heights * (heights[:, None] * counts).max(axis=2, initial=0))
        return depths

    @cached_property
    def whole_heights(self) -> FloatArray:
        """`heights` without the pieces of the matched filter."""
        summary = self.summary
        return self.heights[:, : len(summary.envelope) + whole_rows(len(summary.noise))]

    @cached_property
    def between(self) -> FloatArray:
        """(families, m - 2): if a family were every m-th harmonic of a slower one, the share of
        that one's other lines that show at a fair height."""
        places, rows = self.hz[:, None] * _FRACTIONS, self.whole_heights.argmax(axis=1)[:, None]
        heights = self.heights_at(rows, places, self.error[:, None] * _FRACTIONS)
        fair = self.whole_heights.max(axis=1)[:, None] / 4
        shares: FloatArray = (heights > fair) @ _MEAN_BY_DIVISOR
        return shares

    def heights_at(self, rows: IntArray | int, hz: FloatArray, error: FloatArray) -> FloatArray:
        """The height of the line at each of `hz` in `rows`, or 0 where there is none."""
        reach = _reach(self.summary, hz, error)
        return np.sqrt(self.lines.summed(self.lines.height**2, rows, hz, reach))

    def family(self, index: int) -> Family:
        """One of them. Lines that only a matched envelope shows get the band that is nearest to."""
        count, heights, hz = len(self.summary.envelope), self.heights[index], self.hz[index]
        row = band = int(np.argmax(self.depths[index] + 1e-6 * heights[:count]))
        if not self.depths[index, row]:
            row = band = int(self.clarities[index].argmax())
        if row >= count:
            cell = np.searchsorted(self.summary.envelope_edges[1:-1], hz)
            band = int(self.summary.envelope[:, cell].argmax())
        prominences = self.prominences[index, row]
        return Family(
            float(hz),
            float(self.error[index]),
            band,
            tuple(int(k) + 1 for k in np.flatnonzero(prominences)),
            float(heights[row]),
            float(self.depths[index].max()),
            float(prominences.max()),
        )


def measure_family(
    summary: Summary, hz: float, *, within: float = SPREAD, among: Lines | None = None
) -> Family | None:
    """The deepest family whose first harmonic lies within the share `within` of `hz`."""
    lines = summary.envelope_lines if among is None else among
    deepest = _deepest(summary, lines, lines[lines.at(hz, within=within)[:, 0]])
    return deepest.family(0) if len(deepest) else None


def deepest_family(summary: Summary, lines: Lines) -> Family | None:
    """The deepest family among `lines`, which are some of the summary's envelope lines."""
    deepest = _deepest(summary, lines, lines)
    if not len(deepest):
        return None
    family = deepest.family(0)
    if (divisors := 2 + np.flatnonzero(deepest.between[0] > FILLED)).size:
        family = measure_family(summary, family.hz / divisors[-1], among=lines) or family
    return with_comb(lines, family)


def with_comb(lines: Lines, family: Family) -> Family:
    """The family with the depth that all its harmonics give, if that is more than four give."""
    hz = family.hz
    lines = lines[lines.row == family.row]
    for most in (HARMONICS, 4 * HARMONICS):  # Each pass tells the rate better, for the next.
        comb = lines[lines.on_multiples(hz, within=SPREAD / 2 + family.error / hz / most)]
        comb = comb[comb.hz < (most + 0.5) * hz]
        numbers = np.maximum(np.rint(comb.hz / hz), 1)
        if len(comb):
            hz = float(np.average(comb.hz / numbers, weights=(numbers / comb.error) ** 2))
    heights = lines.height[lines.on_multiples(hz, within=SPREAD / 4)]
    return replace(
        family, hz=hz, depth=max(family.depth, COMB_SHARE * float(np.linalg.norm(heights)))
    )


def family_fact(summary: Summary, family: Family, **more: object) -> Fact:
    """A fact of kind `line`: what an analyst would note about the family."""
    values = {
        "order": round(family.hz / summary.speed.hz, 4) if summary.speed else None,
        "frequency": round(family.hz, 2),
        "frequencies": [round(number * family.hz, 2) for number in family.harmonics],
        "harmonics": list(family.harmonics),
        "depth": round(family.height, 3),
        "prominence": round(20 * float(np.log10(family.prominence)), 1),
    }
    return Fact("line", values | summary.place_of_band(family.row) | more)


def _reach(summary: Summary, hz: FloatArray, error: FloatArray) -> FloatArray:
    """How far from `hz`, which may be `error` off, a line may lie: two fifths of a bin more."""
    reach: FloatArray = error + SPREAD * hz + 0.8 * summary.envelope_edges[0]
    return reach


def _deepest(summary: Summary, lines: Lines, firsts: Lines) -> Families:
    """The deepest family of `lines` whose first harmonic is one of `firsts`, if any is clear."""
    firsts = firsts[firsts.prominence > CLEAR - 1]
    firsts = firsts[np.argsort(-firsts.height)[:48]].distinct(within=SPREAD)
    families = Families.of(summary, lines, firsts)
    clear = np.linalg.norm(families.prominences, axis=2) > CLEAR
    merit = (families.depths + 1e-6 * families.heights * clear).max(axis=1)
    return families[np.argsort(-merit)[: min(1, np.count_nonzero(merit))]]
