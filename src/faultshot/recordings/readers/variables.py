"""Named arrays and numbers, as MAT and NPZ files hold them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from faultshot.recordings.names import split_unit
from faultshot.recordings.problems import Refusal
from faultshot.recordings.readers.contents import SPECTRUM, Contents, Track, array_tracks
from faultshot.recordings.readers.facts import find_facts

# Beside a signal, an array this short is a setting, such as a date or the sensitivities.
_SHORTEST_SIGNAL = 64


def contents_of(variables: Iterable[tuple[str, Any]]) -> Contents:
    """The signals among arrays and texts. A struct's fields are named `struct.field`."""
    arrays, scalars = {}, {}
    for name, value in variables:
        if isinstance(value, str):
            scalars[name] = value
        elif value.size == 1 and value.dtype.kind in "iufU":
            scalars[name] = np.asarray(value).item()
        elif value.size > 1 and (value.dtype.kind in "biufc" or value.dtype.names):
            arrays[name] = value
    if any(max(array.shape) >= _SHORTEST_SIGNAL for array in arrays.values()):
        arrays = {name: a for name, a in arrays.items() if max(a.shape) >= _SHORTEST_SIGNAL}
    real = {name: array for name, array in arrays.items() if array.dtype.kind != "c"}
    if arrays and not real:
        raise Refusal(SPECTRUM)
    facts = find_facts((name.rpartition(".")[2], value) for name, value in scalars.items())
    tracks = []
    for name, array in real.items():
        scope = name[: name.rfind(".") + 1]
        fields = {
            key[len(scope) :].lower(): v for key, v in scalars.items() if key.startswith(scope)
        }
        near = find_facts((key, value) for key, value in fields.items() if "." not in key)
        stated = near if near.sample_rate else facts
        # A `name` or a `unit` field describes a struct's signal only if it has just one.
        alone = sum(other.startswith(scope) for other in real) == 1
        texts = {key: v for key, v in fields.items() if alone and isinstance(v, str)}
        for track in _tracks(texts.get("name") or name if scope else name, array):
            unit = texts.get("unit") or texts.get("units") or split_unit(track.name)[1]
            tracks.append(
                replace(
                    track, unit=unit, sample_rate=stated.sample_rate, rate_slack=stated.rate_slack
                )
            )
    return Contents(tracks, facts.rpm)


def _tracks(name: str, array: Any) -> Iterator[Track]:
    if not array.dtype.names:
        yield from array_tracks(name, array)
        return
    for field in array.dtype.names:
        if array.dtype[field].kind in "biuf":
            (whole,) = array_tracks(name, array)
            yield replace(whole, name=field, fetch=lambda s, f=field, get=whole.fetch: get(s)[f])  # type: ignore[misc]
