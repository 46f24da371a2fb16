"""A point's trends and its waterfall, as plain values for `templates/history.js`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from faultshot.analysis.profile import telling_band
from faultshot.analysis.summary import Summary
from faultshot.arrays import FloatArray, IntArray
from faultshot.findings import SEVERITIES
from faultshot.plant import Event, LevelTrend, PointStatus, Trend
from faultshot.report.curves import Curves
from faultshot.report.packing import pack_numbers, pack_rows
from faultshot.report.wording import event_name, event_text, severity_name, when
from faultshot.signals.spectra import Spectrum

_LEVEL_TITLES = {
    "acceleration": ("Acceleration", "RMS"),
    "velocity": ("Velocity", "RMS"),
    "overall": ("Overall level", "RMS"),
    "rise": ("Rise over the baseline", "in any band"),
    "envelope lines": ("Impacts", "rise of the envelope's lines"),
    "shape change": ("Shape change", "of the spectrum"),
}
_LINES = ("value", "baseline", *SEVERITIES[1:])
_VELOCITY_ORDERS, _ENVELOPE_ORDERS = 12.5, 25
"""How far a waterfall reaches, in orders of the latest reading's speed."""


def plot_trends(
    point: PointStatus,
    trend: Trend,
    events: Sequence[Event],
    *,
    most: int | None = None,
    lead_only: bool = False,
    link: str | None = None,
) -> dict[str, Any]:
    """Each level against its limits. The level of the point's sparkline comes first.

    Of more than `most` readings, the highest of each stretch is kept. A reading's address is
    `link` and then its number.
    """
    levels = sorted(trend.levels, key=lambda own: own.name != point.sparkline.name)
    levels = levels[: 1 if lead_only else None]
    kept = _highest(levels, len(trend.times), most)
    forecast = point.forecast
    return {
        "name": f"{point.machine}, {point.point}",
        "link": link,
        "times": pack_numbers([_clock(trend.times[index]) for index in kept], "<f8"),
        "readings": [trend.readings[index] for index in kept] if link else None,
        "rpm": pack_numbers([trend.rpm[index] or np.nan for index in kept]),
        "states": "".join(severity_name(trend.severities[i], trend.running[i])[0] for i in kept),
        "levels": [
            {
                "title": _LEVEL_TITLES.get(level.name, (level.name.capitalize(), "")),
                "unit": level.unit,
                **{name: _line(getattr(level, name)[kept]) for name in _LINES},
            }
            for level in levels
        ],
        "events": [
            {
                "time": _clock(event.time),
                "kind": event.kind,
                "severity": event.severity,
                "text": f"{event_name(event)}, {when(event.time)}. {event_text(event)}"[:240],
            }
            for event in events[:most]
        ],
        "forecast": forecast and [_clock(forecast.earliest), _clock(forecast.latest)],
    }


def plot_waterfall(
    point: PointStatus,
    readings: Sequence[tuple[int, datetime, Summary]],
    *,
    columns: int,
) -> dict[str, Any] | None:
    """Spectra over time, on one scale, of the channel that the worst finding names."""
    if not readings:
        return None
    latest = readings[-1][2]
    evidence = [item.values for finding in point.findings for item in finding.evidence]
    named = next((own for own in evidence if own.get("channel") and own.get("spectrum")), {})
    row = min(named.get("channel", 1), len(latest.channels)) - 1
    known = bool(latest.motions[row])
    # A reading in another kind of unit, or with other channels, would be on another scale.
    readings = [
        own
        for own in readings
        if len(own[2].channels) == len(latest.channels) and bool(own[2].motions[row]) == known
    ]
    curves = [Curves(summary) for _, _, summary in readings]
    band = telling_band(latest, row)
    if named.get("spectrum") == "envelope" and named.get("band"):
        low, high = named["band"]
        band = Curves(latest).band_like(row, low, high, named.get("whitened"))
    low, high = latest.bands.low[band], latest.bands.high[band]
    whitened = bool(latest.bands.whitened[band])
    shaft_hz = latest.speed and latest.speed.hz
    usual, nyquist = shaft_hz or 50, latest.sample_rate / 2

    def stack(spectra: Sequence[Spectrum], top: float, lowest: float = 0) -> dict[str, Any]:
        rows = np.stack([_pooled(own, lowest, top, columns) for own in spectra])
        return {"top": top, **pack_rows(rows)}

    return {
        "name": f"{point.machine}, {point.point}",
        "times": [when(time) for _, time, _ in readings],
        "shaftHz": shaft_hz,
        "speeds": [own.speed and round(own.speed.hz, 3) for _, _, own in readings],
        "unit": None if known else latest.units[row] or "",
        "channel": latest.channels[row] if len(latest.channels) > 1 else None,
        "opening": named.get("spectrum", "acceleration"),
        "velocity": stack(
            [own.velocity(row) for own in curves],
            min(_VELOCITY_ORDERS * usual, nyquist),
            lowest=min(5, 0.3 * usual),
        ),
        "acceleration": stack([own.spectrum(row) for own in curves], nyquist),
        "envelope": stack(
            [own.envelope(own.band_like(row, low, high, whitened)) for own in curves],
            min(_ENVELOPE_ORDERS * usual, float(latest.envelope_edges[-1])),
        ),
    }


def _clock(time: datetime) -> float:
    """Milliseconds since 1970 by the reading's own clock, so that plots and tables agree."""
    return 1000 * time.replace(tzinfo=UTC).timestamp()


def _line(values: FloatArray) -> str | None:
    """Nothing for a limit that is never set, and one number for one that never changes."""
    if np.isnan(values).all():
        return None
    return pack_numbers(values[:1] if (values == values[0]).all() else values)


def _highest(levels: Sequence[LevelTrend], count: int, most: int | None) -> IntArray:
    """At most `most` of `count` readings: the first, the last, and the peak of each stretch."""
    if most is None or count <= most:
        return np.arange(count)
    height = np.zeros(count)
    for level in levels:
        values = np.nan_to_num(level.value)
        height = np.maximum(height, (values - values.min()) / (np.ptp(values) or 1))
    stretches = np.array_split(np.arange(1, count - 1), most - 2)
    return np.array([0, *(own[height[own].argmax()] for own in stretches), count - 1])


def _pooled(spectrum: Spectrum, lowest: float, top: float, columns: int) -> FloatArray:
    """The highest amplitude in each of `columns` equal stretches from 0 to `top` Hz."""
    middles = (np.arange(columns) + 0.5) * top / columns
    pooled: FloatArray = np.interp(middles, spectrum.axis, spectrum.values, right=0)
    inside = (spectrum.axis >= lowest) & (spectrum.axis < top)
    np.maximum.at(
        pooled, (spectrum.axis[inside] * columns / top).astype(int), spectrum.values[inside]
    )
    return np.where(middles < lowest, 0, np.nan_to_num(pooled))
