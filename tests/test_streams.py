import os
from operator import call, mul

import numpy as np
import pytest

from faultshot import InputError, Recording, diagnose, parallel, simulate
from faultshot.parallel import Workers


@pytest.fixture(autouse=True)
def every_stream_is_long(monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_WORKERS", 0)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_long_stream_moves_to_workers_and_keeps_its_order(jobs):
    assert list(Workers(jobs).map(mul, 3, iter(range(20)))) == list(range(0, 60, 3))
    first, *_, last = Workers(jobs).map(call, call, iter([os.getpid] * 9))
    assert (first, last == os.getpid()) == (os.getpid(), jobs == 1)


def test_an_error_in_reading_reaches_the_caller_as_it_is():
    def numbers():
        yield from range(30)
        raise InputError("The file ends early.")

    with pytest.raises(InputError, match=r"^The file ends early\.$"):
        list(Workers(2).map(mul, 1, numbers()))


def test_a_long_recording_gets_the_same_answer_on_two_cores():
    parts = [simulate(f, seconds=30, sample_rate=12_800).signal for f in ("healthy", "outer")]
    recording = Recording(np.concatenate(parts, axis=-1), 12_800, rpm=1800)
    (alone,), (shared,) = (diagnose(recording, jobs=jobs) for jobs in (1, 2))
    assert len(alone.timeline) > 1
    assert shared.to_json() == alone.to_json()
