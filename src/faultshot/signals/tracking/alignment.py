"""A rough path from short spectra. On a logarithmic axis, a change of speed shifts them whole."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from faultshot.arrays import FloatArray, IntArray
from faultshot.signals import fft
from faultshot.signals.filters import median
from faultshot.signals.spectra import noise_floor
from faultshot.signals.tracking.paths import Correction
from faultshot.signals.tracking.settings import TrackingSettings
from faultshot.signals.tracking.traces import Traces, in_half

_OVERLAP = 2.5  # The frames that hold each moment.
_FLOOR_ORDERS = 8
_CHANCE = 0.65  # The height that noise leaves in a mean of n frames, times the root of n.
_ROUNDS = 4  # A template seldom changes after so many rounds.


@dataclass(frozen=True, eq=False)
class Frames:
    """The short spectra of some traces, and the shifts that are tried on them."""

    heights: FloatArray
    """(frames, traces, orders): the logarithm of each bin's prominence, 0 on average."""
    places: FloatArray
    """(frames,): the middle of each, from 0 to 1."""
    orders: FloatArray
    """Each lies the share `step` over the one before."""
    step: float
    reach: int
    """The largest shift, in steps."""

    def template(self, shifts: IntArray, chosen: slice = slice(None)) -> FloatArray:
        """(traces, orders): the lines that the `chosen` frames share, once they are shifted."""
        frames, bins = self.heights[chosen], len(self.orders)
        starts = self.reach - shifts[chosen]
        distinct = sorted(set(starts.tolist()))
        members = np.equal.outer(distinct, starts).astype(np.float32)
        sums = (members @ frames.reshape(len(frames), -1)).reshape(len(distinct), -1, bins)
        total = np.zeros((frames.shape[1], bins + 2 * self.reach), np.float32)
        for start, part in zip(distinct, sums, strict=True):
            total[:, start : start + bins] += part
        mean = total[:, self.reach : self.reach + bins] / len(frames)
        lines: FloatArray = (mean - _CHANCE / math.sqrt(len(frames))).clip(0)
        return lines

    def weights(self, half: int | None) -> FloatArray:
        """(orders,): the axis stretches the low orders, which must not outvote the rest."""
        weights = np.where(in_half(self.orders, half), np.sqrt(self.orders) / 4, 0)
        return weights.astype(np.float32)

    def matches(self, template: FloatArray) -> FloatArray:
        """(frames, shifts from -`reach` to `reach`): each frame's correlation with a template."""
        product = np.zeros_like(self._transform[0])
        for frames, lines in zip(self._transform, fft.rfft(template, self._length), strict=True):
            product += frames * lines.conj()
        matches = fft.irfft(product, self._length)
        return np.hstack([matches[:, -self.reach :], matches[:, : self.reach + 1]])

    @cached_property
    def _length(self) -> int:
        return int(fft.next_fast_len(len(self.orders) + self.reach + 1, real=True))

    @cached_property
    def _transform(self) -> FloatArray:
        """(traces, frames, bins)."""
        return fft.rfft(self.heights.swapaxes(0, 1), self._length)


@dataclass(frozen=True, eq=False)
class Alignment:
    """The shifts that lay the frames best upon one another."""

    frames: Frames
    shifts: IntArray
    correction: Correction

    @property
    def change(self) -> float:
        """The largest shift less the smallest, as a logarithm of speed."""
        return float(np.ptp(self.shifts)) * self.frames.step

    def motion(self, half: int) -> float:
        """How much more the frames share in one half of the orders than they did unshifted."""
        weights = self.frames.weights(half)
        shifted, unshifted = (
            float((np.square(self.frames.template(shifts)) @ weights).sum())
            for shifts in (self.shifts, np.zeros_like(self.shifts))
        )
        return shifted - unshifted


def frames_of(traces: Traces, *, turns: float, reach: float, settings: TrackingSettings) -> Frames:
    """Frames of `turns` turns, which may be shifted by up to `reach` in the logarithm of speed."""
    samples = traces.values.shape[1]
    turns = min(turns, traces.turns / 3)
    size = round(turns * samples / traces.turns)
    count = math.ceil(_OVERLAP * (samples - size) / size) + 1
    starts = np.linspace(0, samples - size, count).astype(np.int64)
    length = fft.next_fast_len(2 * size, real=True)
    per_order = length * traces.turns / samples
    bins = int(traces.top_order * per_order)
    step = 1 / (turns * settings.top_order)
    last = (bins - 1) / per_order
    orders = np.exp(np.arange(np.log(settings.lowest_order), np.log(last) - step, step))
    below = (orders * per_order).astype(np.int64)
    share = (orders * per_order - below).astype(np.float32)
    window = np.hanning(size).astype(np.float32)
    heights = np.empty((count, len(traces.values), len(orders)), np.float32)
    for row, trace in enumerate(traces.values):
        pieces = sliding_window_view(trace, size)[starts] * window
        sizes = np.abs(fft.rfft(pieces, length)[:, :bins])
        floor = noise_floor(sizes, width=round(_FLOOR_ORDERS * per_order), quantile=0.4)
        logs = np.log1p(np.square(sizes / floor.clip(1e-6, np.inf)) / 4)
        logs -= logs.mean(axis=1, keepdims=True)
        heights[:, row] = logs.take(below, axis=1) + np.diff(logs).take(below, axis=1) * share
    return Frames(heights, (starts + size / 2) / samples, orders, step, math.ceil(reach / step))


def align(frames: Frames, *, half: int | None, settings: TrackingSettings) -> Alignment:
    """Shift the frames onto a template, make their mean the next template, and so on.

    The first template is the mean of all frames, which suits a speed that wanders. For a wide
    search the middle frame is tried too, which suits a run-up. Only the orders of `half` count.
    """
    count, weights = len(frames.places), frames.weights(half)
    widest = frames.reach * frames.step
    jump = max(2, round(min(settings.largest_step, widest / 4) / frames.step))
    steps = np.arange(-jump, jump + 1, dtype=np.float32) * (frames.step / settings.usual_step)
    costs = settings.stiffness * np.log1p(np.square(steps))
    starts = [slice(None)]
    if widest > settings.wide_change:
        starts.append(slice(count // 2, count // 2 + 1))
    results = []
    for chosen in starts:
        shifts = np.zeros(count, np.int64)
        template = frames.template(shifts, chosen)
        for _ in range(_ROUNDS):
            matches = frames.matches(template * weights)
            states, total = best_path(matches, costs)
            centred = (states - int(median(states))).clip(-frames.reach, frames.reach)
            if np.abs(centred - shifts).max() <= 1:
                break
            shifts, template = centred, frames.template(centred)
        results.append((total, states, matches, centred))
    _, states, matches, shifts = max(results, key=lambda result: result[0])

    # The parabola through three matches places each shift between the steps.
    states = states.clip(1, 2 * frames.reach - 1)
    left, top, right = (matches[np.arange(count), states + side] for side in (-1, 0, 1))
    between = ((right - left) / 2 / np.maximum(2 * top - left - right, 1e-6)).clip(-1, 1)
    match = top.clip(1e-6)
    trust = np.minimum(match, median(match)) + 0.05 * match.mean()
    changes = (states + between - frames.reach) * frames.step
    return Alignment(frames, shifts, Correction(frames.places, changes, trust))


def best_path(gains: FloatArray, costs: FloatArray) -> tuple[IntArray, float]:
    """The states through (steps, states) whose gains less their costs are most, and that sum.

    `costs` are those of moving by -n to n states in one step. This is Viterbi's algorithm.
    """
    jump = len(costs) // 2
    totals = np.full((len(gains), gains.shape[1] + 2 * jump), -np.inf, gains.dtype)
    totals[:, jump:-jump] = gains
    # With the moves as rows, the best of them is found for all states at once.
    reachable = sliding_window_view(totals, gains.shape[1], axis=1)
    charges = np.repeat(costs[:, None], gains.shape[1], axis=1)
    for before, row in zip(reachable[:-1], totals[1:, jump:-jump], strict=True):
        row += np.maximum.reduce(before - charges)
    path = [int(totals[-1].argmax()) - jump]
    for before in reachable[-2::-1]:
        path.append(path[-1] + int((before[:, path[-1]] - costs).argmax()) - jump)
    return np.array(path[::-1]), float(totals[-1].max())
