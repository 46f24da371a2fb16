import numpy as np
import pytest
from scipy import signal as sp

from faultshot.errors import UsageError
from faultshot.signals.simulator import FAULTS, simulate

RATE = 25_600


def envelope_lines(signal, shaft_hz=30):
    high = sp.sosfiltfilt(sp.butter(4, 1200, "high", fs=RATE, output="sos"), signal)
    hz, power = sp.periodogram(np.abs(sp.hilbert(high)), RATE, "hann", nfft=4 * len(signal))
    return hz / shaft_hz, np.sqrt(power)


def height(orders, values, order):
    return values[np.abs(orders - order) < 0.02].max()


@pytest.mark.parametrize(
    ("fault", "order"),
    [("outer", 3.5848), ("inner", 5.4152), ("ball", 4.7134), ("cage", 0.3983), ("gear", 1)],
)
def test_each_fault_strikes_at_its_order(fault, order):
    orders, faulty = envelope_lines(simulate(fault, slip=0).signal)
    _, healthy = envelope_lines(simulate().signal)
    assert height(orders, faulty, order) > 5 * height(orders, healthy, order)


@pytest.mark.parametrize(("fault", "expected"), [("outer", 3.5131), ("inner", 5.4869)])
def test_a_lagging_cage_lowers_bpfo_and_raises_bpfi(fault, expected):
    orders, values = envelope_lines(simulate(fault, slip=0.02, jitter=0).signal)
    near = np.abs(orders - expected) < 0.3
    assert orders[near][values[near].argmax()] == pytest.approx(expected, abs=0.005)


def test_only_a_defect_that_moves_through_the_load_zone_has_sidebands():
    def sideband(fault, order, spacing):
        orders, values = envelope_lines(simulate(fault, slip=0, jitter=0).signal)
        return height(orders, values, order + spacing) / height(orders, values, order)

    assert sideband("inner", 5.4152, 1) > 0.3
    assert sideband("ball", 4.7134, 0.3983) > 0.3
    assert sideband("outer", 3.5848, 1) < 0.05


def test_resonances_move_with_the_machine_and_not_with_speed_seed_or_sample_rate():
    def resonance(sample_rate=RATE, **options):
        signal = simulate("outer", sample_rate=sample_rate, mesh=0, **options).signal
        hz, power = sp.welch(signal, sample_rate, nperseg=sample_rate // 200, nfft=4096)
        return hz[hz < 2700][power[hz < 2700].argmax()]

    first = resonance()
    for options in ({"rpm": 900}, {"seed": 5}, {"sample_rate": 12_000}):
        assert resonance(**options) == pytest.approx(first, rel=0.02)
    assert resonance(machine=3) != pytest.approx(first, rel=0.08)


def test_the_tachometer_and_the_turns_follow_a_changing_speed():
    run = simulate(seconds=2, rpm=np.array([600, 1830]), pulses_per_rev=4)
    assert run.turns[-1] == pytest.approx(40.5, abs=0.01)
    rises = np.flatnonzero(np.diff(run.tach) > 0) + 1
    np.testing.assert_allclose(run.turns[rises], np.arange(1, len(rises) + 1) / 4, atol=0.002)
    assert len(rises) == 161


def test_amplitudes_are_as_asked():
    assert simulate(noise=0.3, shaft=(), mesh=0).signal.std() == pytest.approx(0.3, rel=0.02)
    lines = np.abs(np.fft.rfft(simulate(seconds=1, noise=0, shaft=(0.5, 0, 0.2)).signal))
    np.testing.assert_allclose(lines[[30, 60, 90, 690]] * 2 / RATE, [0.5, 0, 0.2, 0.05], atol=1e-4)


def test_lines_above_half_the_sample_rate_do_not_fold_back():
    assert not simulate(sample_rate=1000, noise=0, shaft=()).signal.any()


@pytest.mark.parametrize("fault", FAULTS)
def test_the_seed_fixes_the_signal(fault):
    first, again, other = (simulate(fault, seconds=0.05, seed=seed).signal for seed in (1, 1, 2))
    assert first.dtype == np.float32
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    "options", [{"fault": "rust"}, {"rpm": 0}, {"seconds": 0}, {"also": {"standing": 1}}]
)
def test_a_wrong_call_is_refused(options):
    with pytest.raises(UsageError):
        simulate(**options)


def velocity_lines(fault, rpm=1470, **options):
    """Orders, and mm/s RMS in each bin of 0.25 Hz, with the sound machine's own lines left out."""
    signal = simulate(fault, rpm=rpm, shaft=(), mesh=0, noise=0, **options).signal
    hz, power = sp.periodogram(signal, RATE, "hann")
    band = (hz > 2) & (hz < 1000)
    return hz[band] * 60 / rpm, np.sqrt(power[band] * hz[1]) * 9806.65 / (2 * np.pi * hz[band])


@pytest.mark.parametrize(
    ("fault", "least", "most"),
    [
        ("unbalance", 1, 1),
        ("misalignment", 2, 2),
        ("looseness", 1, 3),
        ("oil whirl", 0.42, 0.47),
        ("belt", 0.62, 0.62),
        ("blade", 6, 6),
        ("electrical", 100 / 24.5, 100 / 24.5),
        ("late bearing", 3.57, 3.57),
    ],
)
def test_a_fault_that_shakes_the_machine_has_its_order_and_its_stated_velocity(fault, least, most):
    orders, velocity = velocity_lines(fault)
    assert least - 0.01 < orders[velocity.argmax()] < most + 0.01
    assert np.linalg.norm(velocity) == pytest.approx(6.5, rel=0.05)
    assert np.linalg.norm(velocity_lines(fault, 600, severity=2)[1]) == pytest.approx(13, rel=0.05)


def test_a_driven_gear_strikes_once_in_its_own_turn():
    orders, wheel = envelope_lines(simulate("driven gear", driven_teeth=59).signal)
    assert height(orders, wheel, 23 / 59) > 5 * height(orders, wheel, 1)


def test_dry_running_is_loud_and_high_with_no_line():
    signal = simulate("lubrication").signal
    assert signal.std() == pytest.approx(1.7, rel=0.1)
    assert np.linalg.norm(velocity_lines("lubrication")[1]) < 0.5
    orders, values = envelope_lines(signal)
    assert values[(orders > 0.2) & (orders < 20)].max() < 5 * np.median(values[orders < 20])


def test_further_faults_add_to_the_first():
    outer = simulate("outer", seconds=1).signal
    both = simulate("outer", seconds=1, also={"unbalance": 2}).signal
    assert (both - outer).std() * 9806.65 / (2 * np.pi * 30) == pytest.approx(13, rel=0.01)


def test_a_standing_machine_has_only_the_sensors_noise():
    run = simulate("standing")
    assert 0 < run.signal.std() < 0.001
    assert not run.tach.any()
