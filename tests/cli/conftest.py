import shutil

import pytest

import faultshot


@pytest.fixture(scope="session")
def plant_template(tmp_path_factory, write):
    folder = tmp_path_factory.mktemp("plant")
    for fault in ("healthy", "outer"):
        for rpm in (1500, 1800):
            write(folder / "labelled" / fault / str(rpm) / "a.wav", fault, rpm=rpm, seconds=2)
    for fault in ("healthy", "outer", "inner", "gear"):
        write(folder / "today" / f"{fault}.wav", fault, rpm=1650, seed=1, seconds=2)
    faultshot.train(folder / "labelled").save(folder / "model")
    return folder


@pytest.fixture
def plant(plant_template, tmp_path, monkeypatch):
    """A working folder with simulated `labelled` and `today` recordings, and a `model`."""
    shutil.copytree(plant_template, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
