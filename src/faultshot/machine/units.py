"""The units of vibration, however they are spelled."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np

from faultshot.arrays import FloatArray

_GRAVITY = 9806.65
_MILLIMETRES = {"m": 1000, "cm": 10, "mm": 1, "um": 0.001, "μm": 0.001, "in": 25.4, "ft": 304.8}


@dataclass(frozen=True)
class Motion:
    """What a unit measures."""

    quantity: Literal["acceleration", "velocity"]
    millimetres: float
    """One unit in mm/s or mm/s²."""

    def to_velocity(self, frequencies: FloatArray) -> FloatArray:
        """The factors that turn amplitudes at these frequencies (Hz, above 0) into mm/s."""
        if self.quantity == "velocity":
            return np.full_like(frequencies, self.millimetres)
        return self.millimetres / (2 * np.pi * frequencies)

    def in_g(self, amplitude: float) -> float:
        """An acceleration in g. It is 0 for a velocity."""
        return amplitude * self.millimetres / _GRAVITY * (self.quantity == "acceleration")


def parse_unit(unit: str | None) -> Motion | None:
    """What `unit` measures, however it is spelled. None for volts, counts and all else."""
    text = unicodedata.normalize("NFKC", unit or "").casefold().replace("\N{MINUS SIGN}", "-")
    text = re.sub(r"[\s^*·⋅.()\[\]_']|peak|pk", "", text)
    for spelling, short in (("sec(ond)?s?", "s"), ("inch(es)?", "in"), ("^ips", "in/s")):
        text = re.sub(spelling, short, text)
    if re.fullmatch("m?g[sn]?", text):
        return Motion("acceleration", _GRAVITY / (1000 if text[0] == "m" else 1))
    match = re.fullmatch(r"(\w+?)(?:(/s|s-1)|/s2|/s/s|/ss|s-2)", text)
    if not match or match[1] not in _MILLIMETRES:
        return None
    return Motion("velocity" if match[2] else "acceleration", _MILLIMETRES[match[1]])
