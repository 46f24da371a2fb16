import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import faultshot

ROOT = Path(__file__).parents[1]
LAYERS = [
    "signals",
    "machine",
    "recordings",
    "analysis",
    "comparison",
    "grading",
    "wording",
    "physics",
    "diagnosis",
    "nn",
    "methods",
    "model",
    "plant",
    "evaluation",
    "report",
    "web",
    "cli",
]


def test_imports_run_one_way():
    source = ROOT / "src" / "faultshot"
    for path in source.rglob("*.py"):
        top = path.relative_to(source).parts[0]
        if top in ("__init__.py", "__main__.py"):
            continue
        above = LAYERS[LAYERS.index(top) + 1 :] if top in LAYERS else LAYERS
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("faultshot"):
                imported = [*node.module.split(".")[1:], node.names[0].name][0]
                assert imported not in above, f"{path} imports {node.module}"


def test_only_the_command_line_names_a_flag():
    """The app and Python callers show the library's messages too, and they have no flags."""
    source = ROOT / "src" / "faultshot"
    for path in set(source.rglob("*.py")) - set((source / "cli").rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                flag = re.search(r"(?<![\w-])(?<!var\()--[a-z][a-z-]*", str(node.value))
                assert not flag, f"{path}:{node.lineno} names {flag[0]}. Name the `setting`."


def test_every_public_name_exists():
    assert all(getattr(faultshot, name) for name in faultshot.__all__)


def test_help_inspect_and_the_default_method_import_nothing_heavy(tmp_path, write):
    for fault in ("healthy", "outer"):
        write(tmp_path / "data" / fault / "a.wav", fault)
    script = """
import sys
from faultshot.cli import app
assert not app("diagnose data --rpm 1800 --bearing 6205".split(), standalone_mode=False)
assert not {"scipy", "faultshot.model"} & sys.modules.keys()
for line in ["--help", "inspect data", "train data --output m --rpm 1800 --bearing 6205",
             "diagnose data --model m --rpm 1800 --bearing 6205"]:
    assert not app(line.split(), standalone_mode=False)
heavy = {"torch", "sklearn", "pandas", "plotly", "scipy"} & sys.modules.keys()
assert not heavy, heavy
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_demo_runs_outside_the_checkout(tmp_path, origin):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    if origin == "wheel":
        subprocess.run([*pip, "wheel", *offline, "-w", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    subprocess.run([*pip, "install", *offline, "--target", tmp_path / "site", package], check=True)
    script = (
        "import faultshot.cli, pathlib; assert 'site' in pathlib.Path(faultshot.__file__).parts; "
        "faultshot.cli.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "demo", "--method", "spectral"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "simulated" in done.stdout
    assert (tmp_path / "faultshot-demo" / "report.html").exists()
    assert (tmp_path / "site" / "faultshot" / "py.typed").exists()
