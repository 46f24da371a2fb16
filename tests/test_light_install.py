"""The plain install, imitated by making the modules of the extras fail to import."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import faultshot
from faultshot.extras import EXTRAS, needing

WITHOUT_EXTRAS = """
import contextlib, io, sys
from faultshot.extras import EXTRAS
sys.modules.update({module: None for modules in EXTRAS.values() for module in modules})
import faultshot, faultshot.cli

def run(line):
    sys.argv[1:] = line.split()
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        try:
            faultshot.cli.main()
        except SystemExit as end:
            return end.code, errors.getvalue()

for line in ["train data --output m", "diagnose data --model m --device cpu"]:
    assert run(line)[0] == 0, run(line)
hint = "pip install 'faultshot[networks]'"
for line in [
    "train data --output n --method wcbdc",
    "evaluate data --method adpcw",
    "diagnose data --model network",
    "export network --output n.onnx",
    "benchmark wcbdc data --output study",
]:
    status, errors = run(line)
    assert status == 2 and hint in errors, (line, status, errors)
for code in ["import faultshot.nn", "faultshot.export", "faultshot.load('network')"]:
    try:
        exec(code)
    except ImportError as error:
        assert isinstance(error, faultshot.UsageError) and hint in str(error), code
    else:
        raise AssertionError(code)
"""


def test_all_but_the_networks_works_and_they_say_what_to_install(tmp_path, write):
    for fault in ("healthy", "outer"):
        for seed in (0, 1):
            write(tmp_path / "data" / fault / f"{seed}.wav", fault, seed=seed, seconds=2)
    faultshot.train(tmp_path / "data", method="adpcw", episodes=1).save(tmp_path / "network")
    words = [sys.executable, "-c", WITHOUT_EXTRAS]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_another_missing_module_is_not_blamed_on_the_extra():
    with pytest.raises(ModuleNotFoundError, match="no_such"), needing("networks", "This"):
        import no_such_module  # noqa: F401


def test_the_extra_all_brings_every_extra_for_users():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    extras = project["project"]["optional-dependencies"]
    assert extras["all"] == [f"faultshot[{','.join(sorted(EXTRAS))}]"]
    assert EXTRAS.keys() <= extras.keys()
