"""What a person can check of a learned verdict: which examples it is like, and where."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from faultshot.analysis.summary import Summary
from faultshot.arrays import FloatArray
from faultshot.indications import Fact
from faultshot.methods.spectral_features import USABLE_BAND
from faultshot.model.decision import Decision
from faultshot.model.examples import Example, KnownSpectra
from faultshot.model.guards import Ground
from faultshot.model.observation import Observation
from faultshot.model.support import SupportSet
from faultshot.signals.lines import CLEAR

NEAREST = 3
"""Examples that are named."""
SEPARATING = 2
"""Bands or orders named as telling the verdict from the runner-up."""
BANDS = 64
"""Up to half the sample rate: wide enough to be seen on a plot, and to be steady."""
LEAST_DECIBELS = 2
"""Smaller differences cannot be seen on a plot."""
SAME_ORDER = 0.02
"""Lines within this share of each other are one."""


def explain(support: SupportSet, observation: Observation, decision: Decision) -> Iterator[Fact]:
    """The nearest examples, and what tells the likeliest label from the next."""
    judgement, distances = decision.judgement, decision.ranking.distances
    yield _nearest_examples(support, distances)
    if len(support.labels) < 2 or judgement.status == "unknown":
        return
    first, second = (
        support.examples[np.where(support.label_numbers == label, distances, np.inf).argmin()]
        for label in np.argsort(-judgement.scores.probabilities, kind="stable")[:2]
    )
    spectra = {first.spectra, second.spectra}
    if spectra == {KnownSpectra.MEASURED} and observation.rpm:
        yield from _separating_orders(observation.summary, observation.rpm, first, second)
    by_pattern = judgement.facts and judgement.ground is not Ground.VIEWS
    if not (KnownSpectra.UNKNOWN in spectra or by_pattern):
        width = support.frontend.layout.sample_rate / 2 / BANDS
        count = int(USABLE_BAND * observation.band * BANDS)
        yield from _separating_bands(observation.summary, width, count, first, second)


def _nearest_examples(support: SupportSet, distances: FloatArray) -> Fact:
    found = [
        {"file": e.file, "label": e.label, "rpm": e.rpm, "distance": round(float(distances[n]), 3)}
        for n in np.argsort(distances, kind="stable")[:NEAREST]
        for e in [support.examples[n]]
    ]
    return Fact("nearest", {"examples": found})


def _separating_bands(
    summary: Summary, width: float, count: int, first: Example, second: Example
) -> Iterator[Fact]:
    """Where the first channel's spectrum sides with `first` against `second`."""
    levels = _band_levels(summary, width, count)
    winner, loser = (_example_levels(e.summaries[0], width, count) for e in (first, second))
    # A band counts only where the recording is at least twice as near to the first.
    margins = np.abs(levels - loser) - 2 * np.abs(levels - winner)
    for band in _highest(
        margins, LEAST_DECIBELS, places=np.arange(len(margins), dtype=float), apart=3
    ):
        values = {
            "band": [round(band * width), round((band + 1) * width)],
            "decibels": round(float(levels[band] - loser[band]), 1),
            "within": round(max(1, float(abs(levels[band] - winner[band])))),
        }
        yield Fact("band", values | {"label": first.label, "runner_up": second.label})


def _band_levels(summary: Summary, width: float, count: int) -> FloatArray:
    """Of the first bands that are `width` Hz wide, in dB less their mean."""
    edges = width * np.arange(count + 1)
    total = np.append(0, summary.power[0].cumsum(dtype=np.float64))
    levels = 10 * np.log10(np.diff(np.interp(edges, summary.edges, total)) + 1e-12 * total[-1])
    return np.asarray(levels - levels.mean())


_example_levels = lru_cache(maxsize=256)(_band_levels)


def _separating_orders(
    summary: Summary, rpm: float, first: Example, second: Example
) -> Iterator[Fact]:
    """The lines of the envelope that `first` has too, and `second` lacks."""
    clear = summary.envelope_lines.prominence > CLEAR
    if not (first.rpm and second.rpm and clear.any()):
        return
    orders = summary.envelope_lines.hz[clear] * 60 / rpm
    heights = 20 * np.log10(summary.envelope_lines.prominence[clear])
    winner, loser = (
        _line_heights(example.summaries[0], orders * speed / 60)
        for example, speed in ((first, first.rpm), (second, second.rpm))
    )
    margins = np.minimum(heights, winner) - loser
    for line in _highest(margins, 3 * LEAST_DECIBELS, places=orders, apart=0.2):
        values = {
            "order": round(float(orders[line]), 2),
            "decibels": round(float(heights[line]), 1),
            "in_examples": [round(winner[line]), round(loser[line])],
        }
        yield Fact("order", values | {"label": first.label, "runner_up": second.label})


def _line_heights(summary: Summary, hz: FloatArray) -> FloatArray:
    """The highest envelope line at each frequency, in dB over noise. It is 0 for none."""
    lines = summary.envelope_lines
    heights = np.ones(len(hz))
    line, place = np.divmod(np.flatnonzero(lines.at(hz, within=SAME_ORDER)), len(hz))
    np.maximum.at(heights, place, lines.prominence[line])
    return np.asarray(20 * np.log10(heights))


def _highest(margins: FloatArray, least: float, *, places: FloatArray, apart: float) -> list[int]:
    """The highest margins above `least`, whose `places` lie further `apart`."""
    chosen: list[int] = []
    while len(chosen) < SEPARATING and margins.max(initial=0) >= least:
        chosen.append(best := int(margins.argmax()))
        margins = np.where(np.abs(places - places[best]) > apart, margins, 0)
    return chosen
