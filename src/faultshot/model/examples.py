"""What a model keeps of each labelled recording, and how it is taken from the file."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from faultshot.analysis.measurement import Measurement, measure, read_blocks
from faultshot.analysis.profile import Profile
from faultshot.arrays import FloatArray
from faultshot.errors import InputError
from faultshot.findings import SUSPECT, Detection
from faultshot.methods.spectral import USABLE_BAND
from faultshot.model.frontend import Embedded, Frontend
from faultshot.physics.detectors import detect
from faultshot.recordings import Entry
from faultshot.signals.spectra import amplitude_spectrum, rebin
from faultshot.signals.windows import standardise

MOST_BLOCKS = 4
"""Of a long recording, this many evenly spaced blocks are learned from: more add little."""
MOST_CLIPS = 24
MOST_SINGLES = 24
SHORT_ID = 8
UNLABELLED = ""
"""The label of a recording that is kept only to align its condition."""
SAME_SPEED = 0.05
"""Where no condition is named, speeds within this share of each other are one condition."""
BAND_SHARE = 1 / 128
"""Of the sample rate: bands wide enough to be seen on a plot, and to be steady."""


@dataclass(frozen=True, eq=False)
class Example:
    """One enrolled recording. Its signal is not kept."""

    digest: str
    """SHA-256 of the samples and their rate, by which a recording is known under any name."""
    file: str
    label: str
    condition: str | None
    specimen: str | None
    rpm: float | None
    seconds: float
    levels: tuple[float, ...]
    """The RMS of each channel."""
    kurtoses: tuple[float, ...]
    tones: tuple[float, ...]
    """The share of each channel's power in its strongest line."""
    units: tuple[str | None, ...]
    lines: Mapping[str, float]
    """From 0 to 1, how surely each fault's lines show. Empty where that could not be told."""
    embedded: Embedded = field(repr=False)
    profile: Profile = field(repr=False)
    """Mean spectra of the first channel."""
    bands: FloatArray = field(repr=False)
    """Its `band_levels`."""

    @property
    def id(self) -> str:
        """What names it in `enroll --list` and `enroll --remove`."""
        return self.digest[:SHORT_ID]


@dataclass(frozen=True, eq=False)
class LabelledRecording:
    """The usable signal of one labelled recording."""

    entry: Entry
    label: str
    digest: str
    blocks: tuple[Measurement, ...]


def read_material(
    entry: Entry, *, channels: tuple[str, ...] | None = None, window_seconds: float = 0
) -> LabelledRecording:
    """Read a labelled recording, in bounded memory. Raises InputError if it is not fit to learn."""
    digest = hashlib.sha256()
    kept, stride = [], 1
    blocks = read_blocks(entry, channels=channels, window_seconds=window_seconds)
    for number, recording in enumerate(blocks):
        digest.update(recording.signal.T.tobytes())
        if number % stride == 0:
            kept.append(recording)
        if len(kept) > MOST_BLOCKS:
            kept, stride = kept[::2], 2 * stride
    digest.update(f"{kept[0].sample_rate:.5g}".encode())
    prepared = tuple(map(measure, kept))
    for block in prepared:
        if block.reason:
            part = " Choose a sound part with start and stop." * (len(prepared) > 1)
            raise InputError(f"{entry.file}: {block.reason}{part}")
    return LabelledRecording(entry, entry.label or UNLABELLED, digest.hexdigest(), prepared)


def make_example(material: LabelledRecording, frontend: Frontend) -> Example:
    """Embed and summarise a recording that fits the frontend."""
    blocks = material.blocks
    parts = [frontend.embed(block) for block in blocks]
    singles = np.concatenate([part.singles for part in parts])
    clips = np.concatenate([part.clips for part in parts])
    if not len(clips):
        clips = singles.mean(axis=0, keepdims=True)
    speeds = [block.rpm for block in blocks if block.rpm]
    patterns = [lines for block in blocks if (lines := seen_lines(detect(block.summary)))]
    figures = [[(own.rms, own.kurtosis or 3) for own in block.indicators] for block in blocks]
    levels, kurtoses = np.mean(figures, axis=0).T
    middle = blocks[len(blocks) // 2]
    return Example(
        digest=material.digest,
        file=material.entry.file,
        label=material.label,
        condition=material.entry.condition,
        specimen=material.entry.specimen,
        rpm=float(np.mean(speeds)) if speeds else None,
        seconds=sum(block.recording.seconds for block in blocks),
        levels=tuple(levels.tolist()),
        kurtoses=tuple(kurtoses.tolist()),
        tones=tuple(np.max([block.tones for block in blocks], axis=0).tolist()),
        units=middle.recording.units,
        lines={
            fault: float(np.mean([pattern[fault] for pattern in patterns]))
            for fault in (patterns[0] if patterns else ())
        },
        embedded=Embedded(clips, singles).thinned(MOST_CLIPS, MOST_SINGLES),
        profile=middle.profile,
        bands=band_levels(middle, frontend.layout.sample_rate),
    )


def band_levels(block: Measurement, sample_rate: float) -> FloatArray:
    """Decibels of the first channel in bands of `BAND_SHARE` x `sample_rate`, as far as it goes."""
    recording = block.recording
    frame = round(8 / BAND_SHARE * recording.sample_rate / sample_rate)
    signal = standardise(recording.signal[0, : 32 * frame])
    spectrum = amplitude_spectrum(signal, sample_rate=recording.sample_rate, segment=frame)
    count = int(USABLE_BAND / 2 * min(1, recording.sample_rate / sample_rate) / BAND_SHARE)
    edges = np.arange(count + 1) * BAND_SHARE * sample_rate / spectrum.step
    levels: FloatArray = 10 * np.log10(rebin(spectrum.values**2, edges) + 1e-20)
    return levels


def same_speed(rpm: float | None, other: float | None, within: float = SAME_SPEED) -> bool:
    return bool(rpm and other and abs(rpm / other - 1) <= within)


def speed_steps(speeds: Sequence[float | None]) -> list[float | None]:
    """For each speed, the lowest of those that count as one condition with it."""
    steps: dict[float | None, float] = {}
    first = 0.0
    for rpm in sorted(filter(None, speeds)):
        steps[rpm] = first = first if same_speed(rpm, first) else rpm
    return [steps.get(rpm) for rpm in speeds]


def seen_lines(detection: Detection) -> Mapping[str, float]:
    """How surely each fault's lines show. Empty if none does, but one could have gone unseen."""
    seen = max(detection.strengths.values(), default=0) >= SUSPECT
    return detection.strengths if seen or not detection.blind else {}
