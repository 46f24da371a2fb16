"""From the vibration to a path of the speed, which is taken only where it proves itself."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.signals.tracking.alignment import Alignment, align, frames_of
from faultshot.signals.tracking.focusing import focus
from faultshot.signals.tracking.paths import corrected, level_path
from faultshot.signals.tracking.settings import TrackingSettings
from faultshot.signals.tracking.traces import HALVES, Traces, traces_of, transform_of


@dataclass(frozen=True, eq=False)
class Following:
    """What the lines of a recording tell of its speed."""

    path: FloatArray | None = None
    """None where no path has proved itself."""
    changes: bool = False
    """Whether the speed surely changes by enough to blur a fault's lines."""


def follow(
    signal: FloatArray, *, turns: float, shaft_stands: bool, hums: bool, settings: TrackingSettings
) -> Following:
    """The course of the speed in (channels, samples) that hold about `turns` turns.

    `shaft_stands` tells that some of the lines that stand still look like the shaft's. `hums`
    tells that sharp lines at the stated speed may be either the shaft's or hum. Then the only
    question is whether anything moves beside them.
    """
    if turns < settings.fewest_turns or signal.shape[1] < settings.fewest_samples * turns:
        return Following()
    traces_with = partial(
        traces_of, transform_of(signal, settings), signal.shape[1], turns, settings
    )
    if hums:
        return _follow(traces_with(standing_lines=False), settings, least_gain=0)
    traces = traces_with(standing_lines=True)
    first = _follow(traces, settings, least_gain=0)
    if first.path is not None or (standing := float(traces.sharpness.sum())) < settings.least_gain:
        return first
    # Hum, or a steady neighbour, may have held the frames in place.
    moving = traces_with(standing_lines=False)
    least_gain = settings.least_weight * standing if shaft_stands else 0
    second = _follow(moving, settings, least_gain=least_gain)
    return second if second.path is not None or second.changes else first


def _follow(traces: Traces, settings: TrackingSettings, *, least_gain: float) -> Following:
    """Fit a path on one half of the orders and test it on the other. Only then fit one on all.

    A path that gains less sharpness than `least_gain` in all is taken for another machine's.
    """
    turns, reach = settings.passes[0]
    frames = frames_of(traces, turns=turns, reach=reach, settings=settings)
    whole = align(frames, half=None, settings=settings)
    if whole.change < settings.least_change:
        return Following()
    # A path does better on the lines that it was fitted on than on any others.
    if sum(map(whole.motion, HALVES)) < len(HALVES) * settings.least_motion:
        return Following()
    alignments = [align(frames, half=half, settings=settings) for half in HALVES]
    motions = [alignments[half].motion(1 - half) for half in HALVES]
    changes = False
    for half in sorted(HALVES, key=lambda half: -motions[half]):
        change = alignments[half].change
        if motions[half] < settings.least_motion or change < settings.least_change:
            continue
        changes |= motions[half] > settings.sure_motion and change > settings.sure_change
        path = _refined(traces, alignments[half], half, settings)
        gains = traces.along(path).sharpness - traces.sharpness
        needed = settings.least_gain + settings.least_gain_share * traces.sharpness[1 - half]
        if gains[1 - half] < needed:
            continue
        on_all = _refined(traces, whole, None, settings)
        gains_on_all = traces.along(on_all).sharpness - traces.sharpness
        if gains_on_all.sum() > gains.sum():
            path, gains = on_all, gains_on_all
        if gains.sum() < least_gain or np.ptp(path) < settings.least_change:
            return Following()
        return Following(path, bool(np.ptp(path) > settings.sure_change))
    return Following(None, changes)


def _refined(
    traces: Traces, first: Alignment, half: int | None, settings: TrackingSettings
) -> FloatArray:
    """The path of a first alignment, after the finer ones and after focusing."""
    level = level_path(traces.turns)
    path = corrected(level, first.correction, smoothing_turns=settings.smoothing_turns)
    wide, *passes = settings.passes
    if np.ptp(path) > settings.wide_change:
        passes = [wide] * settings.wide_passes + passes
    for turns, reach in passes:
        frames = frames_of(traces.along(path), turns=turns, reach=reach, settings=settings)
        alignment = align(frames, half=half, settings=settings)
        path = corrected(path, alignment.correction, smoothing_turns=settings.smoothing_turns)
    for orders in settings.focus_orders:
        if correction := focus(traces.along(path), orders=orders, half=half, settings=settings):
            path = corrected(path, correction, smoothing_turns=settings.smoothing_turns)
    return path
