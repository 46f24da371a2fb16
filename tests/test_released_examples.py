"""Each Python example of the released docs runs unchanged, given the names that it assumes."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import faultshot
from faultshot.recordings import resolve

RATE, RPM = 25_600, 1480
_, *_SECTIONS = Path(__file__).with_name("released-examples.txt").read_text("utf-8").split("\n## ")
PAGES = {text.split()[0]: re.findall(r"(?s)```python\n(.*?)```", text) for text in _SECTIONS}


def simulated(fault, seconds=3, seed=0):
    made = faultshot.simulate(fault, seconds=seconds, sample_rate=RATE, rpm=RPM, seed=seed)
    return np.ravel(made.signal)


def run(example, **names):
    exec(example, names)
    return names


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    for fault in ("healthy", "outer"):
        for rpm in (1400, 1550):
            write(Path("labelled", fault, f"{rpm}rpm", "a.wav"), fault, rpm=rpm, seconds=2)
        write(Path("today", f"{fault}.wav"), fault, rpm=RPM, seed=1, seconds=2)


def test_every_page_has_its_test():
    assert all(f"test_{page}" in globals() for page in PAGES)


def test_python(write):
    write(Path("seal.wav"), "gear", rpm=RPM, seconds=2)
    training, embedding, classifying = PAGES["python"]
    model = run(training)["model"]
    assert "seal rub" in faultshot.load("pump.faultshot").labels

    windows = simulated("outer")[: 2 * model.window].reshape(2, -1)
    points = run(embedding, model=model, windows=windows)["points"]
    assert points.shape[0] == 2 and np.isfinite(points).all()

    y = ["healthy", "outer"] * 4
    X = np.stack([simulated(fault, 1, seed) for seed, fault in enumerate(y)])
    names = run(classifying, faultshot=faultshot, X=X, y=y, recording_ids=np.arange(8) // 2)
    assert names["scores"].tolist() == [1] * 4


def test_physics():
    findings = run(*PAGES["physics"], signal=simulated("outer"))["findings"]
    assert findings.verdict == "outer"


def test_speed():
    signal = simulated("healthy")
    tach = (np.arange(len(signal)) / RATE * RPM % 1 < 0.5).astype(float)
    names = run(*PAGES["speed"], signal=signal, tach=tach)
    assert names["rotation"].rpm == pytest.approx(RPM, rel=1e-3)


def test_sources():
    array = simulated("outer")
    savemat("pump.mat", {"DE": array, "FE": simulated("healthy")})
    names = run(*PAGES["sources"], array=array)
    np.testing.assert_allclose(names["recording"].signal, array[None], atol=1e-6)
    assert (names["made"].label, names["made"].rpm) == ("outer", 1500)


def test_report():
    entries = resolve("today")
    cases = zip(entries, faultshot.diagnose(entries, rpm=RPM, bearing="6205"), strict=True)
    run(*PAGES["report"], cases=cases, evaluation=faultshot.evaluate("labelled", jobs=1))
    for page in ("today.html", "evaluation.html"):
        assert "Pump 3" in Path(page).read_text("utf-8")


def test_networks():
    names = run(*PAGES["networks"])
    assert (names["embeddings"].shape, names["logits"].shape) == ((10, 2080), (10, 4))


def test_benchmark(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    run(*PAGES["benchmark"])
    assert "protonet" in Path("first-look", "report.html").read_text("utf-8")
