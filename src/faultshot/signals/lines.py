"""The lines that stand out of a set of spectra, as one table."""

from dataclasses import dataclass, replace

import numpy as np

from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.signals.spectra import Spectrum

FAINTEST = 3
"""The least prominence of a line. Noise passes p times its median amplitude with a chance of
2 ** -(p * p), which here is one bin in 500."""
CLEAR = 5
"""A prominence that noise does not reach in all the bins of a recording."""
WANDER = 0.001
"""The share by which a steady shaft's speed wanders. Peaks closer than this are one line."""
MAINS_HZ = (50, 60)
_NEIGHBOURS = np.array([[-1], [0], [1]])


@dataclass(frozen=True, eq=False)
class Lines:
    """Arrays of (lines,), in order of row and then of frequency."""

    row: IntArray
    """Which spectrum the line is in."""
    hz: FloatArray
    error: FloatArray
    """How far `hz` may be from the truth."""
    height: FloatArray
    """The amplitude of the sine that has the line's power."""
    prominence: FloatArray
    """The height over the median noise around it."""

    def __getitem__(self, keep: BoolArray | IntArray) -> "Lines":
        return Lines(
            self.row[keep],
            self.hz[keep],
            self.error[keep],
            self.height[keep],
            self.prominence[keep],
        )

    def __len__(self) -> int:
        return len(self.row)

    def at(self, hz: FloatArray | float, *, within: float = WANDER) -> BoolArray:
        """(lines, targets): which lines lie at which frequencies, known to the share `within`."""
        targets = np.asarray(hz).ravel()
        near: BoolArray = (self.hz - self.error)[:, None] <= targets * (1 + within)
        near &= (self.hz + self.error)[:, None] >= targets * (1 - within)
        return near

    def summed(
        self, values: FloatArray, rows: IntArray | int, hz: FloatArray, reach: FloatArray
    ) -> FloatArray:
        """The sum of `values`, one for each line, over the lines of `rows` within `reach` of `hz`.

        The last three broadcast against one another, and give the result its shape. Several rows
        of `values` give several results.
        """
        # In one long axis, each row begins beyond all the frequencies of the one before it.
        stride = 2 * float((hz + reach).max(initial=self.hz.max(initial=1)))
        places, targets = self.row * stride + self.hz, rows * stride + hz
        totals = np.zeros((*values.shape[:-1], len(self) + 1))
        values.cumsum(axis=-1, out=totals[..., 1:])
        first, last = places.searchsorted(targets - reach), places.searchsorted(targets + reach)
        sums: FloatArray = totals.take(last, axis=-1) - totals.take(first, axis=-1)
        return sums.clip(0, np.inf)

    def distinct(self, *, within: float) -> "Lines":
        """Of the lines of all rows within the share `within` of one another, the most prominent."""
        lines = self[self.hz.argsort()]
        if not len(lines):
            return lines
        reach = 2 * lines.error + within * lines.hz
        ends = lines.hz.searchsorted(lines.hz[:, None] + reach[:, None] * (-1, 1))
        highest = np.maximum.reduceat(np.concatenate([lines.prominence, [0]]), ends.ravel())[::2]
        return lines[lines.prominence >= highest]

    def followed_by(self, other: "Lines", *, first_row: int) -> "Lines":
        """One table of both, in which the rows of `other` are counted from `first_row`."""
        shifted = replace(other, row=other.row + first_row)
        columns = zip(vars(self).values(), vars(shifted).values(), strict=True)
        return Lines(*map(np.concatenate, columns))

    def on_multiples(self, hz: float, *, within: float = WANDER) -> BoolArray:
        """Which lines are harmonics of `hz`, which is known to the share `within`."""
        nearest = np.maximum(np.rint(self.hz / hz), 1) * hz
        near: BoolArray = np.abs(self.hz - nearest) <= self.error + within * nearest
        return near

    def on_mains(self) -> BoolArray:
        """Which lines are harmonics of 50 or 60 Hz."""
        return self.on_multiples(MAINS_HZ[0]) | self.on_multiples(MAINS_HZ[1])


def find_lines(spectra: Spectrum, floor: FloatArray, *, most: int) -> Lines:
    """The `most` prominent peaks of each row of an unpadded Hann spectrum, placed between bins.

    `floor` is the median amplitude of the noise at each bin.
    """
    values, bins = spectra.values.ravel(), spectra.values.shape[1]
    high = spectra.values > FAINTEST * floor
    high[:, :2] = high[:, -1] = False  # The window's lobe around zero is no line.
    (index,) = high.ravel().nonzero()
    top = values[index]
    index = index[(top > values[index - 1]) & (top >= values[index + 1])]
    left, top, right = values[index + _NEIGHBOURS].astype(np.float64)
    row, place = np.divmod(index, bins)
    # For a Hann window, the neighbours give the exact place and height of a sine.
    shift = (2 * (right - left) / (left + 2 * top + right)).clip(-0.5, 0.5)
    hz = spectra.axis[0] + (place + shift) * spectra.step
    height = top * (1 - shift**2) / np.sinc(shift)
    prominence = height / floor[row, place]

    # A wandering speed splits a line into several peaks. The tallest takes the power of the rest.
    for _ in range(3):
        close = (row[1:] == row[:-1]) & (hz[1:] - hz[:-1] < WANDER * hz[1:])
        if not close.any():
            break
        before, after = np.zeros((2, len(hz)))
        before[1:], after[:-1] = close * height[:-1], close * height[1:]
        lower = height < np.maximum(before, after)
        tallest = np.arange(len(hz)) + lower * np.where(after > before, 1, -1)
        for _ in range(4):
            tallest = tallest[tallest]
        height = np.sqrt(np.bincount(tallest, height**2, len(hz)))
        kept = ~lower
        row, hz, height, prominence = row[kept], hz[kept], height[kept], prominence[kept]

    lines = Lines(row, hz, spectra.step * (0.1 + 1.2 / prominence), height, prominence)
    is_among_most = np.arange(len(row)) - row.searchsorted(row) < most
    if is_among_most.all():
        return lines
    return lines[np.sort(np.lexsort((-prominence, row))[is_among_most])]
