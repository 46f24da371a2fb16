"""A stretch of vibration in memory, with what is known about the machine behind it."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faultshot.arrays import FloatArray
from faultshot.errors import InputError
from faultshot.machine.orders import FaultOrders
from faultshot.recordings.limits import MAX_CHANNELS
from faultshot.recordings.names import as_text
from faultshot.recordings.problems import Problem

# An offset of this many times the signal's range would cost float32 a quarter of its digits.
_LARGE_OFFSET = 64
# Outside this range, squares and spectra leave the range of float32. No unit in use gets there.
_PLAIN_RANGE = (1e-12, 1e12)


@dataclass(frozen=True, eq=False)
class Recording:
    """Vibration from one machine in one state.

    `Recording(array, 25600, label="outer", rpm=1500)` takes any array or list of numbers, with
    one or two dimensions; the longer one is time. An offset that dwarfs the signal is removed.
    """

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
    """A name for each row of `signal`. An unnamed channel goes by its number, from 1."""
    units: tuple[str | None, ...] = ()
    """A unit for each row of `signal`."""
    file: str = "array"
    start: float = 0
    """Seconds from the start of the file to the first sample."""
    chosen: bool = False
    """Whether the user or a model asked for just these channels, so that none may be dropped."""
    dead: tuple[str, ...] = ()
    """Names of channels that were left out for being flat."""
    problems: tuple[Problem, ...] = ()
    """Flaws found while reading. `screen` reports them with those of the signal itself."""

    def __post_init__(self) -> None:
        values = self._numbers("signal", self.signal)
        if values.shape[0] > MAX_CHANNELS:
            raise self._error(
                f"signal has the shape {values.shape}, which is over {MAX_CHANNELS} channels. "
                "If its rows are separate windows, make a Recording of each"
            )
        count = len(values)
        names = self._each("channels", self.channels, count)
        channels = tuple(name or str(row + 1) for row, name in enumerate(names))
        units = self._each("units", self.units, count)
        signal, powers = _to_float32(values)
        rescaled = tuple(
            Problem(f"Channel {name} has extreme values, so its levels are in units of 1e{power}.")
            for name, power in zip(channels, powers, strict=True)
            if power
        )
        if self.orders is not None and not isinstance(self.orders, FaultOrders):
            raise self._error("orders must be a FaultOrders, such as FaultOrders(bpfo=3.58)")
        tidy = {
            "signal": signal,
            "sample_rate": self._positive("sample_rate", self.sample_rate),
            "label": as_text(self.label),
            "condition": as_text(self.condition),
            "specimen": as_text(self.specimen),
            "rpm": None if self.rpm is None else self._positive("rpm", self.rpm),
            "tach": None if self.tach is None else self._tach(signal.shape[1]),
            "pulses_per_rev": self._positive("pulses_per_rev", self.pulses_per_rev),
            "teeth": self._teeth(),
            "channels": channels,
            "units": tuple(None if p else unit for unit, p in zip(units, powers, strict=True)),
            "file": str(self.file),
            "problems": (*self.problems, *rescaled),
        }
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    @property
    def seconds(self) -> float:
        return float(self.signal.shape[-1] / self.sample_rate)

    def _error(self, text: str) -> InputError:
        return InputError(f"{self.file}: {text}.")

    def _numbers(self, name: str, given: Any) -> NDArray[Any]:
        """`given` as (channels, samples), in its own type."""
        try:
            values = np.asarray(given)
            if values.dtype == object or np.ma.is_masked(given):
                values = np.ma.filled(np.ma.asarray(given, np.float64), np.nan)
        except (TypeError, ValueError):
            raise self._error(f"{name} must be numbers, in rows of one length") from None
        if values.dtype.kind not in "biuf":
            hint = ". To open a file, use faultshot.read" if isinstance(given, str) else ""
            raise self._error(f"{name} must be real numbers, not {values.dtype.name}{hint}")
        if values.ndim not in (1, 2) or not values.size:
            raise self._error(
                f"{name} has the shape {values.shape}. Give (samples,) or (channels, samples)"
            )
        values = np.atleast_2d(values)
        tall = values.shape[0] > values.shape[1] and values.shape[0] != np.size(self.channels)
        return values.T if tall else values

    def _positive(self, name: str, given: Any) -> float:
        try:
            number = float(given)
        except (TypeError, ValueError):
            number = math.nan
        if not 0 < number < math.inf:
            raise self._error(f"{name} must be a number above 0, not {given!r}")
        return number

    def _each(self, name: str, given: Any, count: int) -> list[str | None]:
        """One text for each channel. A single unit stands for all."""
        if isinstance(given, str):
            given = [given] * (count if name == "units" else 1)
        texts = [] if given is None else [as_text(value) for value in given]
        if texts and len(texts) != count:
            raise self._error(f"{name} has {len(texts)} entries for {count} channels")
        return texts or [None] * count

    def _tach(self, samples: int) -> FloatArray:
        values = self._numbers("tach", np.ravel(np.asarray(self.tach)))
        if values.size != samples:
            raise self._error(f"tach has {values.size} samples, and the signal {samples}")
        tach: FloatArray = _to_float32(values)[0][0]
        return tach

    def _teeth(self) -> tuple[int, ...]:
        counts = [self._positive("each of teeth", count) for count in np.atleast_1d(self.teeth)]
        if not all(count.is_integer() for count in counts):
            raise self._error(f"teeth must be whole numbers, not {self.teeth!r}")
        return tuple(map(int, counts))


def _to_float32(values: NDArray[Any]) -> tuple[FloatArray, list[int]]:
    """(channels, samples) as float32, and the power of ten by which each row was divided."""
    with np.errstate(all="ignore"):
        signal = np.ascontiguousarray(values, dtype=np.float32)
        powers = [0] * len(values)
        for index, row in enumerate(values):
            low, high = _range(signal[index])
            if _is_plain(low, high) and np.isfinite(signal[index]).all():
                continue
            low, high = _range(row)
            if _is_plain(low, high):
                continue
            exact = row.astype(np.float64)
            half = high / 2 - low / 2
            if abs(low) > _LARGE_OFFSET * 2 * half:
                exact -= low + half
            if half and not _PLAIN_RANGE[0] < half < _PLAIN_RANGE[1]:
                powers[index] = max(round(math.log10(half)), -307)
                exact /= 10.0 ** powers[index]
            if np.may_share_memory(signal, values):
                signal = signal.copy()
            signal[index] = exact
    return signal, powers


def _range(row: NDArray[Any]) -> tuple[float, float]:
    """The least and greatest finite values."""
    low, high = float(row.min()), float(row.max())
    if math.isfinite(low) and math.isfinite(high):
        return low, high
    finite = row[np.isfinite(row)]
    return _range(finite) if finite.size else (0.0, 0.0)


def _is_plain(low: float, high: float) -> bool:
    half = high / 2 - low / 2
    return _PLAIN_RANGE[0] < half < _PLAIN_RANGE[1] and abs(low) <= _LARGE_OFFSET * 2 * half
