"""Real readings under many conditions, on which the bearing score is fitted and tested."""

from dataclasses import dataclass, replace

import harsh_conditions as harsh
import numpy as np
import pandas as pd
from speed_tracking import COURSES, replayed

from faultshot import FaultOrders
from faultshot.analysis.measurement import measure
from faultshot.analysis.summary import Summary
from faultshot.findings import PARTS
from faultshot.machine.description import Bearing, MachineDescription
from faultshot.recordings import resolve

RACES = ("outer", "inner")
MOST_DAMAGED, MOST_HEALTHY, SECONDS = 24, 30, 5
"""The recordings that are taken from one rig, and the length that is taken from each."""
NEIGHBOURS = 3
"""Each recording is heard beside this many other machines, as they differ more than noises do."""


@dataclass(frozen=True)
class Example:
    rig: str
    fault: str
    """`outer`, `inner`, or `healthy` for any machine with healthy bearings."""
    condition: str
    summary: Summary
    original: Summary | None
    """Of the same recording with nothing added. None for an example that is only a test."""


def read_rig(manifest, healthy_labels=()):
    """Pairs of a fault and a recording, spread evenly over a manifest's rows."""
    table = pd.read_csv(manifest)
    fault = table.get("fault", pd.Series(None, table.index, object))
    phase = table.get("phase", pd.Series("sound", table.index))
    healthy = (fault.notna() & ~fault.isin([*PARTS, "bearing"])) & (phase == "sound")
    if "label" in table:
        healthy |= table.label.isin(healthy_labels)
    entries, pairs = resolve(manifest), []
    for rows, most in ((fault.isin(RACES), MOST_DAMAGED), (healthy, MOST_HEALTHY)):
        numbers = np.flatnonzero(rows)
        if len(numbers) > most:
            numbers = numbers[np.linspace(0, len(numbers) - 1, most).round().astype(int)]
        for number in numbers:
            name = "healthy" if healthy[number] else fault[number]
            pairs.append((name, shortened(entries[number].load(), SECONDS)))
    return pairs


def shortened(recording, seconds):
    end = round(seconds * recording.sample_rate)
    tach = None if recording.tach is None else recording.tach[:end]
    return replace(recording, signal=recording.signal[:, :end], tach=tach)


def conditions(recording, neighbours, random):
    """Pairs of a condition's name and the recording under it."""
    signal, rate = recording.signal, recording.sample_rate
    yield "as recorded", recording
    yield "one second", shortened(recording, 1)
    # In a plant there is seldom a tachometer, and a stated speed is a little off.
    rpm = measure(recording).speed.rpm if recording.rpm is None else recording.rpm
    stated = replace(recording, tach=None, rpm=rpm * random.uniform(0.995, 1.005))
    for name, changed in {
        "white noise, 0 to -7 dB": harsh.white_noise(signal, random.uniform(-7, 0), random),
        "white noise, -7 to -13 dB": harsh.white_noise(signal, random.uniform(-13, -7), random),
        "process noise": harsh.process_noise(signal, random.uniform(-9, -2), random),
        "knocks": harsh.knocks(signal, rate, random.uniform(-9, 0), random),
    }.items():
        yield name, replace(stated, signal=changed)
    for neighbour in random.choice(neighbours, NEIGHBOURS):
        changed = harsh.beside(signal, rate, neighbour, random.uniform(-8, 0), random)
        yield "another machine", replace(stated, signal=changed)
    if rate > 8000:
        slow = random.choice([3200, 4000, 6400])
        exact = rate * round(slow / 200) / round(rate / 200)
        changed = harsh.white_noise(harsh.resampled(signal, rate, slow), 15, random)
        yield "slow sensor", replace(stated, signal=changed, sample_rate=exact)


def at_changing_speed(rig, pairs):
    """Examples that are replayed with no tachometer. They test the score, and do not fit it."""
    if not any(fault != "healthy" and one.description.bearings for fault, one in pairs):
        return
    for fault, recording in pairs:
        seconds = np.arange(recording.signal.shape[1]) / recording.sample_rate
        speeds = COURSES["run-up"](seconds)
        changed = replace(recording, signal=replayed(recording.signal, speeds), tach=None)
        yield Example(rig, fault, "run-up", measure(changed).summary, None)


def examples_of(manifests, healthy_labels=(), seed=0):
    """The examples of all rigs. A rig is named for its manifest's folder."""
    random = np.random.default_rng(seed)
    rigs = {path.parent.name: read_rig(path, healthy_labels) for path in manifests}
    for rig, pairs in rigs.items():
        neighbours = [
            recording
            for other in rigs.keys() - {rig}
            for fault, recording in rigs[other]
            if fault == "healthy" and recording.seconds >= 2 and not recording.description.bearings
        ]
        neighbours.sort(key=lambda recording: recording.file)
        for fault, recording in pairs:
            original = measure(recording).summary
            for name, changed in conditions(recording, neighbours, random):
                yield Example(rig, fault, name, measure(changed).summary, original)
        yield from at_changing_speed(rig, pairs)


def with_bearing(summary, orders):
    """The same reading with a bearing of these orders described, or with none."""
    bearings = (Bearing("", (orders,)),) if orders else ()
    return replace(summary, description=MachineDescription(bearings))


def random_orders(random):
    """Those of a bearing that might be on any shaft."""
    elements, ratio = random.integers(7, 20), random.uniform(0.12, 0.28)
    cage = (1 - ratio) / 2
    return FaultOrders(elements * cage, elements * (1 - cage), (1 - ratio**2) / (2 * ratio), cage)
