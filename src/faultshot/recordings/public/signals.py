"""One recording of a public set, read only when its samples are asked for."""

from dataclasses import dataclass
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from faultshot.recordings.readers.contents import Contents, Track


@dataclass(frozen=True)
class Signal:
    name: str
    id: str
    """What bearing-datasets calls it."""
    samples: int
    sample_rate: float
    unit: str | None


@dataclass(frozen=True)
class PublicRecording:
    """Stands in for a file. Its name is also a source, for this recording alone."""

    name: str
    folder: Path
    signals: tuple[Signal, ...]

    def __str__(self) -> str:
        return self.name

    def contents(self) -> Contents:
        tracks = [
            Track(
                signal.name,
                signal.samples,
                partial(self._fetch, signal),
                sample_rate=signal.sample_rate,
                unit=signal.unit,
            )
            for signal in self.signals
        ]
        return Contents(tracks, has_axes=False)

    def _fetch(self, signal: Signal, part: slice) -> NDArray[Any]:
        samples: NDArray[Any] = open_set(self.folder).signal(signal.id, part.start, part.stop)
        return samples


@lru_cache(maxsize=4)
def open_set(folder: Path) -> Any:
    """The `bearing_datasets.Dataset` in a folder. It keeps its index once that is read."""
    return import_module("bearing_datasets").Dataset(folder)
