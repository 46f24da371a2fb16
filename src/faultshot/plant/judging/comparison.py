"""How far a reading lies from its baseline, and whether it can be believed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.analysis.zones import BAND
from faultshot.arrays import FloatArray
from faultshot.plant.judging.baseline import MOST_LIMIT, Baseline, choose
from faultshot.plant.judging.features import (
    BAND_EDGES,
    BANDS,
    DRIFT,
    OVERALL,
    VELOCITY,
    Features,
    band_levels,
    gains_of,
)
from faultshot.signals.demodulation import LOWEST_ORDER, USUAL_SHAFT_HZ
from faultshot.signals.spectra import SAMPLES_A_PERIOD

SPEED_POWER = 2
"""Vibration grows with about this power of the speed, as the force of an unbalance does."""
OTHER_SPEED = 3
"""The dB that are added to the widest limit where the baseline is of another speed or layout."""
QUIET_BAND = 10
"""A band can rise by this many dB by itself, which is a change but no `danger`. Past that, the
overall level must follow: the acceleration to within as many dB, or under 1 kHz the velocity."""
STILL = 20
"""A machine stands when its overall level is this many dB under its quietest baseline's."""
MUFFLED = 10
"""A loose sensor loses at least this many dB in all of its three highest bands."""
DRIFTING = 15
"""A sensor that has not settled lifts its slowest part by this many dB, and more than all else."""
KNOCK_CREST, KNOCK_SECONDS = 12, 0.004
"""A knock's peak is this many times the RMS, and twice the baseline's ratio. All that is near that
peak lasts less than this time, whereas the many impacts of a fault add up to more."""
LONGEST_KNOCK = 0.04
"""In seconds. If what has risen over the baseline goes on for longer, a knock is not all of it."""
_HIGH = BAND_EDGES[1:] > BAND[1]


@dataclass(frozen=True, eq=False)
class Comparison:
    baseline: Baseline
    same_speed: bool
    """If not, the baseline is the nearest of another speed or layout, and the limits are wide."""
    rises: FloatArray
    """(channels, columns): the dB over the baseline, and NaN for what cannot be compared."""
    channel: int
    band: int
    """The band that is nearest to its limit, or furthest over it."""
    limit: float
    rise: float
    """The greatest rise in dB, with that of a quiet band cut down."""
    excess: float
    """The rise of `band`, as a share of its limit."""
    shape: float | None
    """The change of the spectrum's shape, as a share of its limit."""

    @property
    def is_normal(self) -> bool:
        """Whether it can show that the point is sound."""
        return self.same_speed and self.baseline.is_normal

    @property
    def hz(self) -> tuple[float, float]:
        top = self.baseline.layout.sample_rate / 2
        return float(BAND_EDGES[self.band]), min(float(BAND_EDGES[self.band + 1]), top)


def compare(baselines: Sequence[Baseline], own: Features) -> Comparison | None:
    """None where no baseline has the reading's channels."""
    chosen = choose(baselines, own)
    alike = (b for b in baselines if b.layout.quantities == own.layout.quantities)
    baseline = chosen or min(alike, key=lambda b: abs(b.speed_step(own)), default=None)
    if baseline is None:
        return None
    step = 20 * SPEED_POWER * baseline.speed_step(own) / math.log(10)
    rises = own.levels - baseline.centre
    rises = np.where(rises > 0, (rises - max(step, 0)).clip(0), (rises - min(step, 0)).clip(max=0))
    limits, changes = baseline.limits[:, :BANDS], None
    if chosen:
        # A fault changes its shape as it goes on, and when it is mended.
        changes = None if baseline.faulty else baseline.shape_changes(own)
    else:
        # The tones of another speed meet other resonances, so only the bands above them compare.
        limits = np.full_like(limits, MOST_LIMIT + OTHER_SPEED + max(step, 0) / 2)
        shaft_hz = own.rpm / 60 if own.rpm else USUAL_SHAFT_HZ
        top = min(own.layout.sample_rate, baseline.layout.sample_rate) / SAMPLES_A_PERIOD
        outside = (BAND_EDGES[:-1] < LOWEST_ORDER * shaft_hz) | (BAND_EDGES[1:] > top)
        rises[:, :BANDS][:, outside] = rises[:, VELOCITY] = np.nan
    known = np.where(np.isnan(rises), -np.inf, rises)
    shares = known[:, :BANDS] / limits
    channel, band = divmod(int(shares.argmax()), BANDS)
    most = np.where(_HIGH, known[:, OVERALL, None] + QUIET_BAND, known[:, VELOCITY, None])
    rise = np.minimum(known[:, :BANDS], most.clip(QUIET_BAND)).max()
    return Comparison(
        baseline,
        chosen is not None,
        rises,
        channel,
        band,
        float(limits[channel, band]),
        max(float(rise), 0),
        max(float(shares[channel, band]), 0),
        None if changes is None else float(changes.min(axis=0).max()),
    )


def why_standing(summary: Summary, seen: Comparison) -> str | None:
    """A machine that is far quieter than it ever ran stands, unless its shaft is seen to turn."""
    turns = summary.speed and summary.speed.source in ("tachometer", "refined")
    fall = -float(seen.rises[:, OVERALL].max())
    if turns or seen.baseline.faulty or not fall > STILL:
        return None
    return (
        f"The machine stands still: its vibration is {fall:.0f} dB under its baseline. If it was "
        "running, check the sensor. If it was repaired, record the repair."
    )


def why_loose(seen: Comparison) -> str | None:
    """Why the sensor seems not to be fixed as it was for the baseline."""
    if not seen.same_speed or seen.baseline.faulty:
        return None
    # Hard impacts make a sensor drift too.
    ringing = (seen.rises[:, :BANDS] > seen.baseline.limits[:, :BANDS])[:, _HIGH].any()
    for rises in seen.rises:
        bands = rises[:BANDS][~np.isnan(rises[:BANDS])]
        if len(bands) > 3 and (fall := -bands[-3:].max()) > MUFFLED and rises[OVERALL] < STILL:
            sign = f"The high frequencies are {fall:.0f} dB under the baseline"
        elif not ringing and rises[DRIFT] > bands.max(initial=DRIFTING):
            sign = f"The slowest part of the signal is {rises[DRIFT]:.0f} dB over the baseline"
        else:
            continue
        return (
            f"{sign}, as with a loose sensor. Mount the sensor again. If it was moved or replaced "
            "on purpose, confirm this reading as healthy."
        )
    return None


def why_knocked(summary: Summary, seen: Comparison | None) -> str | None:
    """Why the reading seems to hold a knock on the sensor or the machine."""
    crests = summary.peak / np.maximum(summary.rms, 1e-30)
    least = np.full(len(crests), float(KNOCK_CREST))
    if not (crests > least).any():
        return None
    if seen and not seen.baseline.shapes.size and seen.rises[:, OVERALL].max() > MOST_LIMIT:
        return None  # A few turns cannot tell so hard a blow from a part that is breaking up.
    if seen and _loud_seconds(summary, seen) > LONGEST_KNOCK:
        return None
    if seen:
        least = np.maximum(least, 2 * np.median(seen.baseline.crests, axis=0))
    # The sum of fourth powers, over that of the peak, counts the samples that are near the peak.
    seconds = summary.seconds * summary.kurtosis / np.maximum(crests, 1) ** 4
    if not ((crests > least) & (seconds < KNOCK_SECONDS)).any():
        return None
    return (
        f"It holds a single peak of {crests.max():.0f} times its RMS, as from a knock. Measure "
        "again. If the peak comes back, it will be reported."
    )


def _loud_seconds(summary: Summary, seen: Comparison) -> float:
    """For how long the demodulated bands that have doubled are louder than in the baseline.

    A burst adds its height times its length to the mean envelope, and its height squared times its
    length to the power. The two give its length.
    """
    bands, longest = summary.bands, 0.0
    if not seen.same_speed or len(bands.level) != len(seen.baseline.carriers):
        return 0
    means, usual = (
        10 ** (own.astype(float) / 20) for own in (band_levels(summary), seen.baseline.carriers)
    )
    for row in np.flatnonzero(~bands.whitened & (means > usual)):
        rms = (summary.band_rms(bands.low[row], bands.high[row]) * gains_of(summary))[
            bands.channel[row]
        ]
        if (excess := 2 * rms**2 - usual[row] ** 2) > 3 * usual[row] ** 2:
            longest = max(longest, summary.seconds * (means[row] - usual[row]) ** 2 / excess)
    return longest
