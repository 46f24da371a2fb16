"""A stretch of vibration in memory, with what is known about the machine behind it."""

from dataclasses import KW_ONLY, dataclass

from faultshot.arrays import FloatArray
from faultshot.physics.orders import FaultOrders


@dataclass(frozen=True, eq=False)
class Recording:
    """Vibration from one machine in one state."""

    signal: FloatArray
    """(channels, samples), float32, vibration channels only."""
    sample_rate: float
    _: KW_ONLY
    label: str | None = None
    condition: str | None = None
    specimen: str | None = None
    rpm: float | None = None
    tach: FloatArray | None = None
    """(samples,) of a tachometer, encoder or key phase, at the same sample rate."""
    pulses_per_rev: float = 1
    orders: FaultOrders | None = None
    teeth: tuple[int, ...] = ()
    """Tooth counts from the measured shaft on: driver, driven, driver, driven, ..."""
    channels: tuple[str, ...] = ()
    """A name for each row of `signal`."""
    units: tuple[str | None, ...] = ()
    """A unit for each row of `signal`."""
    file: str = "array"
    start: float = 0
    """Seconds from the start of the file to the first sample."""

    @property
    def seconds(self) -> float:
        return float(self.signal.shape[-1] / self.sample_rate)
