"""Data augmentation: copies of a signal as another speed and another mounting might give it.

A network that is trained at one speed learns the details of that recording. These copies keep
what a fault has at any speed, which is the resonances that it rings, and vary the rest.
"""

from dataclasses import replace

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.methods.base import TrainingSet
from faultshot.signals import fft
from faultshot.signals.windows import standardise

# The sizes of the changes are what a plant plausibly has, and were not fitted to any data.
SPEED_RATIO = 1.5
"""A copy runs up to this many times faster or slower."""
MOUNTING_DB = 3.0
"""The standard deviation of a mounting's gain in dB, at each of `KNOTS` frequencies."""
KNOTS = 6
NOISE = 1.5
"""The most noise that is added, as an amplitude relative to the spectrum's own floor."""
BANDS, RESONANCE_BANDS = 64, 3
"""The floor is the mean power in `BANDS` equal bands, wide enough to hold the lines of a train of
impacts. A running median over `RESONANCE_BANDS` of them takes out lone tones."""

SHORTEST_COPY = 4096
"""Samples in a training copy, or two windows if that is more."""
COPIES_PER_SAMPLE = 3
"""A label's copies together are this many times as long as its signals, within the limits below."""
FEWEST_COPIES = 32
MOST_SAMPLES = 2**22


def vary(signal: FloatArray, random: np.random.Generator, *, speed: bool = True) -> FloatArray:
    """One random copy of `signal` (samples,), standardised and of the same length.

    The spectrum is divided into its floor, which holds the resonances, and its detail, which
    holds the tones and the rhythm of impacts. A change of speed stretches only the detail.
    """
    spectrum = fft.rfft(signal - signal.mean())
    floor = _log_floor(np.abs(spectrum) ** 2)
    detail = spectrum / _amplitudes(floor, len(spectrum))
    ratio = SPEED_RATIO ** random.uniform(-1, 1) if speed else 1
    samples = fft.next_fast_len(round(len(signal) / ratio), real=True)
    bins = samples // 2 + 1
    # A slower copy lacks detail at the top of the band, which is mirrored from just below.
    detail = np.pad(detail, (0, max(0, bins - len(detail))), "reflect")[:bins]
    noise = random.standard_normal(2 * bins).view(complex) / np.sqrt(2)
    detail = detail + random.uniform(0, NOISE) * noise
    # The square root puts more knots at low frequencies, where a structure has more resonances.
    places, knots = np.sqrt(np.linspace(0, 1, bins)), np.linspace(0, 1, KNOTS)
    decibels = np.interp(places, knots, random.normal(0, MOUNTING_DB, KNOTS))
    copy = fft.irfft(detail * _amplitudes(floor, bins) * 10 ** (decibels / 20), samples)
    # The copy is periodic, so one that has become too short repeats without a step.
    return standardise(np.resize(copy, len(signal)).astype(np.float32))


def varied_copies(
    data: TrainingSet, label: int, *, count: int, length: int, random: np.random.Generator
) -> list[FloatArray]:
    """`count` copies of random stretches of a label's channels, each up to `length` long."""
    rows = data.rows(label)
    sizes = np.array([len(row) for row in rows])
    copies = []
    for index in random.choice(len(rows), count, p=sizes / sizes.sum()):
        start = random.integers(max(0, sizes[index] - length) + 1)
        stretch = standardise(rows[index][start : start + length])
        # Order tracking has already taken the speed out of the signals.
        copies.append(vary(stretch, random, speed=not data.layout.rpm))
    return copies


def augmented(data: TrainingSet, random: np.random.Generator) -> TrainingSet:
    """`data` with varied copies of every label added."""
    signals, labels = list(data.signals), list(data.labels)
    length = max(SHORTEST_COPY, 2 * data.layout.window)
    for label in sorted(set(data.labels)):
        wanted = min(COPIES_PER_SAMPLE * sum(map(len, data.rows(label))), MOST_SAMPLES)
        count = max(FEWEST_COPIES, wanted // length)
        copies = varied_copies(data, label, count=count, length=length, random=random)
        signals += [copy[None] for copy in copies]
        labels += [label] * count
    return replace(data, signals=signals, labels=labels)


def _log_floor(power: FloatArray) -> FloatArray:
    """The logarithm of a power spectrum's floor, in equal bands."""
    edges = np.linspace(0, len(power), min(BANDS, len(power) // 4) + 1).astype(int)
    means = np.add.reduceat(power, edges[:-1]) / np.diff(edges)
    from scipy.ndimage import median_filter  # A diagnosis does not wait for SciPy's import.

    floor: FloatArray = median_filter(np.log(means + 1e-12), RESONANCE_BANDS, mode="nearest")
    return floor


def _amplitudes(log_floor: FloatArray, bins: int) -> FloatArray:
    centres = (np.arange(len(log_floor)) + 0.5) / len(log_floor)
    amplitudes: FloatArray = np.exp(np.interp(np.linspace(0, 1, bins), centres, log_floor) / 2)
    return amplitudes
