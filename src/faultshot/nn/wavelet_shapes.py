"""The mother wavelets of an adaptive layer, as functions of time over scale.

Each is stretched so that its spectrum peaks where the Mexican hat's does. The same scale then
means the same band, and a comparison of wavelets is one of their shapes alone.
"""

import math
from functools import cache

import numpy as np
import pywt
import torch
from torch import Tensor

SPANS = {"mexican-hat": 8.0, "morlet": 24.0, "db4": 16.0, "coif4": 20.0}
"""For each wavelet, the length in scales that holds over 99% of its energy."""
PEAK = math.sqrt(2)
"""The Mexican hat's strongest frequency, in radians a scale."""
_MORLET_CARRIER = 5.0
_LEVEL = 6
"""The discrete wavelets are tabulated at 2^6 points a unit. Finer tables have rougher slopes."""


def mother_wavelet(name: str, place: Tensor) -> Tensor:
    """The wavelet at `place`, which is time divided by scale. It is centred on zero."""
    if name in ("db4", "coif4"):
        values, centre, step = _table(name)
        table = place.new_tensor(values)
        index = (place / step + centre).clamp(0, len(table) - 2)
        left = index.detach().long()
        return torch.lerp(table[left], table[left + 1], index - left)
    stretched = place * (PEAK / _MORLET_CARRIER) if name == "morlet" else place
    # Past 12 the envelope is under 1e-29, and smaller numbers slow a CPU down.
    squared = stretched.square().clamp_max(144.0)
    carrier = (PEAK * place).cos() if name == "morlet" else 1 - squared
    return carrier * (-squared / 2).exp()


@cache
def _table(name: str) -> tuple[np.ndarray, float, float]:
    """The values, with zeros at both ends; the index of their centre; and their step in scales."""
    values = np.pad(pywt.Wavelet(name).wavefun(_LEVEL)[1], 2)
    centre = np.average(np.arange(len(values)), weights=values**2)
    size = 2**16
    peak = 2 * math.pi * np.abs(np.fft.rfft(values, size)).argmax() / size
    return values, float(centre), float(peak / PEAK)
