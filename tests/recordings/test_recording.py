import pickle
from dataclasses import replace

import numpy as np
import pytest

from faultshot.errors import InputError, UsageError
from faultshot.machine.orders import FaultOrders
from faultshot.recordings import Recording, read, resolve

X = np.random.default_rng(4).normal(size=(2, 1000))


def test_arrays_in_any_shape_and_type():
    for given in (X, X.T, X.tolist(), np.asfortranarray(X)):
        recording = Recording(given, 500, label=np.int64(3), condition=1500.0, units="g")
        np.testing.assert_array_equal(recording.signal, X.astype(np.float32))
        assert (recording.label, recording.condition, recording.seconds) == ("3", "1500", 2)
        assert (recording.channels, recording.units) == (("1", "2"), ("g", "g"))
    assert Recording([1, 2, -3], 10).signal.tolist() == [[1, 2, -3]]
    assert np.isnan(Recording(np.ma.masked_greater(X, 2), 10).signal).sum() == (X > 2).sum()
    assert replace(recording, signal=X[:, :100]).seconds == 0.2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"signal": []}, "shape"),
        ({"signal": np.zeros((3, 4, 5))}, "shape"),
        ({"signal": [[1, 2], [3]]}, "rows of one length"),
        ({"signal": X * 1j}, "real numbers"),
        ({"signal": "a.wav"}, "faultshot.read"),
        ({"sample_rate": 0}, "sample_rate"),
        ({"sample_rate": None}, "sample_rate"),
        ({"rpm": np.nan}, "rpm"),
        ({"tach": [0, 1]}, "`tach` has 2 samples"),
        ({"channels": ("a",)}, "1 entries for 2 channels"),
        ({"orders": (3.5, 5.4)}, "FaultOrders"),
        ({"teeth": (20.5, 40)}, "whole numbers"),
    ],
)
def test_wrong_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        Recording(**{"signal": X, "sample_rate": 500} | arguments)


def test_gain_and_offset_keep_the_shape_of_the_signal(write, rng):
    def standard(values):
        values = values / np.abs(values).max()
        return (values - values.mean()) / values.std()

    for power in [-300, 300, *rng.uniform(-60, 60, 20)]:
        signal = (X[0] + rng.choice([0, 1e3, -1e7])) * 10.0**power
        for recording in (Recording(signal, 500), read(write("wav_double", signal))):
            np.testing.assert_allclose(standard(recording.signal[0]), standard(X[0]), atol=1e-4)
            assert np.isfinite(np.square(recording.signal).sum())
    counts = (X[0] * 50).astype(np.int32) + 2**30
    assert Recording(counts, 500).signal.std() == pytest.approx(counts.std())


def test_recordings_in_memory_go_through_entries():
    pulses = np.arange(1000) % 20 < 5
    given = Recording([*X, pulses], 500, label="outer", offset=10, orders=FaultOrders(bpfo=3.5))
    (entry,) = resolve([given], label="x", condition="c", rpm=900, tach_channel=3, unit="g", bpfo=4)
    loaded = pickle.loads(pickle.dumps(entry)).load()
    assert (entry.file, entry.label, entry.condition) == ("array", "outer", "c")
    assert (loaded.rpm, loaded.units, loaded.orders.bpfo) == (900, ("g", "g"), 3.5)
    (again,) = resolve(loaded, tach_channel=3)
    assert [block.start for block in again.blocks(1)] == [10, 11]
    np.testing.assert_array_equal(again.excerpt(11, 12).signal, loaded.signal[:, 500:])
    np.testing.assert_array_equal(again.excerpt(11, 12).tach, pulses[500:])
    assert resolve(entry, label="y", specimen="s")[0].specimen == "s"
    with pytest.raises(UsageError, match=r"Recording\(array"):
        resolve(X)
