"""What the four plots of one recording show."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from faultshot.analysis.measurement import measure
from faultshot.analysis.profile import Profile, profile_of
from faultshot.diagnosis.answer import Diagnosis
from faultshot.errors import InputError
from faultshot.machine.gears import gear_meshes
from faultshot.recordings import Entry, Recording, screen
from faultshot.recordings.matching import take_channels
from faultshot.report.packing import pack_profile, pack_spectrogram, pack_waveform
from faultshot.signals.rotation import Rotation

# All the waveforms of a report share this many points, and its spectrograms this many cells.
# A few recordings then keep every sample, and 200 still make a file that can be mailed.
_WAVEFORM_POINTS = 2_000_000
_SPECTROGRAM_CELLS = 2_000_000
_POINTS_EACH = (2_000, 600_000)
_SIDE_EACH = (48, 256)
# How much of a recording is drawn when its diagnosis names no part.
_SECONDS = 10
_CURSOR_NAMES = {"outer": "BPFO", "inner": "BPFI", "ball": "BSF", "cage": "FTF"}


@dataclass(frozen=True)
class Plots:
    """One channel of the part of a recording that its diagnosis describes."""

    channel: str
    is_first: bool
    """Whether it is the first channel of the diagnosis, the one that healthy examples keep."""
    span: tuple[float, float]
    """Seconds from the start of the file."""
    sample_rate: float
    rotation: Rotation | None
    band: tuple[float, float] | None
    """In Hz, where the envelope is the one that the evidence describes."""
    data: dict[str, Any]
    """Plain values for `templates/diagnosis.js`."""


def plot_recording(entry: Entry, diagnosis: Diagnosis, *, among: int) -> Plots:
    """Read the recording again, and pack it in its share of a report on `among` recordings."""
    recording = _read(entry, diagnosis)
    rate = recording.sample_rate
    rotation = measure(recording).rotation
    profile, row, band = _profile(recording, rotation, diagnosis)
    signal = recording.signal[row] - recording.signal[row].mean()
    points = int(np.clip(_WAVEFORM_POINTS / among, *_POINTS_EACH))
    side = int(np.clip((_SPECTROGRAM_CELLS / among) ** 0.5, *_SIDE_EACH))
    strikes = recording.orders.strikes if recording.orders else {}
    found = {item.values.get("fault") for item in diagnosis.evidence}
    data = {
        **pack_profile(profile),
        "waveform": pack_waveform(signal, sample_rate=rate, points=points),
        "spectrogram": pack_spectrogram(signal, sample_rate=rate, side=side),
        "start": float(recording.start),
        "unit": recording.units[row],
        "shaftHz": rotation.rpm / 60 if rotation else None,
        "faults": [
            {"fault": fault, "name": _CURSOR_NAMES[fault], "order": order, "found": fault in found}
            for fault, order in strikes.items()
        ],
        "meshes": [mesh.order for mesh in gear_meshes(recording.teeth)],
    }
    span = (recording.start, recording.start + recording.seconds)
    return Plots(recording.channels[row], row == 0, span, rate, rotation, band, data)


def _read(entry: Entry, diagnosis: Diagnosis) -> Recording:
    """The part and the channels that the diagnosis used, in its order, with gaps mended."""
    part = entry.excerpt(*diagnosis.focus) if diagnosis.focus else next(entry.blocks(_SECONDS))
    used = [item.channel for item in diagnosis.indicators]
    if rows := [part.channels.index(name) for name in used if name in part.channels]:
        part = take_channels(part, rows)
    screening = screen(part)
    if screening.reason:
        raise InputError(screening.reason)
    return screening.recording


def _profile(
    recording: Recording, rotation: Rotation | None, diagnosis: Diagnosis
) -> tuple[Profile, int, tuple[float, float] | None]:
    """The spectra to draw, their row, and the envelope's band if the evidence names it."""
    named = next(
        (
            item.values
            for item in diagnosis.evidence
            if "band" in item.values and "channel" in item.values
        ),
        None,
    )
    row = named["channel"] - 1 if named else 0
    return profile_of(measure(recording).summary, row), row, named and tuple(named["band"])
