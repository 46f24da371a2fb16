import pytest

from faultshot import diagnose
from faultshot.diagnosis import pipeline
from faultshot.steps import in_turns


def test_tasks_take_turns_and_their_results_keep_their_order():
    done = []

    def task(name, steps):
        for step in range(steps):
            done.append(f"{name}{step}")
            yield
        return name

    assert in_turns([task("a", 3), task("b", 0), task("c", 2)]) == ["a", "b", "c"]
    assert done == ["a0", "c0", "a1", "c1", "a2"]


@pytest.mark.parametrize("samples", [30_000, pipeline.BATCH_SAMPLES])
def test_a_recording_gets_the_same_answer_in_any_company(tmp_path, write, monkeypatch, samples):
    monkeypatch.setattr(pipeline, "BATCH_SAMPLES", samples)
    monkeypatch.setattr(pipeline.os, "cpu_count", lambda: 1)
    kinds = [("outer", 1), ("healthy", 2), ("inner", 21)]
    paths = [tmp_path / name for name in ("0.wav", "1.wav", "2.wav", "damaged.wav", "trend.csv")]
    for path, (fault, seconds) in zip(paths, kinds, strict=False):
        write(path, fault, seconds=seconds)
    paths[3].write_bytes(paths[0].read_bytes()[:20])
    paths[4].write_text("time,velocity (mm/s)\n2024-03-01 10:00,2.1\n2024-03-02 10:00,2.3\n")
    single = [diagnose(path, rpm=1800)[0].to_json() for path in paths]
    (tmp_path / "all.csv").write_text("\n".join(["file", *[path.name for path in paths] * 4]))
    together = [answer.to_json() for answer in diagnose(tmp_path / "all.csv", rpm=1800, jobs=1)]
    assert [one["status"] for one in together] == [one["status"] for one in single] * 4
    assert together[-5:-2] == together[5:8] == single[:3]
