"""The shaft's true speed from its harmonics in the vibration, near a stated speed."""

import numpy as np
from scipy import fft

from faultshot.arrays import BoolArray, FloatArray, IntArray
from faultshot.signals.spectra import Spectrum, amplitude_spectrum, find_peaks, noise_floor
from faultshot.signals.windows import standardise

SPEED_SEARCH = 0.11
"""How far, as a share, the true speed may lie from the stated one."""

# A stated speed is either a reading, or a nameplate or set point. Their spreads, as shares:
_READING, _NAMEPLATE = 0.005, 0.05
_HARMONICS = 16
# With fewer turns than this, neighbouring harmonics run into one another.
_FEWEST_TURNS = 6
# A "steady" shaft wanders by about this share. Segments much longer than its inverse only split
# the lines, and a few such segments tell the speed as well as many.
_WANDER = 0.001
_SEGMENT_TURNS = 100
_MOST_TURNS = 400
_MOST_CHANNELS = 3
# Noise alone seldom peaks at more than this many times its median amplitude.
_LINE = 2.5
# The chance that the first harmonic shows as a line. It falls with the root of the number.
_FIRST_SHOWS = 0.6
# Fainter lines than the first few dozen add cost and no certainty.
_MOST_LINES = 48
# Lines between the harmonics belong to their family once they weigh this share of them.
_AS_STRONG = 0.7
# How probable the best speed must be, against all others and against no shaft lines at all.
_SURE = 0.9
_MAINS_HZ = (50, 60)


def refine_rpm(signal: FloatArray, *, sample_rate: float, rpm: float) -> float | None:
    """The speed near `rpm` whose harmonics show in (channels, samples), or None if none clearly do.

    Each line of the spectrum and of the envelope spectrum counts for the speeds of which it is a
    harmonic, by how unlikely it is that a line so prominent would lie there by chance.
    """
    shaft_hz = rpm / 60
    samples = min(signal.shape[-1], round(_MOST_TURNS * sample_rate / shaft_hz))
    turns = samples / sample_rate * shaft_hz
    if turns < _FEWEST_TURNS or sample_rate < 4 * shaft_hz:
        return None
    start = (signal.shape[-1] - samples) // 2
    middle = signal[:_MOST_CHANNELS, start : start + samples]
    resolution = 1 / min(turns, _SEGMENT_TURNS)
    found = [
        _lines(spectrum, resolution=resolution, shaft_hz=shaft_hz)
        for spectrum in _order_spectra(middle, samples_per_turn=sample_rate / shaft_hz)
    ]
    orders, errors, densities = (np.concatenate(part) for part in zip(*found, strict=True))
    if len(orders) == 0:
        return None

    ratios = 1 + np.arange(-SPEED_SEARCH, SPEED_SEARCH, _WANDER)
    harmonic, support = _support(orders, errors, densities, ratios[:, None])
    slots = harmonic.max() + 1
    places = harmonic + slots * np.arange(len(ratios))[:, None]
    by_harmonic = np.bincount(places.ravel(), support.ravel(), slots * len(ratios)).reshape(
        -1, slots
    )
    # A bearing fault or a gear mesh has harmonics too, which fit every m-th of some wrong speed.
    # So each speed loses the one such family that does most for it.
    families = np.arange(slots)[:, None] % np.arange(2, _HARMONICS + 1) == 0
    evidence = by_harmonic.sum(axis=1) - (by_harmonic @ families).max(axis=1)

    prior = sum(np.exp(-(((ratios - 1) / s) ** 2) / 2) / s for s in (_READING, _NAMEPLATE))
    posterior = prior * np.exp(evidence - evidence.max())
    best = int(np.argmax(posterior))
    near = np.abs(ratios - ratios[best]) < max(4.5 * _WANDER, resolution / 4)
    no_lines = np.sum(prior) * np.exp(-evidence.max())
    if posterior[near].sum() < _SURE * (posterior.sum() + no_lines):
        return None
    weights = support[best] * harmonic[best] / errors**2
    ratio = float(weights @ orders / (weights @ harmonic[best]))
    if abs(ratio - 1) > 4 * _READING and _is_overtone(orders, errors, densities, ratio):
        return None
    return rpm * ratio


def _support(
    orders: FloatArray, errors: FloatArray, densities: FloatArray, ratios: FloatArray
) -> tuple[IntArray, FloatArray]:
    """(ratios, lines): the nearest harmonic's number, and the log odds that the line adds."""
    orders, errors, ratios = (a.astype(np.float32) for a in (orders, errors, ratios))
    harmonic = np.maximum(np.rint(orders / ratios), 1)
    miss = (orders - harmonic * ratios) / errors
    chance = _FIRST_SHOWS / np.sqrt(harmonic)
    peak = (1 / (np.sqrt(2 * np.pi) * errors * densities)).astype(np.float32)
    closeness = peak * np.exp(-np.minimum(miss * miss / 2, 30))
    return harmonic.astype(np.int64), np.log1p(chance / (1 - chance) * closeness)


def _is_overtone(
    orders: FloatArray, errors: FloatArray, densities: FloatArray, ratio: float
) -> bool:
    """Whether its harmonics are only every second or third of something slower, such as a cage."""
    for m in (2, 3):
        harmonic, support = _support(orders, errors, densities, np.array(ratio / m))
        own = harmonic % m == 0
        if support[~own].sum() / (m - 1) > _AS_STRONG * support[own].sum():
            return True
    return False


def is_mains(hz: FloatArray, *, error: FloatArray | float) -> BoolArray:
    """Whether each frequency, known to within `error` Hz, is a harmonic of the mains."""
    grids = np.array(_MAINS_HZ)[:, None]
    miss = np.abs(hz - grids * np.maximum(np.rint(hz / grids), 1))
    hum: BoolArray = (miss < error + 0.001 * hz).any(axis=0)
    return hum


def _order_spectra(signal: FloatArray, *, samples_per_turn: float) -> list[Spectrum]:
    """Spectra in stated orders: of the low band, and of the envelope of all above it."""
    length = fft.next_fast_len(signal.shape[-1], real=True)
    spectrum = fft.rfft(standardise(signal), length)
    turns = length / samples_per_turn
    top = (_HARMONICS + 0.5) * (1 + SPEED_SEARCH)
    split = fft.next_fast_len(round(1.5 * top * turns), real=True)
    views = [fft.irfft(spectrum[:, :split], 2 * split)]
    if spectrum.shape[-1] > 2 * split:
        block = -(-(spectrum.shape[-1] - split) // (2 * split))
        envelope = np.abs(fft.ifft(spectrum[:, split:], 2 * split * block))
        views.append(envelope.reshape(len(signal), -1, block) @ np.ones(block, np.float32))
    rate = 2 * split / turns
    kept = np.stack(views)[..., : round(2 * split * signal.shape[-1] / length)]
    both = amplitude_spectrum(
        kept, sample_rate=rate, segment=round(_SEGMENT_TURNS * rate), padding=2
    ).up_to(min(top, samples_per_turn / 2))
    return [Spectrum(both.axis, values) for values in both.values]


def _lines(
    spectrum: Spectrum, *, resolution: float, shaft_hz: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Orders of the lines that are not hum, their errors, and how densely such lines lie."""
    width = round(max(1, 24 * resolution) / spectrum.step)
    ratios = spectrum.values / noise_floor(spectrum.values, width=width)
    best = ratios.max(axis=0, keepdims=True)
    *_, orders, height = find_peaks(
        Spectrum(spectrum.axis, best), above=np.full_like(best, _LINE), resolution=resolution
    )
    errors = resolution * np.hypot(0.8 / height, 0.03)
    usable = (orders > 1 - 2 * SPEED_SEARCH) & ~is_mains(
        orders * shaft_hz, error=2 * errors * shaft_hz
    )
    tallest = np.flatnonzero(usable)[np.argsort(-height[usable])[:_MOST_LINES]]
    orders, errors = orders[tallest], errors[tallest]
    # A shaft line is as likely to rank among the first 3 as among the next 10 or the next 30.
    rank = np.arange(1, len(tallest) + 1)
    densities = (rank + 0.5) * np.log(len(rank) + 2) / spectrum.axis[-1]
    return orders, np.hypot(errors, _WANDER * orders), densities
