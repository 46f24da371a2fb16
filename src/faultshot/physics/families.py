"""Families of envelope lines: the harmonics of one order with one slip, and their sidebands."""

from dataclasses import dataclass

import numpy as np

from faultshot.analysis.envelope import Envelopes
from faultshot.analysis.lines import Lines
from faultshot.arrays import BoolArray, FloatArray
from faultshot.findings import SUSPECT

HARMONICS = 4
DEEPEST_BEAT = 0.8
"""Tones that beat make no deeper family than this."""
SPREAD = 0.002
"""The harmonics of one family agree on their order to within this share."""

# Depth to strength. Tones that beat reach a depth of 0.2 on sound bearings, and impacts that
# stand clear of the noise pass 0.35. Once tones are removed, a shallow family counts for half.
_PLAIN_DEPTHS = ((0.2, 0.36), (0, 1))
_WHITE_DEPTHS = ((0.02, 0.05, 0.22, 0.36), (0, 0.42, 0.55, 1))
# Bits of surprise to strength. A search tries about 2 ** 12 places, and no line counts for more
# than the cap: alone, it may belong to anything.
_BITS, _MOST_BITS = ((22, 34, 48), (0, 0.55, 1)), 32
# Impacts make no harmonic much taller than their first. Beyond this, it is another source's line.
_MOST_OVERTONE = 2
# A second band does not echo beating tones this deeply.
_ECHO = 0.15


@dataclass(frozen=True)
class Family:
    """Harmonics of one order in one band."""

    order: float
    """As found, slip included."""
    row: int
    harmonics: tuple[int, ...]
    depth: float
    """The root sum of squares of the harmonics, as a share of the mean envelope."""
    prominence: float
    """Of the clearest harmonic, over the median noise."""
    strength: float
    """From 0 to 1: near 0.5 if clear but shallow, and 1 if clear and deep."""
    broadband: bool
    """Whether it shows where tones cannot: with them removed, or in bands far apart."""

    def members(self, *, top: float, spacing: float = 0, sidebands: int = 0) -> FloatArray:
        """(harmonics to just past `top`, 2 x `sidebands` + 1) orders, centred on each harmonic."""
        harmonics = self.order * np.arange(1, top / self.order + 2)
        orders: FloatArray = harmonics[:, None] + spacing * np.arange(-sidebands, sidebands + 1)
        return orders

    def count_sidebands(self, lines: Lines, spacing: float) -> int:
        """How many of the nearest sidebands around the first two harmonics show, out of four."""
        tall = lines[(lines.row == self.row) & (lines.height > 0.1 * self.depth)]
        targets = self.members(top=self.order, spacing=spacing, sidebands=1)[:2, ::2]
        return int(lie_at(tall, targets).any(axis=0).sum())


def lie_at(lines: Lines, orders: FloatArray) -> BoolArray:
    """(lines, orders): which lines lie at which orders."""
    leeway = lines.error + SPREAD * lines.order
    near: BoolArray = np.abs(lines.order[:, None] - orders.ravel()) <= leeway[:, None]
    return near


def find_family(
    lines: Lines, envelopes: Envelopes, *, order: float, reach: float, harmonics: int = HARMONICS
) -> Family | None:
    """The strongest family whose first harmonic lies within the share `reach` of `order`."""
    firsts = lines[np.abs(lines.order - order) <= reach * order + lines.error]
    if not len(firsts):
        return None
    lines = lines[lines.order < (harmonics + 0.5) * order * (1 + reach)]
    first, line = np.nonzero(firsts.row[:, None] == lines.row)
    number = np.rint(lines.order[line] / firsts.order[first]).astype(np.int64)
    leeway = lines.error[line] + number * (firsts.error[first] + SPREAD * order)
    fits = np.abs(lines.order[line] - number * firsts.order[first]) <= leeway
    fits &= (number >= 1) & (number <= harmonics)
    first, members, number = first[fits], lines[line[fits]], number[fits]

    power, prominence = np.zeros((2, len(firsts), harmonics))
    np.add.at(power, (first, number - 1), members.height**2 * (1 - members.prominence**-2))
    np.maximum.at(prominence, (first, number - 1), members.prominence)
    depth = np.sqrt(np.minimum(power, _MOST_OVERTONE**2 * power[:, :1]).sum(axis=1))
    clarity = np.interp(np.minimum(prominence**2, _MOST_BITS).sum(axis=1), *_BITS)
    white = envelopes.whitened[firsts.row]
    grade = np.where(white, np.interp(depth, *_WHITE_DEPTHS), np.interp(depth, *_PLAIN_DEPTHS))
    strength = np.minimum(grade, clarity)
    best = int(np.argmax(strength + 0.01 * depth * np.log(prominence.clip(1)).sum(axis=1)))
    if strength[best] == 0:
        return None

    own = first == best
    weights = number[own] * members.prominence[own] ** 2
    found = float(weights @ members.order[own] / (weights @ number[own]))
    same = (np.abs(firsts.order - found) <= firsts.error + SPREAD * order) & (clarity >= SUSPECT)
    lows, highs = envelopes.bands[firsts.row[same & (depth > _ECHO)]].T
    apart = len(lows) > 0 and lows.max() >= highs.min()
    without_tones = (same & white & (depth > min(_ECHO, depth[best] / 3))).any()
    return Family(
        found,
        int(firsts.row[best]),
        tuple(int(k) + 1 for k in np.flatnonzero(prominence[best])),
        float(depth[best]),
        float(prominence[best].max()),
        float(strength[best]),
        broadband=bool(without_tones or apart or depth[best] > DEEPEST_BEAT),
    )
