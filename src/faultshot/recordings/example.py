"""A simulated machine on disk, laid out as a user's own recordings would be."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from faultshot.atomic import write_atomically
from faultshot.signals.simulator import simulate

STATES = ("healthy", "outer", "inner", "ball", "gear")
LABELLED_RPM, TODAY_RPM = 1800, 1650
_SAMPLE_RATE = 25_600
_MESH = 0.01
"""In g: a quiet gear, so that the states differ mostly by their impacts."""
_SETUP = {"channel": 1, "unit": "g", "tach_channel": 2, "pulses_per_rev": 1, "bearing": "6205"}


@dataclass(frozen=True)
class ExampleFolder:
    """The manifests, and the true state of each of today's recordings in order."""

    labelled: Path
    today: Path
    truth: tuple[str, ...]


def write_example(folder: Path, *, seed: int) -> ExampleFolder:
    """Each state labelled at one speed, and again without a label at another."""
    truth = tuple(np.random.default_rng(seed).permutation(STATES).tolist())
    labelled = [
        _record(folder, f"labelled/{state}.wav", state, LABELLED_RPM, 2 * seed)
        | {"label": state, "condition": f"{LABELLED_RPM} rpm"}
        for state in STATES
    ]
    today = [
        _record(folder, f"today/pump-{number}.wav", state, TODAY_RPM, 2 * seed + 1)
        for number, state in enumerate(truth, start=1)
    ]
    return ExampleFolder(
        _manifest(folder / "labelled.csv", labelled), _manifest(folder / "today.csv", today), truth
    )


def _record(folder: Path, file: str, state: str, rpm: float, seed: int) -> dict[str, object]:
    made = simulate(state, sample_rate=_SAMPLE_RATE, rpm=rpm, seed=seed, mesh=_MESH)
    content = io.BytesIO()
    samples = np.column_stack([made.signal, made.tach])
    soundfile.write(content, samples, _SAMPLE_RATE, "FLOAT", format="WAV")
    write_atomically(folder / file, content.getvalue())
    return {"file": file}


def _manifest(path: Path, rows: list[dict[str, object]]) -> Path:
    content = io.StringIO()
    writer = csv.DictWriter(content, [*rows[0], *_SETUP])
    writer.writeheader()
    writer.writerows(row | _SETUP for row in rows)
    write_atomically(path, content.getvalue().encode())
    return path
