import numpy as np
import pytest

from faultshot import Recording, simulate
from faultshot.analysis.measurement import measure

RATE = 25_600


@pytest.fixture(scope="session")
def summary_of():
    """The summary of a signal, or of a simulated fault in g. `known` holds columns."""

    def make(source, *, rate=RATE, known=None, tones=None, rpm=1480, seconds=2, **simulation):
        if isinstance(source, str):
            source = simulate(
                source, sample_rate=rate, rpm=rpm, seconds=seconds, **simulation
            ).signal
        times = np.arange(source.shape[-1]) / rate
        for order, velocity in (tones or {}).items():  # In mm/s RMS.
            omega = 2 * np.pi * order * rpm / 60
            source = source + velocity * 2**0.5 * omega / 9806.65 * np.sin(omega * times + order)
        columns = {"rpm": rpm, "unit": "g"} | (known or {})
        return measure(Recording(source, rate, **columns)).summary

    return make
