"""One stored reading: its page, and its sound."""

import io
from datetime import datetime

import numpy as np
import soundfile
from fastapi import APIRouter
from fastapi.responses import Response

from faultshot.analysis.measurement import Measurement, measure
from faultshot.errors import InputError
from faultshot.plant import Plant, StoredReading
from faultshot.report.curves import Curves
from faultshot.report.diagnosis import describe_signal
from faultshot.report.plots import Overlay, plot_reading, plot_waveforms
from faultshot.report.wording import when
from faultshot.signals.resampling import resample
from faultshot.web.site import App

router = APIRouter()

_SOUND_RATE = 48_000
_SOUND_SECONDS = 30
_OFFERED = 30
"""The list of readings to lay over has this many neighbours, and as many from all of the past."""


@router.get("/reading")
def reading(site: App, number: int, over: int | None = None, did: int | None = None) -> Response:
    """`over` is the reading to draw behind it: by default the baseline's, and with 0 none."""
    plant = site.plant
    stored = plant.reading(number)
    own = stored.answer
    assert own.machine
    name = f"{own.machine}, {own.point}, {when(own.time)}"
    block, gone = _measurement(plant, number)
    over = stored.baseline if over is None else over
    plots = None
    if stored.summary:
        overlay = _overlay(plant, stored, over) if over and over != number else None
        plots = plot_reading(Curves(stored.summary, block), own, name=name, overlay=overlay)
    elif block and block.recording.signal.size:
        plots = plot_waveforms(block.recording, name=name, among=1)
    events = plant.events(own.machine, own.point)
    return site.page(
        "reading.html",
        stored=stored,
        plots=plots,
        gone=gone,
        signal=describe_signal(stored.summary) if stored.summary else "",
        over=over,
        others=_others(plant, stored, over),
        events=events,
        confirmation=next((e for e in events if e.id and e.reading == number), None),
        labels=sorted({event.text for event in plant.taught()}),
        did=did,
    )


@router.get("/sound")
def sound(site: App, number: int, channel: int = 0) -> Response:
    """One channel at full loudness, as a WAV file that any browser plays."""
    recording = measure(site.plant.recording(number)).recording
    rate = recording.sample_rate
    signal = recording.signal[channel % len(recording.signal), : round(_SOUND_SECONDS * rate)]
    signal = np.nan_to_num(signal, posinf=0, neginf=0)
    signal = resample(signal, sample_rate=rate, new_rate=_SOUND_RATE)
    content = io.BytesIO()
    loud = 0.9 * signal / (np.abs(signal).max(initial=0) or 1)
    soundfile.write(content, loud, _SOUND_RATE, "PCM_16", format="WAV")
    return Response(content.getvalue(), media_type="audio/wav")


def _measurement(plant: Plant, number: int) -> tuple[Measurement | None, str | None]:
    """The reading's signal, or why that is gone."""
    try:
        return measure(plant.recording(number)), None
    except InputError as error:
        return None, str(error)


def _overlay(plant: Plant, stored: StoredReading, number: int) -> Overlay | None:
    other = plant.reading(number)
    if not other.summary:
        return None
    name = when(other.answer.time)
    if number == stored.baseline:
        name = f"baseline, {name}"
    elif (other.answer.machine, other.answer.point) != (stored.answer.machine, stored.answer.point):
        name = f"{other.answer.machine}, {other.answer.point}, {name}"
    return Overlay(name, Curves(other.summary, _measurement(plant, number)[0]))


def _others(plant: Plant, stored: StoredReading, over: int | None) -> list[tuple[int, datetime]]:
    """Readings of the running machine at this point, newest first."""
    own = stored.answer
    trend = plant.trend(own.machine or "", own.point)
    here = trend.readings.index(own.reading) if own.reading in trend.readings else 0
    every = max(1, len(trend.readings) // _OFFERED)
    return [
        (number, trend.times[index])
        for index, number in reversed(list(enumerate(trend.readings)))
        if trend.running[index]
        and number not in (own.reading, stored.baseline)
        and (2 * abs(index - here) <= _OFFERED or index % every == 0 or number == over)
    ]
