import numpy as np
import pytest

from faultshot.machine.orders import FaultOrders
from faultshot.physics.bearing import examine_bearing
from faultshot.signals.angular import even_out_speed, resample_by_angle
from faultshot.signals.simulator import simulate
from faultshot.signals.spectra import order_spectrum
from faultshot.signals.speed import Rotation, find_rotation

RATE = 8000
TIME = np.arange(4 * RATE + 1) / RATE
STEADY, RUN_UP = 23.7 * TIME, 10 * TIME + 4 * TIME**2


def track(signal, turns, samples_per_turn=32):
    rotation = Rotation(TIME, turns)
    return resample_by_angle(
        signal[..., :-1], sample_rate=RATE, rotation=rotation, samples_per_turn=samples_per_turn
    )


@pytest.mark.parametrize("turns", [STEADY, RUN_UP], ids=["steady", "run-up"])
@pytest.mark.parametrize("order", [0.4, 5.3, 14])
def test_an_order_comes_out_as_a_steady_sine(turns, order):
    tracked = track(np.sin(2 * np.pi * order * turns), turns)
    expected = np.sin(2 * np.pi * order * np.arange(int(turns[-1] * 32)) / 32)
    assert tracked.dtype == np.float32
    np.testing.assert_allclose(tracked[64:-64], expected[64:-64], atol=0.02)


@pytest.mark.parametrize("turns", [STEADY, RUN_UP], ids=["steady", "run-up"])
@pytest.mark.parametrize("order", [16.5, 20, 31, 60])
def test_higher_orders_do_not_fold_back(turns, order):
    assert np.abs(track(np.sin(2 * np.pi * order * turns), turns)[64:-64]).max() < 0.02


def test_channels_are_resampled_alike():
    signals = np.random.default_rng(0).standard_normal((2, len(TIME)))
    np.testing.assert_allclose(track(signals, RUN_UP)[1], track(signals[1], RUN_UP), atol=1e-5)


def test_less_than_one_step_gives_no_samples():
    assert track(np.ones((2, len(TIME))), TIME / 1000).shape == (2, 0)


def test_evening_out_the_speed_steadies_a_tone():
    evened = even_out_speed(
        np.sin(2 * np.pi * 40 * RUN_UP[:-1]), sample_rate=RATE, rotation=Rotation(TIME, RUN_UP)
    )
    expected = np.sin(2 * np.pi * 40 * 26 * TIME[:-1])
    np.testing.assert_allclose(evened[100:-100], expected[100:-100], atol=0.01)


@pytest.mark.parametrize("fault", ["healthy", "outer", "inner", "ball"])
def test_order_tracking_through_a_measured_run_up_and_coast_down(data, fault):
    """The speed is measured, and the vibration is simulated."""
    times, speeds = np.loadtxt(data / "formats/speed_curve.csv", delimiter=",", skiprows=1).T
    rpm = np.interp(np.linspace(times[0], times[-1], 5000), times, speeds)
    seconds, rate = times[-1] - times[0], 12_800
    run = simulate(fault, seconds=seconds, sample_rate=rate, rpm=rpm, shaft=(0.2, 0.1))
    rotation = find_rotation(run.signal, sample_rate=rate, tach=run.tach)
    found = np.interp(np.arange(len(run.turns)) / rate, rotation.times, rotation.turns)
    assert np.ptp((found - run.turns)[rate:-rate]) < 0.02

    def heights(rotation):
        spectrum = order_spectrum(
            run.signal, sample_rate=rate, rotation=rotation, max_order=30, padding=4
        )
        return np.array([spectrum.values[np.abs(spectrum.axis - k) < 0.05].max() for k in (1, 2)])

    np.testing.assert_allclose(heights(rotation), [0.2, 0.1], rtol=0.05)
    assert (heights(Rotation.steady(rotation.rpm, seconds)) < [0.04, 0.02]).all()
    orders = FaultOrders(3.5848, 5.4152, 2.3567, 0.3983)
    findings = examine_bearing(run.signal, sample_rate=rate, rotation=rotation, orders=orders)
    assert findings.verdict == fault
