"""The envelope of whatever rises over a signal's broadband noise.

Under strong noise, a fault's ringing is only a low hump on the spectrum, and a fixed band holds
far more noise than ringing. The filter that best shows the strikes levels the spectrum, and then
weights each part by the share of its power that is not broadband noise (Wiener's gain). No band
has to be chosen, so the sample rate does not matter.

A loud neighbour makes humps of its own, which that filter takes for ringing. So the filtered
spectrum is also heard in pieces, and several channels are also heard without their loudest source.
"""

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.signals import fft
from faultshot.signals.fourier import transform_rows
from faultshot.signals.spectra import SAMPLES_A_PERIOD

NOISE_STRETCHES = 12
"""The broadband noise is the quietest of this many stretches under the anti-alias filter."""
EMPTY = 1e-6
"""A part of the spectrum with this share of the strongest part's power holds only rounding."""
PIECES = 4
"""The filtered spectrum is also demodulated in this many equal pieces."""
KNOCK_CUT = 1.2
"""A race strikes in every turn, and a knock does not. So an envelope is cut off at this many times
the peak of the median turn, and a few knocks cannot rule it."""


def matched_envelopes(
    transform: FloatArray, *, first: int, width: int, samples: int, turns: float
) -> FloatArray:
    """Envelopes (rows, `samples`) over their means, of a (channels, bins) transform of `turns`.

    The bins from `first` on are weighted in steps of `width`. There is a row for each channel.
    Several channels get one that adds them up, as each hears the same strikes and a noise of its
    own, and one without their loudest source. The last rows are the pieces that hold a hump.
    """
    channels, bins = transform.shape
    width = min(width, bins - first)
    count = (bins - first) // width
    steps = transform[:, first : first + count * width].reshape(channels, count, width)
    parts = steps.view(np.float32)
    levels = np.einsum("csb,csb->cs", parts, parts).clip(1e-30)
    weighted = steps * _weights(levels, width)[..., None]
    pieces = _powers(weighted, PIECES, samples)
    # The powers of wide pieces add up to that of the whole, and four are transformed at once.
    is_wide = count * width >= PIECES * samples
    whole = (pieces if is_wide else _powers(weighted, 1, samples)).sum(axis=1)
    rows = [whole]
    if channels > 1:
        rest = _powers(_without_loudest_source(steps, levels), PIECES if is_wide else 1, samples)
        rows += [whole.sum(axis=0), rest.sum(axis=(0, 1))]
    # A piece must be wide enough for the first harmonics of what modulates it.
    if count * width >= samples:
        rows += [piece for piece in pieces.sum(axis=0) if piece.any()]
    power = np.vstack(rows)
    envelopes: FloatArray = np.sqrt(power)
    starts = np.arange(0, samples, max(samples / turns, 8)).astype(np.int64)
    usual = np.median(np.maximum.reduceat(envelopes, starts, axis=1), axis=1, keepdims=True)
    np.minimum(envelopes, KNOCK_CUT * usual, out=envelopes)
    envelopes /= envelopes.mean(axis=1, keepdims=True).clip(1e-30)
    return envelopes


def whole_rows(channels: int) -> int:
    """How many rows of `matched_envelopes` come before the pieces."""
    return channels + 2 if channels > 1 else 1


def _powers(steps: FloatArray, pieces: int, samples: int) -> FloatArray:
    """The squared envelopes (channels, `pieces`, `samples`) of (channels, steps, bins)."""
    joined = steps.reshape(len(steps), -1)
    width = joined.shape[1] // pieces
    cut = joined[:, : pieces * width].reshape(len(steps), pieces, width)
    pooled = fft.next_fast_len(-(-width // samples))
    signals = transform_rows(fft.ifft, cut, samples * pooled).view(np.float32)
    squares = np.square(signals, out=signals).reshape(-1, 2 * pooled)
    powers: FloatArray = squares @ np.full(2 * pooled, samples * pooled, np.float32)
    return powers.reshape(len(steps), pieces, samples)


def _without_loudest_source(steps: FloatArray, levels: FloatArray) -> FloatArray:
    """What is left of (channels, steps, bins), levelled, without the source that rules each step.

    Within a step, one source reaches the channels with fixed gains and phases. Those of the
    loudest are the first principal component. `levels` is the power of (channels, steps).
    """
    levels = np.maximum(levels, EMPTY * levels.max(axis=1, keepdims=True))
    levelled = (steps / np.sqrt(levels)[..., None]).swapaxes(0, 1)
    shares, sources = np.linalg.eigh(levelled @ levelled.conj().swapaxes(1, 2))
    others = sources[..., :-1]
    left = np.sqrt(shares[:, :-1].sum(axis=1).clip(1000 * EMPTY))[:, None, None]
    rest: FloatArray = others @ others.conj().swapaxes(1, 2) / left @ levelled
    return rest.swapaxes(0, 1)


def _weights(power: FloatArray, width: int) -> FloatArray:
    """The gain for each step of (channels, steps), whose `power` is a sum over `width` bins."""
    passed = power[:, : max(1, int(power.shape[1] * 2 / SAMPLES_A_PERIOD))]
    stretches = np.array_split(passed, min(NOISE_STRETCHES, passed.shape[1]), axis=1)
    noise = np.min([stretch.mean(axis=1) for stretch in stretches], axis=0)
    noise = np.maximum(noise, EMPTY * power.max(axis=1))[:, None]
    # A step's power scatters by one over the root of its bins, so that much is no hump.
    share = (1 - noise * (1 + width**-0.5) / power).clip(0)
    weights: FloatArray = np.sqrt(share / power).astype(np.float32)
    return weights
