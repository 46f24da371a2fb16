"""A small simulated copy of the Paderborn set's folders, names and variables."""

import re
from pathlib import Path

import numpy as np
import scipy.io

import faultshot
from faultshot.recordings import resolve
from faultshot.signals.simulator import simulate

BEARINGS = {"K001": "healthy", "KA04": "outer", "KI04": "inner"}
CONDITIONS = {"N09_M07_F10": 900, "N15_M07_F10": 1500}
RASTERS = {"Mech_4kHz": 4000, "HostService": 64_000, "Temp_1Hz": 1}


def structs(rows):
    array = np.zeros(len(rows), [(field, object) for field in ("Name", "Data", "Unit", "Raster")])
    array[:] = [(name, data, "", raster) for name, data, raster in rows]
    return array


def write(path, fault, rpm, rng):
    times = {
        raster: (np.arange(rate + 1) + rng.uniform(0, 0.02, rate + 1)) / rate
        for raster, rate in RASTERS.items()
    }
    signal = simulate(fault, sample_rate=64_000, rpm=rpm, seconds=2, seed=rng.integers(99)).signal
    current = np.sin(2 * np.pi * rpm / 15 * times["HostService"])
    signals = [
        ("force", rng.normal(1000, 5, 4001), "Mech_4kHz"),
        ("phase_current_1", current, "HostService"),
        ("phase_current_2", -current, "HostService"),
        ("speed", rng.normal(rpm, 0.3, 4001), "Mech_4kHz"),
        ("temp_2_bearing_module", rng.normal(45, 0.1, 2), "Temp_1Hz"),
        ("torque", rng.normal(1.2, 0.05, 4001), "Mech_4kHz"),
        ("vibration_1", signal[:64_001], "HostService"),
    ]
    axes = structs([("", values, raster) for raster, values in times.items()])
    scipy.io.savemat(path, {path.stem: {"Info": {"Revision": 2}, "X": axes, "Y": structs(signals)}})


def test_the_files_work_as_downloaded(tmp_path, rng, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for bearing, fault in BEARINGS.items():
        (folder := Path("paderborn", bearing)).mkdir(parents=True)
        (folder / f"measuring_log_{bearing}.pdf").write_bytes(b"%PDF-1.5")
        for condition, rpm in CONDITIONS.items():
            write(folder / f"{condition}_{bearing}_1.mat", fault, rpm, rng)

    entries = resolve("paderborn")
    assert [entry.label for entry in entries] == [name for name in BEARINGS for _ in CONDITIONS]
    for entry in entries:
        recording = entry.load()
        assert (recording.channels, recording.sample_rate) == (("vibration_1",), 64_000)
        assert recording.problems == ()

    manual = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
    exec(re.search(r"(?s)## Paderborn.*?```python\n(.*?)```", manual)[1], {})
    listed = resolve("paderborn.csv")
    assert {entry.condition: entry.setup.rpm for entry in listed} == CONDITIONS
    model = faultshot.train([entry for entry in listed if entry.setup.rpm == 900])
    answers = model.diagnose([e for e in listed if e.setup.rpm == 1500])
    likeliest = [max(answer.probabilities, key=answer.probabilities.get) for answer in answers]
    assert likeliest == list(BEARINGS)
