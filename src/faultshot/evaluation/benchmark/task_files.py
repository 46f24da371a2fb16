"""FinishedTask tasks on disk, one file each, from which a run resumes."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from faultshot.atomic import write_atomically
from faultshot.evaluation.studies.base import Task, TaskResult

_ARRAY = "array "
"""A prefix for the names of a result's arrays, so that none can clash with `facts`."""


@dataclass(frozen=True)
class FinishedTask:
    """A task's result, with the CPU time and the hardware that it took."""

    result: TaskResult
    cpu_seconds: float
    hardware: Mapping[str, Any]


def task_file_name(study: str, fingerprint: str, task: Task) -> str:
    """A file name that changes with anything that decides the result."""
    deciding = [metadata.version("faultshot"), study, fingerprint, dict(task.values)]
    text = json.dumps(deciding, sort_keys=True, default=_plain)
    return f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.npz"


def save_task(path: Path, finished: FinishedTask) -> None:
    facts = {
        "rows": [dict(row) for row in finished.result.rows],
        "cpu_seconds": finished.cpu_seconds,
        "hardware": finished.hardware,
    }
    arrays = {_ARRAY + name: array for name, array in finished.result.arrays.items()}
    arrays["facts"] = np.frombuffer(json.dumps(facts, default=_plain).encode(), np.uint8)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    write_atomically(path, content.getvalue())


def load_task(path: Path) -> FinishedTask | None:
    """What was saved at `path`, or None if it is missing or damaged."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
            facts = json.loads(saved["facts"].tobytes())
            arrays = {name.removeprefix(_ARRAY): saved[name] for name in saved if name != "facts"}
        return FinishedTask(
            TaskResult(facts["rows"], arrays), facts["cpu_seconds"], facts["hardware"]
        )
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        return None


def _plain(value: np.generic) -> object:
    return value.tolist()
