"""What Windows does differently, simulated so that it runs on every system."""

import errno
import gc
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import typer

import faultshot
from faultshot import InputError, OutputError, Plant, cli, windows
from faultshot.atomic import write_atomically


@pytest.fixture
def as_windows(monkeypatch, tmp_path):
    monkeypatch.setattr(windows, "IS_WINDOWS", True)
    monkeypatch.setattr(windows, "PAUSES", (0, 0, 0))
    monkeypatch.chdir(tmp_path)


def deny(monkeypatch, method, times):
    """Make a method of Path fail as it does while another program has the file open."""
    real, failures = getattr(Path, method), iter(range(times))

    def held(path, *arguments):
        if next(failures, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied", str(path))
        return real(path, *arguments)

    monkeypatch.setattr(Path, method, held)


def test_only_sources_are_expanded(as_windows, monkeypatch, tmp_path, write):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["faultshot", *words])
        with pytest.raises(SystemExit) as end:
            cli.main()
        assert not end.value.code

    def main(self, *arguments, windows_expand_args=True, **options):
        assert not windows_expand_args  # Typer heeds it only on the real Windows.
        return real_main(self, *arguments, **options)

    group = type(typer.main.get_command(cli.app))
    real_main = group.main
    monkeypatch.setattr(group, "main", main)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    for day in (1, 2):
        write(tmp_path / "round [3]" / f"2024-03-0{day}.wav", "healthy", seed=day, seconds=1)
    run("monitor", "works", "~/round [3]/*.wav", "--machine", "pump")
    run("note", "works", "--machine", "pump", "--text", "~5 mm/s after greasing, see *")
    assert Plant("works").point("pump").readings == 2
    assert Plant("works").events()[0].text == "~5 mm/s after greasing, see *"
    assert windows.expanded('round [3]"') == ["round [3]"]
    assert windows.expanded("mqtt://me:a%PATH%$PATH@h/*") == ["mqtt://me:a%PATH%$PATH@h/*"]


def test_a_file_that_is_open_for_a_moment_is_still_replaced_and_read(as_windows, monkeypatch):
    plant = Plant("works")
    for method in ("replace", "read_bytes", "rename"):
        deny(monkeypatch, method, 2)
    plant.describe("pump", rpm=1480)
    assert plant.backup("copy").described("pump") == {"rpm": 1480}


def test_a_file_that_stays_open_is_kept_and_the_cause_is_named(as_windows, monkeypatch, tmp_path):
    write_atomically("table.csv", b"old")
    deny(monkeypatch, "replace", 99)
    with pytest.raises(OutputError, match="such as Excel, has it open"):
        write_atomically("table.csv", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_path_that_is_too_long_is_named_as_such(as_windows):
    with pytest.raises(InputError, match="too long for Windows"):
        faultshot.read(Path(*["a long folder"] * 20, "a.wav"))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_no_file_stays_open_which_windows_could_then_not_delete(tmp_path, write, record):
    folder = write(tmp_path / "in" / "pump" / "de" / "a.wav", "healthy", seconds=1).parent
    signal = record("healthy", seconds=1).signal[0]
    np.save(folder / "b.npy", signal + 1)
    np.savez(folder / "c.npz", x=signal + 2)
    np.savetxt(folder / "d.csv", signal + 3)
    scipy.io.savemat(folder / "e.mat", {"x": signal + 4})
    for path in list(folder.iterdir()):
        path.with_stem(f"cut {path.stem}").write_bytes(path.read_bytes()[:150])
    gc.disable()
    try:
        plant = Plant(tmp_path / "works")
        answers = plant.monitor(tmp_path / "in", sample_rate=12_800, jobs=1)
        plant.backup(tmp_path / "copy").status()
        held = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
        held += Path("/proc/self/maps").read_text().splitlines()
    finally:
        gc.enable()
    assert sum(answer.status != "unusable" for answer in answers) >= 5
    assert not [name for name in held if str(tmp_path) in name]


@pytest.mark.parametrize("code_page", ["cp437", "cp1252"])
def test_output_survives_an_old_code_page(tmp_path, record, code_page):
    plant = Plant(tmp_path)
    plant.monitor(record("outer", seconds=1), machine="泵 7 Lüfter", time="2024-03-01", unit="g")
    environment = os.environ | {"PYTHONIOENCODING": code_page}
    for words in (["status", tmp_path], ["monitor", "--help"]):
        command = [sys.executable, "-X", "warn_default_encoding", "-m", "faultshot", *words]
        done = subprocess.run(command, env=environment, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        assert words[0] == "monitor" or "Lüfter" in done.stdout.decode(code_page)


def test_workers_need_no_fork_and_no_guard_in_the_script(tmp_path, write):
    for day in (1, 2, 3):
        write(tmp_path / "in" / "pump" / "de" / f"2024-03-0{day}.wav", "outer", seed=day, seconds=1)
    (tmp_path / "script.py").write_text(
        "import multiprocessing, faultshot\n"
        "multiprocessing.set_start_method('spawn', force=True)\n"
        "print([answer.new for answer in faultshot.monitor('works', 'in', jobs=2)])\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert done.stdout.strip() == b"[True, True, True]", done.stderr
