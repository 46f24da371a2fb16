"""What a person can check of a learned verdict: like what, where, and how loud."""

from collections.abc import Sequence

import numpy as np

from faultshot.analysis.indicators import Indicators
from faultshot.arrays import FloatArray
from faultshot.findings import Evidence, listing
from faultshot.machine.units import parse_unit
from faultshot.model.examples import Example
from faultshot.model.support import SupportSet
from faultshot.signals.spectra import Spectrum

NEAREST = 3
SEPARATING = 2
"""Bands or orders named as telling the verdict from the runner-up."""
LEAST_DECIBELS = 2
"""Smaller differences cannot be seen on a plot."""
FAR_SPEED = 0.22
"""The logarithm of the ratio, a quarter, past which a speed is far outside the labelled ones."""
LOUD = 2.5
"""Times the healthy level, or 8 dB: more than the step from one ISO 20816 zone to the next."""
QUIET = 0.1


def nearest_examples(support: SupportSet, distances: FloatArray) -> list[Evidence]:
    """The examples at the least of `distances` (examples,)."""
    ranks = np.argsort(distances, kind="stable")[:NEAREST]
    found = [
        {"file": e.file, "label": e.label, "rpm": e.rpm, "distance": round(float(distances[n]), 3)}
        for n in ranks
        for e in [support.examples[n]]
    ]
    names = "; ".join(f"{e['file']} ('{e['label']}', distance {e['distance']:.2f})" for e in found)
    return [Evidence("nearest", f"The nearest enrolled examples: {names}.", {"examples": found})]


def separating_bands(
    own: FloatArray, first: Example, second: Example, *, top_hz: float
) -> list[Evidence]:
    """Where the band levels `own`, up to `top_hz`, side with `first` against `second`."""
    edges = np.linspace(0, top_hz, len(own) + 1)
    mine, winner, loser = (
        levels - levels.mean()
        for levels in (own, first.bands[: len(own)], second.bands[: len(own)])
    )
    # A band counts only where the recording is at least twice as near to the first.
    margin = np.abs(mine - loser) - 2 * np.abs(mine - winner)
    evidence = []
    for band in _peaks(margin, LEAST_DECIBELS):
        low, high = edges[band : band + 2]
        apart, off = float(mine[band] - loser[band]), max(1, abs(mine[band] - winner[band]))
        text = (
            f"From {low:,.0f} to {high:,.0f} Hz the spectrum, gain aside, is within {off:.0f} dB "
            f"of '{first.label}', and {abs(apart):.0f} dB {'above' if apart > 0 else 'below'} "
            f"the runner-up '{second.label}'."
        )
        values = {"band": [round(low), round(high)], "decibels": round(apart, 1)}
        evidence.append(Evidence("band", text, values | {"runner_up": second.label}))
    return evidence


def separating_orders(own: Spectrum, first: Example, second: Example) -> list[Evidence]:
    """The lines of the envelope order spectrum `own` that `first` has too, and `second` lacks."""
    if not (first.profile.envelope and second.profile.envelope):
        return []
    orders = np.arange(1, min(own.axis[-1], 20), 0.05)
    mine, winner, loser = (
        _heights(spectrum, orders)
        for spectrum in (own, first.profile.envelope, second.profile.envelope)
    )
    floor = 3 * np.median(mine) + 1e-6 if len(mine) else 1
    margin = 20 * np.log10((np.minimum(mine, winner) + floor) / (loser + floor))
    evidence = []
    for place in _peaks(margin, 3 * LEAST_DECIBELS):
        near = np.flatnonzero(np.abs(own.axis - orders[place]) < 0.08)
        order = float(own.axis[near[own.values[near].argmax()]] if len(near) else orders[place])
        text = (
            f"At order {order:.2f} the envelope is {mine[place]:.0%} deep, against "
            f"{winner[place]:.0%} in '{first.label}' and {loser[place]:.0%} in the runner-up "
            f"'{second.label}'."
        )
        values = {"order": round(order, 3), "depth": round(float(mine[place]), 3)}
        evidence.append(Evidence("order", text, values | {"runner_up": second.label}))
    return evidence


def speed_alerts(support: SupportSet, label: int, rpm: float | None) -> list[str]:
    if lacking := support.confounded(label, rpm):
        return [
            f"No example of {listing([repr(label) for label in lacking])} is near {rpm:.0f} rpm, "
            "so the labels that have this speed are favoured. Enrol every label at the same speeds."
        ]
    if not (support.speeds and support.beyond(rpm) > FAR_SPEED):
        return []
    low, high = (f"{speed:.0f}" for speed in support.speeds)
    return [
        f"The speed of {rpm:.0f} rpm is far outside the labelled range "
        f"({low if low == high else f'{low} to {high}'} rpm). Enrol examples nearer to it."
    ]


def level_alerts(
    support: SupportSet, indicators: Sequence[Indicators], rpm: float | None
) -> list[str]:
    """Verdicts ignore gain, so a level far from the healthy example's is said apart."""
    healthy = support.healthy(rpm)
    reference = healthy or max(support.examples, key=lambda example: example.levels[0])
    whose = f"the {'healthy' if healthy else 'loudest enrolled'} example {reference.file}"
    alerts = []
    for own, level, unit in zip(indicators, reference.levels, reference.units, strict=True):
        ratio = own.rms / level * _conversion(own.unit, unit)
        where = f" of channel {own.channel}" * (len(indicators) > 1)
        if healthy and 0 < ratio < QUIET:
            alerts.append(
                f"The level{where} is only {ratio:.1%} of that of {whose}. Unless the gain or the "
                "unit has changed, check the sensor, and that the machine was running."
            )
        elif ratio > LOUD:
            alerts.append(
                f"The level{where} is {ratio:.1f} times that of {whose}. Unless the gain or the "
                "unit has changed, look at the machine whatever the verdict."
            )
    return alerts


def _conversion(unit: str | None, other: str | None) -> float:
    """How many of `other` make one `unit`; 0 if they measure different things."""
    own, theirs = parse_unit(unit), parse_unit(other)
    if not (own and theirs):
        return 1
    return own.millimetres / theirs.millimetres if own.quantity == theirs.quantity else 0


def _peaks(margin: FloatArray, least: float) -> list[int]:
    """The places of the highest margins above `least`, no two of them neighbours."""
    chosen: list[int] = []
    for place in np.argsort(-margin, kind="stable").tolist():
        if margin[place] < least or len(chosen) == SEPARATING:
            break
        if all(abs(place - other) > 3 for other in chosen):
            chosen.append(place)
    return chosen


def _heights(spectrum: Spectrum, orders: FloatArray) -> FloatArray:
    """The highest value within about 0.07 of each of `orders`, which are 0.05 apart."""
    heights = np.zeros(len(orders) + 2)
    places = np.round((spectrum.axis - 1) / 0.05).astype(int) + 1
    inside = (places >= 0) & (places < len(heights))
    np.maximum.at(heights, places[inside], spectrum.values[inside])
    return np.maximum(heights[1:-1], np.maximum(heights[:-2], heights[2:]))
