"""Spectra as collectors and sensors export them, in Hz and as RMS amplitudes."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.recordings.channels import Channel, Survey
from faultshot.recordings.kinds import is_in_decibels
from faultshot.recordings.limits import MAX_LINES, SHORTEST_SIGNAL
from faultshot.recordings.measures import Measure, measure_of
from faultshot.recordings.names import unit_key, words
from faultshot.recordings.problems import Problem, Refusal
from faultshot.recordings.readers.facts import stated_lines
from faultshot.recordings.setup import Setup

Quantity = Literal["velocity", "acceleration", "displacement", "envelope"]

HANN_BANDWIDTH = 1.5
"""The noise bandwidth of a Hann window, in lines."""
_HERTZ_IN = {"hz": 1.0, "khz": 1e3, "cpm": 1 / 60}
_BARE_HERTZ = (150, 10_000)
"""An axis with no unit that ends within these is in Hz. Orders end lower, and CPM higher."""
_UNEVEN = 0.5
"""In lines: how far a frequency may lie from an even spacing, apart from its rounding."""
_HEADING = "Head its columns as in: Frequency (Hz), Velocity (mm/s RMS)."
_LINEAR = "Export it on a linear scale, in mm/s or g."
_DESCRIBES_AMPLITUDE = r"(?i)amplitude|unit|scal|detect|type|quantity|spectrum|einheit"


@dataclass(frozen=True, eq=False)
class SpectrumChannel:
    """The lines of one spectrum."""

    name: str
    quantity: Quantity | None
    unit: str | None
    """mm/s, g or µm for a motion, the file's for an envelope, and None where none is stated."""
    hz: FloatArray
    """(lines,), evenly spaced and ascending."""
    rms: FloatArray
    """(lines,): the RMS amplitude of a tone at each line."""

    @property
    def overall(self) -> float:
        """The RMS over all lines but the one at 0 Hz, for a Hann window."""
        return math.hypot(*self.rms[self.hz > 0]) / math.sqrt(HANN_BANDWIDTH)


@dataclass(frozen=True, eq=False)
class SpectrumReading:
    """The spectra that were taken at one place and time."""

    channels: tuple[SpectrumChannel, ...]
    rpm: float | None = None
    """The user's, or else the file's."""
    problems: tuple[Problem, ...] = ()


def read_spectrum(survey: Survey, setup: Setup) -> SpectrumReading:
    """The spectra of an open file, with `setup` giving the unit and the speed that it lacks."""
    rpm = setup.rpm or survey.contents.rpm
    chosen = [survey.find(name) for name in setup.channel] or amplitude_channels(survey)
    problems = [*survey.contents.problems, *map(Problem, setup.doubts)]
    if fatal := [problem.text for problem in problems if problem.fatal]:
        raise Refusal(f"holds a spectrum that cannot be used. {fatal[0]}")
    channels = tuple(_channel(survey, channel, setup, rpm, problems) for channel in chosen)
    return SpectrumReading(channels, rpm, tuple(dict.fromkeys(problems)))


def amplitude_channels(survey: Survey) -> list[Channel]:
    """The columns of amplitudes, without those of phases, limits or a second axis."""
    other = {"phase", "angle", "deg", "coherence", "real", "imag", "limit", "alarm", "baseline"}
    other |= {"line", "bin", "index", "rpm", "speed", "order", "orders", "cpm", "temperature"}
    found = [
        channel
        for channel in survey.channels
        if other.isdisjoint(words(f"{channel.track.name} {channel.track.unit or ''}"))
    ]
    if not found:
        raise Refusal(f"holds a spectrum with no column of amplitudes. {_HEADING}")
    return found


def _channel(
    survey: Survey, channel: Channel, setup: Setup, rpm: float | None, problems: list[Problem]
) -> SpectrumChannel:
    if channel.track.samples > MAX_LINES:
        raise Refusal(f"holds a spectrum of over {MAX_LINES:,} lines. Export it with fewer.")
    amplitudes = survey.contents.read([channel.track], range(channel.track.samples))[0]
    measure, finite = _measure(survey, channel, setup), amplitudes[np.isfinite(amplitudes)]
    if (measure.unit or "").lower().startswith("db"):
        raise Refusal(f"holds a spectrum in decibels. {_LINEAR}")
    if is_in_decibels(channel.track, finite):
        raise Refusal(
            f"seems to hold a spectrum in decibels. {_LINEAR} If its numbers are something else, "
            "put their unit in the heading."
        )
    axis, axis_in = _axis(survey, channel)
    order = np.argsort(axis)[: np.count_nonzero(np.isfinite(axis))]
    order = order[axis[order] >= 0]
    filled = np.flatnonzero(np.isfinite(amplitudes[order]))
    order = order[filled[0] : filled[-1] + 1] if filled.size else filled
    axis, amplitudes = _evenly(axis[order]), np.asarray(amplitudes[order], np.float64)
    hz = axis * _hertz_in(axis_in, axis, rpm, problems)
    if missing := np.count_nonzero(~np.isfinite(amplitudes)):
        if missing > len(hz) / 10:
            raise Refusal(f"holds a spectrum in which {missing} lines are empty. Export it again.")
        problems.append(Problem(f"Lines with no amplitude were taken as 0: {missing}."))
        amplitudes = np.where(np.isfinite(amplitudes), amplitudes, 0)
    if amplitudes.min() < 0:
        raise Refusal(f"holds a spectrum in decibels, or with negative amplitudes. {_LINEAR}")
    if not amplitudes.any():
        raise Refusal("holds a spectrum that is zero throughout. Check the sensor and its cable.")
    if measure.statistic == "density":
        amplitudes = np.sqrt(amplitudes * HANN_BANDWIDTH * (hz[1] - hz[0]))
    unit, factor = measure.standard_unit()
    factor /= {"peak": math.sqrt(2), "peak to peak": math.sqrt(8)}.get(measure.statistic or "", 1)
    if unit and not measure.statistic:
        problems.append(
            Problem(
                "The spectrum does not say whether it is RMS or peak, and was taken as RMS. If it "
                "is peak, its level is 41% too high: add peak to its heading."
            )
        )
    quantities: tuple[Quantity, ...] = ("velocity", "acceleration", "displacement", "envelope")
    quantity = next((name for name in quantities if name == measure.quantity), None)
    rms = amplitudes * factor * (setup.scale or 1)
    return SpectrumChannel(channel.name, quantity, unit if quantity else None, hz, rms)


def _measure(survey: Survey, channel: Channel, setup: Setup) -> Measure:
    """What a channel's heading says, with the file's header and then the user filling in."""
    track = channel.track
    measure = measure_of(f"{track.quantity} {track.name}", track.unit)
    header = [
        measure_of(value)
        for name, value in survey.contents.properties
        if isinstance(value, str) and re.search(_DESCRIBES_AMPLITUDE, name)
    ]
    for other in (*header, measure_of("", track.shared_unit), measure_of("", setup.unit)):
        if other.quantity == "envelope" and measure.quantity in (None, "acceleration"):
            measure = replace(measure, quantity="envelope")
        quantity = measure.quantity or other.quantity
        if other.quantity in (None, quantity) or quantity == "envelope":
            statistic, unit = measure.statistic or other.statistic, measure.unit or other.unit
            measure = Measure(quantity, statistic, unit)
    return measure


def _axis(survey: Survey, channel: Channel) -> tuple[FloatArray, str | None]:
    """Each line's frequency and its unit, from a column or else from the file's header."""
    lines = channel.track.samples
    if found := survey.frequency_axis(channel):
        track, unit = found
        return np.asarray(survey.contents.read([track], range(lines))[0], np.float64), unit
    start, step, end = stated_lines(survey.contents.properties)
    first = start[0] if start else 0
    if step and step[0] > 0:
        return first + step[0] * np.arange(lines), step[1] or channel.track.axis_unit
    if end and end[0] > first:
        # Collectors export 1,600 lines without the one at 0 Hz, or 1,601 with it.
        first = first if start or lines % 100 else end[0] / lines
        return np.linspace(first, end[0], lines), end[1] or channel.track.axis_unit
    raise Refusal(f"holds a spectrum, but not the frequencies of its lines. {_HEADING}")


def _evenly(axis: FloatArray) -> FloatArray:
    """The axis without the rounding of its digits."""
    if len(axis) < SHORTEST_SIGNAL:
        raise Refusal(
            f"holds a spectrum of only {len(axis)} lines. Export all of its lines, and not a list "
            "of its peaks."
        )
    even = np.linspace(axis[0], axis[-1], len(axis))
    step = even[1] - even[0]
    if not step > 0 or (np.abs(axis - even) > _UNEVEN * step + 1e-3 * even).any():
        raise Refusal(
            "holds a spectrum whose lines are not evenly spaced. Export one spectrum with all of "
            "its lines, or give each spectrum its time in a column."
        )
    return even


def _hertz_in(
    unit: str | None, axis: FloatArray, rpm: float | None, problems: list[Problem]
) -> float:
    if unit_key(unit) in _HERTZ_IN:
        return _HERTZ_IN[unit_key(unit)]
    if unit:
        if not rpm:
            raise Refusal("holds a spectrum in orders, but no speed. Set `rpm`.")
        return rpm / 60
    if not _BARE_HERTZ[0] <= axis[-1] <= _BARE_HERTZ[1]:
        raise Refusal(f"holds a spectrum that may be in Hz, CPM or orders. {_HEADING}")
    problems.append(Problem(f"The spectrum's frequencies were taken to be in Hz. {_HEADING}"))
    return 1
