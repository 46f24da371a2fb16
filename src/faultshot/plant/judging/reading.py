"""One reading of a point, as it is given to be judged."""

from collections.abc import Callable
from dataclasses import dataclass

from faultshot.analysis.measurement import Measurement
from faultshot.analysis.summary import Summary
from faultshot.findings import Detection
from faultshot.labels import is_healthy


@dataclass(frozen=True)
class Reading:
    """A usable reading. An unusable one is not judged, and leaves the point's state as it is."""

    file: str
    time: float
    """Seconds since 1970, in UTC."""
    summary: Summary
    detection: Detection
    """What the detectors find in this reading alone."""
    label: str | None = None
    """What a user confirmed that it was: a fault, or a word such as `healthy`."""
    waveform: Callable[[], Measurement | None] = lambda: None
    """Loads the signal, if it is still kept. It is called only to recognise a taught fault."""
    earlier_waveform: Callable[[float], Measurement | None] = lambda time: None
    """The same for the point's reading at one of the state's `baseline_times`."""

    @property
    def called_healthy(self) -> bool:
        return self.label is not None and is_healthy(self.label)
