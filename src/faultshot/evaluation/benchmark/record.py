"""run.json: a run's settings, package versions and hardware. It names no host and no user."""

import os
import platform
import re
import sys
from collections.abc import Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from faultshot.evaluation.benchmark.task_files import FinishedTask
from faultshot.evaluation.studies.base import Plan, Request

_PACKAGES = ("faultshot", "numpy", "scipy", "torch", "scikit-learn", "PyWavelets")
"""The packages whose releases can change a result."""


def describe_hardware() -> dict[str, Any]:
    """This process's machine, with its GPU if the work so far has used one."""
    torch = sys.modules.get("torch")
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _processor(),
        "cores": os.cpu_count(),
        "gpu": torch.cuda.get_device_name() if torch and torch.cuda.is_initialized() else None,
    }


def describe_run(
    study: str, request: Request, plan: Plan, finished: Sequence[FinishedTask], *, quick: bool
) -> dict[str, Any]:
    """The content of run.json."""
    machines = {tuple(one.hardware.items()): one.hardware for one in finished}
    return {
        "study": study,
        "title": plan.title,
        "quick": quick,
        "seed": request.seed,
        "settings": asdict(request.settings),
        "methods": list(request.methods),
        "method_settings": {name: str(value) for name, value in request.method_settings.items()},
        "window": request.window,
        "episodes": request.episodes,
        "device": request.device,
        "public": request.public,
        "versions": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in _PACKAGES},
        "hardware": list(machines.values()),
        "cpu_seconds": round(sum(one.cpu_seconds for one in finished), 3),
        "notes": list(plan.notes),
        "fingerprint": plan.fingerprint,
        "recordings": [entry.file for entry in request.entries],
        "tasks": [
            {"name": task.name, "values": dict(task.values), "cpu_seconds": one.cpu_seconds}
            for task, one in zip(plan.tasks, finished, strict=True)
        ],
    }


def _processor() -> str:
    """Linux names the model in a file, and other systems through `platform`."""
    listing = Path("/proc/cpuinfo")
    model = listing.exists() and re.search(r"model name\s*: (.+)", listing.read_text())
    return model[1] if model else platform.processor()
