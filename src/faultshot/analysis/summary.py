"""What is kept of one block: its levels, its compact spectra and their lines, all in Hz.

Detectors read nothing else. So a stored reading can be judged again, with another description of
its machine, when its waveform is long gone.
"""

import json
import zlib
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from faultshot.analysis.shaft_speeds import refine_train
from faultshot.analysis.speed import Speed, find_speed
from faultshot.arrays import FloatArray, IntArray
from faultshot.errors import InputError
from faultshot.machine.description import MachineDescription
from faultshot.machine.directions import Direction, housings_of
from faultshot.machine.train import Train
from faultshot.machine.units import Motion, parse_unit
from faultshot.recordings import Recording
from faultshot.signals.demodulation import Bands, Spectra
from faultshot.signals.lines import Lines
from faultshot.signals.phases import Phases
from faultshot.signals.spectra import Spectrum

SPECTRUM_WIDTH, ENVELOPE_WIDTH = 0.005, 0.01
"""A compact spectrum's bins are about this share of their frequency wide, or as fine as the block
allows. Lines keep their exact frequencies in a table of their own."""
_HANN_BINS = 1.5  # The bins over which a Hann window spreads power.

VERSION = 2
"""Of a summary's bytes. Those of faultshot 0.2.0 state none, and are version 1."""
# How each field is stored. A new field takes a default, for older bytes, and a place here.
_PLAIN: tuple[str, ...] = ("version", "sample_rate", "seconds", "channels", "units")  # As JSON.
_PLAIN += ("speed_curve", "speed_lost")
_PLAIN += ("directions", "housings", "kind")
_EXACT = ("rms", "peak", "kurtosis", "knocks")
_EDGES = ("edges", "envelope_edges")
_DECIBEL_STEPS = {"power": 0.02, "noise": 0.25, "envelope": 0.25}  # How finely each is stored.
_TABLES = {"tones": Lines, "bands": Bands, "envelope_lines": Lines, "echoes": Spectrum}
_TABLES |= {"phases": Phases, "matched_lines": Lines}


@dataclass(frozen=True, eq=False)
class Summary:
    """One block in brief. Where the speed changes, frequencies are those at the mean speed."""

    sample_rate: float
    seconds: float
    channels: tuple[str, ...]
    units: tuple[str | None, ...]
    description: MachineDescription
    speed: Speed | None
    rms: FloatArray
    """(channels,), with the mean removed, as are `peak` and `kurtosis`."""
    peak: FloatArray
    kurtosis: FloatArray
    """3 for Gaussian noise, and 0 for a flat channel."""
    edges: FloatArray
    """(bins + 1,): the borders of the bins of `power` and `noise`, in Hz."""
    power: FloatArray
    """(channels, bins): the mean square in each bin, in the signal's unit."""
    noise: FloatArray
    """The part of `power` that is noise under the lines."""
    tones: Lines
    """The lines of the spectrum. A row is a channel, and a height is in the signal's unit."""
    bands: Bands
    envelope_edges: FloatArray
    envelope: FloatArray
    """(bands, bins): the deepest modulation in each bin. Times `bands.level`, it is a level."""
    envelope_lines: Lines
    """A row is a band, and a height is a depth of modulation."""
    echoes: Spectrum
    """As in `Spectra`."""
    kind: str = field(default="waveform", kw_only=True)
    """What it was made from. A `spectrum` has no bands, an `envelope` spectrum has no power, and
    a `spectrum and envelope` has both. Their peak is that of a sine, and they have no kurtosis."""
    speed_curve: tuple[float, ...] = ()
    """A changing speed over its mean, in equal stretches of time. It needs no `speed`."""
    speed_lost: bool = False
    """Whether the speed changed in a way that could not be followed, so that lines are blurred."""
    directions: tuple[Direction | None, ...] = ()
    """Of each channel, as in a `Recording`, and so is `housings`. Empty where none is known."""
    housings: tuple[int, ...] = ()
    phases: Phases | None = None
    knocks: IntArray | None = None
    matched_lines: Lines | None = None
    """As in `Spectra`, as is `knocks`. Version 1 has neither."""
    version: int = VERSION
    """That of the code that measured it. An older summary lacks what was added since."""

    @classmethod
    def blank(
        cls,
        kind: str,
        channels: tuple[str, ...],
        description: MachineDescription,
        speed: Speed | None,
    ) -> "Summary":
        """One that holds nothing yet, for a reading that is no waveform."""
        edges, none, no_rows = np.array([0.5, 1.5]), np.zeros(0), np.zeros(0, np.int64)
        zeros, lines = np.zeros((len(channels), 1)), Lines(no_rows, none, none, none, none)
        bands = Bands(no_rows, none, none, none.astype(bool), none)
        return cls(
            sample_rate=2 * edges[-1],
            seconds=1,
            channels=channels,
            units=(None,) * len(channels),
            description=description,
            speed=speed,
            rms=zeros[:, 0],
            peak=zeros[:, 0],
            kurtosis=zeros[:, 0],
            edges=edges,
            power=zeros,
            noise=zeros,
            tones=lines,
            bands=bands,
            envelope_edges=edges,
            envelope=zeros[:0],
            envelope_lines=lines,
            echoes=Spectrum(edges, np.zeros((0, 2))),
            kind=kind,
        )

    @cached_property
    def motions(self) -> tuple[Motion | None, ...]:
        """What each channel measures, where its unit tells."""
        return tuple(map(parse_unit, self.units))

    @cached_property
    def train(self) -> Train:
        """The described train, with each shaft at the speed that this reading shows."""
        train, speed = self.description.train, self.speed
        is_exact = speed and speed.source != "nominal"
        return refine_train(train, self.tones, speed.hz) if speed and is_exact else train

    @cached_property
    def frequencies(self) -> FloatArray:
        """The middle of each bin of `power`."""
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def spectrum(self) -> Spectrum:
        """(channels, bins) for plots: the amplitude of a sine with each bin's power."""
        return Spectrum(self.frequencies, np.sqrt(2 * self.power))

    @property
    def envelope_spectra(self) -> Spectrum:
        """(bands, bins) for plots."""
        return Spectrum((self.envelope_edges[:-1] + self.envelope_edges[1:]) / 2, self.envelope)

    def place(self, row: int, spectrum: str | None = None) -> dict[str, Any]:
        """The values that tell in which channel and spectrum a fact shows."""
        name = self.channels[row] if len(self.channels) > 1 else None
        channel = {"channel": row + 1, "channel_name": name}
        return channel | {"spectrum": spectrum} if spectrum else channel

    def place_of_band(self, row: int) -> dict[str, Any]:
        """The same for one of the demodulated bands."""
        bands = self.bands
        edges = [round(float(edge[row])) for edge in (bands.low, bands.high)]
        place = self.place(int(bands.channel[row]), "envelope")
        return place | {"band": edges, "whitened": bool(bands.whitened[row])}

    def order_of(self, hz: float) -> float | None:
        """A frequency in multiples of the shaft's speed, where that is known."""
        return hz / self.speed.hz if self.speed and not self.speed.in_doubt else None

    def band_rms(self, low: float, high: float, weights: FloatArray | float = 1) -> FloatArray:
        """(channels,): the RMS from `low` to `high` Hz, each bin's amplitude times `weights`."""
        edges, inside = self.edges, self.edges.clip(low, high)
        shares = (inside[1:] - inside[:-1]) / (edges[1:] - edges[:-1])
        levels: FloatArray = np.sqrt((self.power * np.square(weights)) @ shares)
        return levels

    def described(self, description: MachineDescription, *, rpm: float | None) -> "Summary":
        """The same reading of a machine that is described anew. A tachometer's speed stays."""
        speed = self.speed
        if not (speed and speed.source == "tachometer"):
            speed = find_speed(
                self.tones,
                self.envelope_lines,
                seconds=self.seconds,
                rpm=rpm,
                description=description,
                curve=self.speed_curve,
            )
        return replace(self, description=description, speed=speed)

    def oriented(self, directions: tuple[Direction, ...]) -> "Summary":
        """The same reading with these directions, if there is one for each channel."""
        if len(directions) != len(self.channels):
            return self
        return replace(self, directions=directions, housings=housings_of(directions))

    def rescaled(self, factors: FloatArray, units: tuple[str | None, ...]) -> "Summary":
        """The same reading with each channel's samples multiplied by one of `factors`."""
        gain = np.abs(factors)
        return replace(
            self,
            units=units,
            rms=self.rms * gain,
            peak=self.peak * gain,
            power=self.power * gain[:, None] ** 2,
            noise=self.noise * gain[:, None] ** 2,
            tones=replace(self.tones, height=self.tones.height * gain[self.tones.row]),
            bands=replace(self.bands, level=self.bands.level * gain[self.bands.channel]),
        )

    def to_bytes(self) -> bytes:
        """Up to about 20 kB a channel. Plants keep these bytes, so their layout is a format."""
        plain = {name: getattr(self, name) for name in _PLAIN}
        plain["description"] = self.description.to_json()
        plain["speed"] = self.speed and asdict(self.speed)
        arrays: dict[str, Any] = {"plain": np.frombuffer(json.dumps(plain).encode(), np.uint8)}
        arrays |= {name: getattr(self, name) for name in _EXACT}
        for name in _EDGES:
            edges = getattr(self, name)  # They lie midway between the bins of a transform.
            arrays[name] = np.rint(np.diff(edges) / (2 * edges[0])).astype(np.int32)
            arrays[f"{name}/first"] = edges[:1]
        for name, step in _DECIBEL_STEPS.items():
            decibels = 10 * np.log10(getattr(self, name).clip(1e-36, 1e28))
            arrays[name] = np.rint(decibels / step).astype(np.int16)
        for name in _TABLES:
            if (table := getattr(self, name)) is not None:
                for part, values in vars(table).items():
                    arrays[f"{name}/{part}"] = _as_type(values, "f8", "f4")
        stored = {name: np.ascontiguousarray(v) for name, v in arrays.items() if v is not None}
        return zlib.compress(save(stored), 4)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Summary":
        """The summary that `to_bytes` gave `data` for. Fields that it lacks take their defaults."""
        arrays = load(zlib.decompress(data))
        values = {"version": 1} | json.loads(arrays["plain"].tobytes())
        if values["version"] > VERSION:
            raise InputError("This reading was stored by a newer faultshot. Upgrade to open it.")
        values |= {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
        values["description"] = MachineDescription.from_json(values["description"])
        values["speed"] = values["speed"] and Speed(**values["speed"])
        values |= {name: arrays[name] for name in _EXACT if name in arrays}
        for name in _EDGES:
            values[name] = arrays[f"{name}/first"] * (1 + 2 * np.append(0, arrays[name].cumsum()))
        values |= {name: 10 ** (arrays[name] * step / 10) for name, step in _DECIBEL_STEPS.items()}
        for name, kind in _TABLES.items():
            keys = [f"{name}/{part.name}" for part in fields(kind)]
            if keys[0] in arrays:
                values[name] = kind(*(_as_type(arrays[key], "f4", "f8") for key in keys))
        return cls(**values)


def _as_type(values: FloatArray, old: str, new: str) -> FloatArray:
    """`values` as the type `new` if they have the type `old`, and else as they are."""
    return values.astype(new) if values.dtype == old else values


def summarise(recording: Recording, spectra: Spectra, speed: Speed | None) -> Summary:
    """The summary of a block whose spectra are `spectra`."""
    envelopes = spectra.envelopes
    envelope_borders = bin_borders(len(envelopes.axis), ENVELOPE_WIDTH)
    rms, peak, kurtosis = np.array([_moments(row) for row in recording.signal]).T
    return Summary(
        recording.sample_rate,
        recording.seconds,
        recording.channels,
        recording.units,
        recording.description,
        speed,
        rms,
        peak,
        kurtosis,
        *compact_power(spectra.amplitudes, spectra.floor, rms),
        spectra.tones,
        spectra.bands,
        (envelope_borders - 0.5) * envelopes.step,
        np.maximum.reduceat(envelopes.values, envelope_borders[:-1], axis=1),
        spectra.envelope_lines,
        spectra.echoes,
        directions=recording.directions if any(recording.directions) else (),
        housings=recording.housings if any(recording.directions) else (),
        phases=spectra.phases,
        knocks=spectra.knocks,
        matched_lines=spectra.matched_lines,
    )


def compact_power(
    amplitudes: Spectrum, floor: FloatArray, sizes: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """A summary's `edges`, `power` and `noise`. `sizes` are about the channels' levels."""
    borders = bin_borders(len(amplitudes.axis), SPECTRUM_WIDTH)
    # Squares of amplitudes stay within the range of float32 only at a usual gain.
    gain = np.where(sizes > 0, sizes, 1)[:, None]
    squares = np.square(amplitudes.values * (1 / gain).astype(np.float32))
    power = np.add.reduceat(squares, borders[:-1], axis=1) * gain**2 / (2 * _HANN_BINS)
    # The mean square of Rayleigh noise is its median's square over ln 2.
    floor = floor[:, (borders[:-1] + borders[1:]) // 2].astype(np.float64)
    noise = floor**2 * np.diff(borders) / (2 * _HANN_BINS * np.log(2))
    return (borders - 0.5) * amplitudes.step, power, noise


def spectrum_edges(sample_rate: float, seconds: float) -> FloatArray:
    """About the `edges` of the summary of such a block."""
    return (bin_borders(int(sample_rate * seconds / 2) + 1, SPECTRUM_WIDTH) - 0.5) / seconds


@lru_cache(maxsize=32)
def bin_borders(bins: int, width: float) -> IntArray:
    """The first bin of each stretch that is the share `width` wide, from 1, and then `bins`."""
    rising = np.exp(np.arange(0, np.log(bins), width)).astype(np.int64)
    return np.array(sorted({*rising.tolist(), bins}))


def _moments(signal: FloatArray) -> tuple[float, float, float]:
    """The RMS, the peak and the kurtosis of (samples,)."""
    centred = signal - signal.mean()
    peak = float(max(centred.max(), -centred.min()))
    if not peak:
        return 0, 0, 0
    # At a peak of 1, fourth powers stay within the range of float32 at any gain.
    centred *= np.float32(1 / peak)
    power = float(centred @ centred) / len(signal)
    squares = np.square(centred, out=centred)
    return peak * power**0.5, peak, float(squares @ squares) / len(signal) / power**2
