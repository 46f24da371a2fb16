"""Resampling from equal steps of time to equal steps of shaft angle."""

import math

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.signals import fft
from faultshot.signals.fourier import long_rfft
from faultshot.signals.rotation import Rotation

# Four-point interpolation errs by under 1% at eight samples a period, and by far less below that.
_SAMPLES_PER_PERIOD = 8
# The anti-alias filters fall from one to zero over this last share of the band.
_ROLL_OFF = 0.1
# Below this share of the top speed the shaft counts as standing: it adds time but hardly any angle.
_SLOWEST = 1 / 32
# Mirrored samples at each end keep the filters from wrapping one end into the other.
_MARGIN = 64
# Positions that are interpolated at once. So few stay in the cache, and take no memory to speak of.
_CHUNK = 16_384


def resample_by_angle(
    signal: FloatArray, *, sample_rate: float, rotation: Rotation, samples_per_turn: float
) -> FloatArray:
    """(..., samples) at equal steps of angle, in float32. Sample k lies at k / `samples_per_turn`.

    Orders up to 0.45 x `samples_per_turn` pass unchanged. Those above half of it are removed at
    every speed, so none folds back.
    """
    count = int(rotation.total_turns * samples_per_turn)
    if count == 0:
        return np.zeros((*signal.shape[:-1], 0), np.float32)
    slowest, fastest = (rpm / 60 for rpm in rotation.rpm_range)
    top_order = samples_per_turn / 2
    top_hz = top_order * fastest
    smooth, smooth_rate, lead = _oversample(
        signal, sample_rate=sample_rate, top_hz=top_hz, samples_per_period=_SAMPLES_PER_PERIOD
    )

    # What passes at the top speed is a higher order at the lowest. Sample finely enough that it
    # folds to above `top_order`, and filter it out in the angle domain.
    highest_order = min(top_hz, sample_rate / 2) / max(slowest, fastest * _SLOWEST)
    factor = math.ceil((highest_order / top_order + 1) / 2 - _ROLL_OFF / 10)
    angles = rotation.turns[0] + np.arange(count * factor) / (samples_per_turn * factor)
    positions = np.interp(angles, rotation.turns, (rotation.times + lead) * smooth_rate)
    fine = interpolate(smooth, positions)
    return fine if factor == 1 else _decimate(fine, factor)


def even_out_speed(signal: FloatArray, *, sample_rate: float, rotation: Rotation) -> FloatArray:
    """(..., samples) replayed as if the shaft had kept its mean speed, for demodulation.

    Unlike `resample_by_angle` it removes nothing: the ringing of an impact that no longer fits
    under half the sample rate folds back, and keeps its timing.
    """
    smooth, smooth_rate, lead = _oversample(
        signal, sample_rate=sample_rate, top_hz=sample_rate, samples_per_period=4
    )
    angles = np.linspace(rotation.turns[0], rotation.turns[-1], signal.shape[-1], endpoint=False)
    positions = np.interp(angles, rotation.turns, (rotation.times + lead) * smooth_rate)
    return interpolate(smooth, positions)


def _oversample(
    signal: FloatArray, *, sample_rate: float, top_hz: float, samples_per_period: int
) -> tuple[FloatArray, float, float]:
    """The signal below `top_hz`, densely sampled; its rate; the seconds of margin before it."""
    samples = signal.shape[-1]
    margin = min(samples, math.ceil(_MARGIN * max(1, sample_rate / (2 * top_hz))))
    length = fft.next_fast_len(samples + 2 * margin, real=True)
    spectrum = long_rfft(_mirror(signal, margin, length).reshape(-1, length))
    spectrum = spectrum.reshape(*signal.shape[:-1], -1)
    bins = math.ceil(top_hz / sample_rate * length)
    if bins < spectrum.shape[-1]:
        spectrum = _low_pass(spectrum, bins)
    dense = fft.next_fast_len(samples_per_period * max(1, spectrum.shape[-1] - 1), real=True)
    smooth = fft.irfft(spectrum * np.float32(dense / length), dense)
    return smooth, sample_rate * dense / length, margin / sample_rate


def _decimate(signal: FloatArray, factor: int) -> FloatArray:
    count = signal.shape[-1] // factor
    length = fft.next_fast_len(count + 2 * _MARGIN, real=True)
    spectrum = fft.rfft(_mirror(signal, _MARGIN * factor, length * factor))
    coarse: FloatArray = fft.irfft(_low_pass(spectrum, length // 2), length) / np.float32(factor)
    return coarse[..., _MARGIN : _MARGIN + count]


def _mirror(signal: FloatArray, before: int, length: int) -> FloatArray:
    widths = [(0, 0)] * (signal.ndim - 1) + [(before, length - before - signal.shape[-1])]
    return np.pad(signal.astype(np.float32, copy=False), widths, mode="reflect")


def _low_pass(spectrum: FloatArray, bins: int) -> FloatArray:
    fall = np.clip((1 - np.arange(bins, dtype=np.float32) / bins) / _ROLL_OFF, 0, 1)
    kept: FloatArray = spectrum[..., :bins] * np.sin(np.float32(np.pi / 2) * fall) ** 2
    return kept


def interpolate(signal: FloatArray, positions: FloatArray) -> FloatArray:
    """The cubic through the four samples around each position."""
    values = np.empty((*signal.shape[:-1], len(positions)), signal.dtype)
    for start in range(0, len(positions), _CHUNK):
        part = slice(start, start + _CHUNK)
        index = np.clip(positions[part].astype(np.int64), 1, signal.shape[-1] - 3)
        t = (positions[part] - index).astype(np.float32)
        a, b, c, d = (np.take(signal, index + step, axis=-1) for step in (-1, 0, 1, 2))
        cubic = (d - a) / 6 + (b - c) / 2
        square = (a + c) / 2 - b
        values[..., part] = b + t * (c - b - square - cubic + t * (square + t * cubic))
    return values
