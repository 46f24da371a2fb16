"""Telling vibration from the other things that are recorded beside it."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from faultshot.arrays import BoolArray, FloatArray
from faultshot.recordings.names import OTHER_UNITS, RPM_UNITS, VIBRATION_UNITS, unit_key, words
from faultshot.recordings.readers.contents import Track

Role = Literal["vibration", "tachometer", "speed", "time", "other", "flat", "unclear"]
Meaning = Literal["vibration", "sensor", "tachometer", "speed", "other", "tag"]
Shape = Literal["flat", "ramp", "pulses", "edges", "slow", "drifting", "tone", "lively"]

_TACHOMETER = r"tach\w*|enc|encoder|keyphas\w*|phasor|kph|pulses?|trigger|trig|ttl|opr|ppr"
_VIBRATION = r"acc[xyz]?|ac+el\w*|accél\w*|vib\w*|beschleunigung|schwing\w*|振动|加速度"
_SPEED = r"rpm|speed|drehzahl|vitesse|转速"
_OTHER = (
    r"temp|temperatur\w*|current|strom|torque|force|pressure|power|flow|humidity|angle|"
    r"mic|microphone|sound|acoustic|gyro\w*"
)
# These name columns that describe a run, but are also part of names like `outer_fault`.
_TAG = (
    r"load|label|class|fault|target|status|index|id|date|year|month|day|hour|minute|"
    r"count|counter|rate|fs"
)
# Places and directions of sensors, and the names that instruments give to any input.
_SENSOR = (
    r"[xyz]|a[xyz]|de|nde|fe|ba|radial|axial|tangential|horiz\w*|vert\w*|vel|velocity|disp\w*|"
    r"ch|chan|channel|ai|sensor"
)
# With fewer samples, a shape says little.
_SHORTEST = 256


def meaning(track: Track) -> Meaning | None:
    """What a track's name and unit say that it is, if anything."""
    # In `run_1500rpm` or `load2.acc`, the number and the struct describe the run.
    name = re.sub(r"(?i)(?<![a-z\d])\d+[ _]?rpm|rpm[ _]?\d{3,}", "", track.name)
    parts, unit = words(re.split(r"[./](?=\D)", name)[-1]), unit_key(track.unit)

    def says(pattern: str) -> bool:
        return any(re.fullmatch(pattern, word) for word in parts)

    if says(_TACHOMETER) and not (says("trigger|trig") and unit in VIBRATION_UNITS | OTHER_UNITS):
        return "tachometer"
    if unit in RPM_UNITS:
        return "speed"
    if unit in VIBRATION_UNITS or (says(_VIBRATION) and unit not in OTHER_UNITS):
        return "vibration"
    if says(_SPEED):
        return "speed"
    if unit in OTHER_UNITS or says(_OTHER):
        return "other"
    if says(_SENSOR) or not words(track.name):
        return "sensor"
    return "tag" if says(_TAG) else None


def is_in_rpm(track: Track) -> bool:
    """Whether a track is stated to be a speed in turns a minute."""
    named = not track.unit and "rpm" in words(track.name)
    return meaning(track) == "speed" and (named or unit_key(track.unit) in RPM_UNITS)


def assign_roles(tracks: Sequence[Track], probes: Sequence[FloatArray]) -> list[Role]:
    """The role of each track of a file, from its name, its unit and finite samples of it."""
    meanings = [meaning(track) for track in tracks]
    shapes = [shape(values) for values in probes]
    offsets = [_offset(values) for values in probes]
    roles = [_role(*facts) for facts in zip(meanings, shapes, offsets, strict=True)]
    live = [index for index, role in enumerate(roles) if role == "vibration"]
    for index in live:
        if meanings[index] == "vibration":
            continue
        # Each of these is ordinary where all channels share it, and suspect where one stands out.
        strange_name = meanings[index] is None and any(meanings[i] == "vibration" for i in live)
        lone_tone = shapes[index] == "tone" and any(shapes[i] != "tone" for i in live)
        like_rpm = (
            offsets[index] > 50 and probes[index][0] > 20 and min(offsets[i] for i in live) < 5
        )
        if strange_name or lone_tone or like_rpm:
            roles[index] = "unclear"
    return roles


def _role(named: Meaning | None, form: Shape, offset: float) -> Role:
    if named == "tachometer":
        return "tachometer"
    if named == "other":
        return "other"
    if named == "tag":
        return "unclear" if form in ("lively", "tone") and offset < 1 else "other"
    if form == "pulses":
        return "tachometer"
    if named == "speed":
        if form in ("edges", "tone"):
            return "tachometer"
        return "unclear" if form == "lively" and offset < 1 else "speed"
    if form == "flat":
        return "flat"
    if form == "ramp":
        return "time"
    if named == "vibration" or form in ("lively", "tone"):
        return "vibration"
    return "other" if form == "slow" else "unclear"


def _offset(values: FloatArray) -> float:
    """The mean, in standard deviations."""
    if not values.size or not (peak := np.abs(values).max()):
        return 0.0
    scaled = values / peak
    return float(abs(scaled.mean()) / max(scaled.std(), 1e-300))


def shape(values: FloatArray) -> Shape:
    """What finite samples look like, whatever their gain and offset."""
    if not values.size or (low := values.min()) == (high := values.max()):
        return "flat"
    if len(values) < _SHORTEST:
        return "lively"
    level = (values / 2 - low / 2) / (high / 2 - low / 2)
    steps = np.diff(level)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if min(rises, falls) < 0.02 * max(rises, falls) and rises + falls > 0.2 * len(steps):
        return "ramp"
    two_levels = np.count_nonzero(np.abs(level - 0.5) < 0.2) < 0.1 * len(level)
    if two_levels and _is_regular(level > 0.5, 0.25):
        return "pulses"
    variance = level.var()
    drift = level[: len(level) // 16 * 16].reshape(16, -1).mean(axis=1).var() / variance
    smooth = steps.var() < 0.05**2 * variance  # Unlike vibration on a sensor that is settling.
    if rises + falls < 0.05 * len(steps) or (drift > 0.9 and smooth):
        return "slow"
    # One spike in vibration also leaves the middle of the range empty, but does not last.
    above = np.count_nonzero(level > 0.5)
    if two_levels and min(above, len(level) - above) > 8:
        return "edges"
    if drift > 0.5:
        return "drifting"
    # Through an AC-coupled input, pulses droop or become spikes, but keep their sharp edges.
    sparse = np.count_nonzero(np.abs(steps) > 0.05 * steps.max()) < 0.2 * len(steps)
    if sparse and _is_regular(steps > 0.5 * steps.max(), 0.05):
        return "edges"
    head = level[:8192]
    power = np.abs(np.fft.rfft((head - head.mean()) * np.hanning(len(head)))) ** 2
    peak = int(power.argmax())
    return "tone" if power[max(peak - 4, 0) : peak + 5].sum() > 0.97 * power.sum() else "lively"


def _is_regular(high: BoolArray, slack: float) -> bool:
    """Whether `high` turns on once or twice a period, and periods change by under `slack`."""
    onsets = np.flatnonzero(high[1:] & ~high[:-1])
    periods = np.diff(onsets[::2] if len(onsets) > 6 else onsets)
    if len(periods) < 2 or np.median(periods) < 4:
        return False
    # The ringing of impacts is regular too, but takes up little of the time.
    steady = np.abs(np.diff(periods)) <= np.maximum(slack * periods[1:], 1)
    return bool(np.average(steady, weights=periods[1:]) > 0.7)
