"""Diagnosing whole recordings, one at a time or many at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from faultshot.errors import InputError
from faultshot.model.blocks import prepare, read_blocks
from faultshot.model.diagnosis import Diagnosis, unusable
from faultshot.model.examiner import ModelExaminer, PhysicsExaminer
from faultshot.model.timeline import combine
from faultshot.parallel import Workers, one_blas_thread
from faultshot.recordings import Entry, Source, resolve

Examiner = ModelExaminer | PhysicsExaminer


def diagnose(
    source: Source, *, jobs: int | None = None, scheduler: str | None = None, **columns: object
) -> list[Diagnosis]:
    """Name bearing faults with no model, from the speed and the fault orders.

    `columns` are those of a manifest, such as `rpm=1500, bearing="6205"`.
    """
    entries = resolve(source, **columns)
    return list(diagnose_entries(PhysicsExaminer(), entries, Workers(jobs, scheduler)))


def diagnose_entries(
    examiner: Examiner, entries: Sequence[Entry], workers: Workers
) -> Iterator[Diagnosis]:
    """Diagnoses in the order of `entries`, each as soon as it is ready."""
    return workers.map(diagnose_entry, examiner, entries)


def diagnose_entry(examiner: Examiner, entry: Entry) -> Diagnosis:
    """Go through a recording block by block. Whatever is wrong with it ends up in the answer."""
    _keep_freed_memory()
    parts = []
    try:
        blocks = read_blocks(
            entry, channels=examiner.channels, window_seconds=examiner.window_seconds
        )
        for recording in blocks:
            with one_blas_thread():
                block = prepare(recording)
                part = (
                    unusable(entry.file, block.reason) if block.reason else examiner.examine(block)
                )
            focus = (recording.start, recording.start + recording.seconds)
            parts.append(replace(part, file=entry.file, focus=focus))
    except InputError as error:
        return unusable(entry.file, str(error))
    return combine(parts)


@cache
def _keep_freed_memory() -> None:
    """Once glibc has freed an array this large, it stops returning smaller ones to the system.

    That saves the page faults of every block's temporary arrays.
    """
    np.empty(30_000_000, np.uint8)
