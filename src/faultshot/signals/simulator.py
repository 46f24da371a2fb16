"""Simulated vibration of a small machine: a shaft, a pinion and one rolling bearing.

Shaft and gear lines follow the shaft's angle. A defect strikes at its fault order, and each
strike rings the housing's resonances, which stay put in Hz whatever the speed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from faultshot.arrays import FloatArray
from faultshot.errors import UsageError

FAULTS = ("healthy", "outer", "inner", "ball", "cage", "gear")

_ORDERS_6205 = (3.5848, 5.4152, 2.3567, 0.3983)
# Where the housing's three modes may lie, in Hz: typical of a small bearing block.
_MODE_RANGES = np.array([(1500, 2400), (3000, 4400), (6000, 8500)])
_DAMPING = 0.04
# Two parts of one type differ by a few percent in stiffness and mass.
_SPECIMEN_SPREAD = 0.03
# Strikes have their stated strength at this speed, and grow in proportion to speed.
_REFERENCE_RPM = 1800
# The slowest mode has died away by then, so the circular convolution does not wrap.
_RING_SECONDS = 0.03
_TACH_VOLTS = 5


@dataclass(frozen=True, eq=False)
class Simulation:
    """Three arrays of (samples,)."""

    signal: FloatArray
    """Acceleration in g, float32."""
    tach: FloatArray
    """A tachometer's square wave in volts, float32, which rises at each whole pulse."""
    turns: FloatArray
    """The true number of shaft turns since the first sample."""


def simulate(
    fault: str = "healthy",
    *,
    seconds: float = 4,
    sample_rate: float = 25_600,
    rpm: float | FloatArray = 1800,
    seed: int = 0,
    machine: int = 0,
    specimen: int = 0,
    severity: float = 1,
    noise: float = 0.05,
    orders: Sequence[float] = _ORDERS_6205,
    slip: float = 0.004,
    jitter: float = 0.004,
    shaft: Sequence[float] = (0.02, 0.01, 0.005),
    teeth: int = 23,
    mesh: float = 0.05,
    pulses_per_rev: float = 1,
) -> Simulation:
    """Vibration of a machine with one of `FAULTS`.

    `rpm` is a number, or an array of any length that is stretched over the recording.
    `seed` draws the noise and the timing. `machine` places the resonances, and `specimen`
    moves them by a few percent. At `severity` 1 a strike peaks near 1 g.
    `orders` are BPFO, BPFI, BSF and FTF; the default is a 6205. The cage lags by the fraction
    `slip`, and each interval between strikes varies by the fraction `jitter`.
    `noise` is an RMS in g. `shaft` holds the amplitudes in g of 1x, 2x and so on, and `mesh`
    that of the mesh line of a pinion with `teeth` teeth; 0 leaves it out.
    """
    samples = round(seconds * sample_rate)
    speeds = np.atleast_1d(np.asarray(rpm, dtype=np.float64))
    if fault not in FAULTS:
        raise UsageError(f"There is no simulated fault {fault!r}. Choose from {', '.join(FAULTS)}.")
    if samples < 2 or not (speeds > 0).all():
        raise UsageError("A simulation needs a positive length, sample rate and speed.")
    speed = np.interp(np.linspace(0, 1, samples), np.linspace(0, 1, len(speeds)), speeds)
    turns = (np.cumsum(speed) - speed[0]) / (60 * sample_rate)
    random = np.random.default_rng([seed, FAULTS.index(fault)])

    size = fft.next_fast_len(samples + round(_RING_SECONDS * sample_rate), real=True)
    modes = _modes(fft.rfftfreq(size, 1 / sample_rate), machine, specimen)
    # Noise that has passed through the housing shows its resonances on a healthy machine too.
    colour = 1 + 2 * np.abs(modes.sum(axis=0))
    colour /= np.sqrt(np.mean(colour**2))
    spectrum = noise * colour * fft.rfft(random.standard_normal(size, dtype=np.float32))
    if fault != "healthy":
        at, strength = _strikes(fault, turns[-1], orders, slip, jitter, random)
        position = np.interp(at, turns, np.arange(samples))
        strength *= severity * speed[position.astype(int)] / _REFERENCE_RPM
        response = _path(modes, machine, fault, sample_rate)
        spectrum += response * fft.rfft(_impulses(position, strength, size))
    signal = fft.irfft(spectrum, size)[:samples]

    ceiling = sample_rate / 2 / (speed / 60)
    signal += _lines(turns, ceiling, dict(enumerate(shaft, 1)), random)
    tones = _lines(turns, ceiling, {k * teeth: mesh / k for k in (1, 2, 3)}, random)
    if fault == "gear":
        # The mesh is stiffer or softer for the two or so teeth around the damaged one.
        from_tooth = (turns % 1 - 0.5) * teeth
        tones *= 1 + 4 * severity * np.exp(-(from_tooth**2))
    signal += tones

    tach = _TACH_VOLTS * (turns * pulses_per_rev % 1 < 0.5)
    return Simulation(signal.astype(np.float32), tach.astype(np.float32), turns)


def _modes(frequencies: FloatArray, machine: int, specimen: int) -> np.ndarray:
    """Complex response of each mode, (modes, frequencies), with a peak of 1."""
    centres = np.random.default_rng(machine).uniform(*_MODE_RANGES.T)
    centres *= 1 + _SPECIMEN_SPREAD * np.random.default_rng([machine, specimen, 1]).uniform(
        -1, 1, 3
    )
    ratio = (frequencies / centres[:, None]).astype(np.float32)
    loss = 2j * _DAMPING * ratio
    return np.asarray(loss / (1 - ratio**2 + loss))


def _path(modes: np.ndarray, machine: int, fault: str, sample_rate: float) -> np.ndarray:
    """Response to one strike. Each fault has its own way to the sensor, so its own mix of modes."""
    shares = np.random.default_rng([machine, FAULTS.index(fault), 2]).uniform(0.25, 1, 3)
    # A mode's impulse response starts at its bandwidth, in radians a sample.
    first_sample = 2 * _DAMPING * 2 * np.pi * _MODE_RANGES.mean(axis=1) / sample_rate
    weights = 1.5 * shares / shares.sum() / first_sample
    return np.asarray(weights.astype(np.float32) @ modes)


def _strikes(
    fault: str,
    total_turns: float,
    orders: Sequence[float],
    slip: float,
    jitter: float,
    random: np.random.Generator,
) -> tuple[FloatArray, FloatArray]:
    """The shaft turn at which each strike falls, and its strength."""
    if fault == "gear":
        at = np.arange(0.5, total_turns)
        return at, random.normal(0.6, 0.03, len(at))
    bpfo, bpfi, bsf, ftf = orders
    cage = ftf * (1 - slip)
    # A lagging cage passes the outer race less often and the inner race as much more often.
    order, carrier = {
        "outer": (bpfo * (1 - slip), 0),
        "inner": (bpfi + bpfo * slip, 1),
        "ball": (2 * bsf * (1 - slip), cage),
        "cage": (cage, 0),
    }[fault]
    intervals = random.normal(1, jitter, int(1.2 * total_turns * order) + 2).clip(0.1)
    at = (np.cumsum(intervals) - random.uniform() * intervals[0]) / order
    at = at[at < total_turns]
    strength = random.normal(1, 0.1, len(at))
    if carrier:
        # The defect is carried in and out of the load zone, which covers half the bearing.
        load = np.cos(2 * np.pi * (carrier * at + random.uniform())).clip(0)
        strength *= 0.2 + 1.1 * load
    if fault == "ball":
        strength[::2] *= 0.6  # Every other strike is on the inner race, further from the sensor.
    return at, strength


def _impulses(position: FloatArray, strength: FloatArray, size: int) -> FloatArray:
    """Impulses at fractional samples, each shared between its two neighbours."""
    before = position.astype(int)
    late = position - before
    train = np.zeros(size, np.float32)
    np.add.at(train, before, strength * (1 - late))
    np.add.at(train, before + 1, strength * late)
    return train


def _lines(
    turns: FloatArray,
    ceiling: FloatArray,
    amplitudes: dict[int, float],
    random: np.random.Generator,
) -> FloatArray:
    """Sinusoids at whole shaft orders, silent while above `ceiling`, the Nyquist order."""
    angle = (2 * np.pi * (turns % 1)).astype(np.float32)
    total = np.zeros(len(turns), np.float32)
    for order, amplitude in amplitudes.items():
        if amplitude:
            wave = np.sin(order * angle + float(random.uniform(0, 2 * np.pi)))
            total += amplitude * wave * (order < ceiling)
    return total
