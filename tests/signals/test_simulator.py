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


@pytest.mark.parametrize("options", [{"fault": "rust"}, {"rpm": 0}, {"seconds": 0}])
def test_a_wrong_call_is_refused(options):
    with pytest.raises(UsageError):
        simulate(**options)
