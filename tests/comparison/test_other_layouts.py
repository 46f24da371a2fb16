"""Comparing readings of other lengths, rates and gains, as a model's examples need."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample_poly
from scipy.special import polygamma

from faultshot import Recording
from faultshot.analysis.measurement import measure
from faultshot.comparison import THRESHOLDS, Reference, compare, features_of
from faultshot.comparison.features import OVERALL, _trigamma, shape_chance

ANY_LENGTH = replace(THRESHOLDS, settled=1, least_length=0)


def features(signal, rate, **options):
    return features_of(measure(Recording(signal, rate, rpm=1800)).summary, **options)[0]


@pytest.mark.parametrize(("rate", "seconds"), [(6400, 1), (25_600, 0.5), (12_800, 4)])
def test_the_chance_in_a_shape_is_that_of_simulated_noise(rate, seconds):
    noise = np.random.default_rng(0).normal(size=(12, round(rate * seconds)))
    shapes = np.array([features(signal, rate).shape for signal in noise], float)
    assert shapes.var(axis=0, ddof=1).mean() == pytest.approx(shape_chance(rate, seconds), rel=0.25)


@pytest.mark.parametrize("seconds", [0.5, 8])
def test_one_long_reading_judges_a_shape_of_any_length(record, seconds):
    reference = Reference.of(features(record("outer", seconds=4).signal, 12_800), ANY_LENGTH)
    same, other = (
        compare(reference, features(record(fault, seconds=seconds, seed=1).signal, 12_800)).shape
        for fault in ("outer", "healthy")
    )
    assert same < 1 < other


def test_features_at_a_lower_rate_are_those_of_the_resampled_signal(record):
    signal = record("outer", rate=25_600).signal[0]
    lowered = features(signal, 25_600, sample_rate=12_800)
    resampled = features(resample_poly(signal, 1, 2), 12_800)
    assert np.abs(lowered.shape - resampled.shape).max() < 0.5
    assert lowered.levels[OVERALL] == pytest.approx(resampled.levels[OVERALL], abs=0.5)


def test_any_gain_leaves_no_rise(record):
    signal = record("outer").signal
    reference = Reference.of(features(signal, 12_800), ANY_LENGTH)
    comparison = compare(reference, features(100 * signal, 12_800), any_gain=True)
    assert comparison.gain == pytest.approx(40, abs=0.01)
    assert np.nanmax(np.abs(comparison.rises)) < 0.01 and comparison.line_rises.max() < 0.1


def test_the_variance_of_a_log_power_is_the_trigamma_function():
    counts = np.geomspace(0.5, 5000, 40)
    np.testing.assert_allclose(_trigamma(counts), polygamma(1, counts), rtol=1e-7)
