from itertools import pairwise

import numpy as np
import pytest
from scipy import signal as reference

from faultshot import simulate
from faultshot.methods import spectral_features as features
from faultshot.methods.base import Layout
from faultshot.methods.spectral import SpectralEncoder
from faultshot.signals.spectra import rebin
from faultshot.signals.speed import Rotation
from faultshot.signals.windows import standardise

RATE = 16_384


def parts(window, rotation=None):
    row = features.measure(standardise(window)[None], rotation and [rotation], sample_rate=RATE)[0]
    sizes = features.part_sizes(len(window))
    return dict(zip(sizes, np.split(row, np.cumsum(list(sizes.values()))[:-1]), strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_rebin_is_the_mean_of_a_step_function(seed):
    random = np.random.default_rng(seed)
    values = random.random(40)
    tenths = np.unique(np.r_[random.integers(0, 400, 60), 400])
    expected = [np.repeat(values, 10)[a:b].mean() for a, b in pairwise(tenths)]
    np.testing.assert_allclose(rebin(values, tenths / 10), expected, rtol=1e-4)


def test_the_parts_in_hz_match_scipy():
    window = standardise(simulate("outer", seconds=1, sample_rate=RATE).signal)
    found = parts(window)
    power = reference.periodogram(window, window=("tukey", 0.25), detrend=False)[1][1:]
    floor = np.log(power).reshape(1024, -1).mean(axis=1)
    assert np.std(found["floor"] - floor) < 0.05
    frames = reference.spectrogram(window, window="hann", nperseg=256, noverlap=128, detrend=False)[
        2
    ]
    loudness = np.log(frames[1:].reshape(32, 4, -1).sum(axis=1))
    inner = features.PAIRS[1] < 31  # SciPy halves the last bin.
    np.testing.assert_allclose(
        found["coupling"][inner], np.corrcoef(loudness)[features.PAIRS][inner], atol=0.02
    )
    assert np.isnan(found["orders"]).all()


def test_lines_stay_at_their_orders_while_the_speed_changes():
    made = simulate("outer", seconds=1, sample_rate=RATE, rpm=np.array([1500, 2100]), teeth=23)
    found = parts(made.signal, Rotation(np.arange(RATE) / RATE, made.turns, "tachometer"))
    above = features.ORDER_EDGES[:-1] > 10
    mesh = features.ORDER_EDGES[:-1][above][found["orders"][above].argmax()]
    strikes = features.ENVELOPE_EDGES[found["envelope"].reshape(4, -1).sum(axis=0).argmax()]
    assert mesh == pytest.approx(23, abs=0.1)
    assert strikes == pytest.approx(3.57, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_tones_that_move_by_one_bin_still_look_alike(seed):
    random, encoder = np.random.default_rng(seed), SpectralEncoder(Layout(RATE, RATE, labels=0))
    hz, t = 4 * random.choice(np.arange(50, 1500), 40, replace=False) + 2.5, np.arange(RATE) / RATE
    pair = np.stack([np.sin(2 * np.pi * np.outer(t, hz + slip)).sum(axis=1) for slip in (0, 4)])
    rows = encoder.features(standardise(pair + random.standard_normal(pair.shape)), None)
    (lines,) = (view.values for view in encoder.views(rows, 1) if view.name == "lines")
    assert np.corrcoef(lines)[0, 1] > 0.65
