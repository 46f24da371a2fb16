"""Diagnosing whole recordings: measure each block, detect, ask the model, and decide."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from typing import Protocol

import numpy as np

from faultshot.analysis.measurement import Measurement, measure, read_blocks
from faultshot.analysis.values import Values, stated_rows, values_with_signal
from faultshot.diagnosis.answer import Diagnosis, ModelAnswer
from faultshot.diagnosis.examination import examine
from faultshot.diagnosis.other_kinds import diagnose_spectrum, diagnose_values
from faultshot.diagnosis.rules import unusable
from faultshot.diagnosis.timeline import Part, combine
from faultshot.errors import InputError
from faultshot.indications import Detection
from faultshot.parallel import Workers, one_blas_thread
from faultshot.physics.values import with_values
from faultshot.recordings import Entry, Recording, Source, resolve
from faultshot.recordings.channels import Survey
from faultshot.recordings.problems import Refusal
from faultshot.steps import Steps, alone, in_turns

BATCH_ENTRIES, BATCH_BYTES = 16, 2**23
"""Recordings that go through each step together, and the most that their files may hold."""
BATCH_SAMPLES = 2**22
"""A compressed file can hold far more than its size tells. Samples beyond these wait for none."""

_HERE = Workers(jobs=1)


class Classifier(Protocol):
    """What the pipeline needs of a model."""

    @property
    def channels(self) -> tuple[str, ...]: ...

    @property
    def window_seconds(self) -> float: ...

    def described(self, recording: Recording) -> Recording:
        """The recording, with what the model knows of the machine where it says nothing."""

    def answering(self, block: Measurement, detection: Detection) -> Steps[ModelAnswer]: ...


def diagnose(
    source: Source, *, jobs: int | None = None, scheduler: str | None = None, **columns: object
) -> list[Diagnosis]:
    """Say what is wrong with each recording's machine, with no model.

    `columns` are those of a manifest. The more they tell of the machine, the more is named:

        for answer in diagnose("today/", rpm=1480, bearing="6205", unit="g"):
            print(answer.severity, answer.summary)
    """
    return list(diagnose_entries(None, resolve(source, **columns), Workers(jobs, scheduler)))


def diagnose_entries(
    model: Classifier | None, entries: Sequence[Entry], workers: Workers
) -> Iterator[Diagnosis]:
    """Diagnoses in the order of `entries`, each as soon as it is ready."""
    work = partial(_diagnose_batch, workers=workers)
    for answers in workers.map(work, model, _batches(entries)):
        yield from answers


def diagnose_entry(model: Classifier | None, entry: Entry) -> Diagnosis:
    """Go through a recording block by block. Whatever is wrong with it ends up in the answer."""
    return _diagnose_batch(model, [entry], workers=_HERE)[0]


def diagnose_block(model: Classifier | None, block: Measurement) -> Part:
    """The answer for one measured block."""
    return alone(_block_steps(model, block, None))


def _batches(entries: Sequence[Entry]) -> list[list[Entry]]:
    """The first are small, so that answers come soon, and the last, so that cores end together."""
    batches: list[list[Entry]] = []
    room = size = 0
    shares = 2 * (os.cpu_count() or 1)
    for number, entry in enumerate(entries):
        size += (added := entry.size)
        if not room or size > BATCH_BYTES:
            batches.append([])
            room = min(
                2 ** min(len(batches) - 1, 9), BATCH_ENTRIES, (len(entries) - number) // shares or 1
            )
            size = added
        batches[-1].append(entry)
        room -= 1
    return batches


def _diagnose_batch(
    model: Classifier | None, entries: Sequence[Entry], *, workers: Workers
) -> list[Diagnosis]:
    keep_freed_memory()
    held: list[int] = []
    with one_blas_thread():
        return in_turns(_entry_steps(model, entry, workers, held) for entry in entries)


def _entry_steps(
    model: Classifier | None, entry: Entry, workers: Workers, held: list[int]
) -> Steps[Diagnosis]:
    """`held` has the sizes of the blocks that take turns. The file is closed in the first step."""
    try:
        with entry.open() as survey:
            with entry.guard():
                if model and survey.kind != "waveform":
                    raise Refusal(
                        "holds no waveform, which a model needs. Diagnose it with no model."
                    )
                if survey.kind == "values":
                    return diagnose_values(entry, survey)
                values = values_with_signal(stated_rows(entry.stated_values(survey)), entry.setup)
                if survey.kind == "spectrum":
                    return diagnose_spectrum(entry, survey, values)
            blocks = _read_blocks(model, entry, survey)
            first = list(islice(blocks, 2))
            size = first[0].signal.size
            if len(first) > 1 or sum(held) + size > BATCH_SAMPLES:
                parts = workers.map(_diagnose_read, (model, values), chain(first, blocks))
                return _whole(model, entry, list(parts))
        held.append(size)
        yield
        block = measure(first[0])
        return _whole(model, entry, [(yield from _block_steps(model, block, values))])
    except InputError as error:
        return unusable(entry.file, str(error))


def _read_blocks(model: Classifier | None, entry: Entry, survey: Survey) -> Iterator[Recording]:
    if not model:
        return read_blocks(entry, survey)
    blocks = read_blocks(
        entry, survey, channels=model.channels, window_seconds=model.window_seconds
    )
    return map(model.described, blocks)


def _whole(model: Classifier | None, entry: Entry, parts: Sequence[Part]) -> Diagnosis:
    return replace(combine(parts, with_model=model is not None), file=entry.file)


def _diagnose_read(shared: tuple[Classifier | None, Values | None], block: Recording) -> Part:
    keep_freed_memory()
    model, values = shared
    with one_blas_thread():
        return alone(_block_steps(model, measure(block), values))


def _block_steps(
    model: Classifier | None, block: Measurement, values: Values | None
) -> Steps[Part]:
    """The answer for one measured block, and the overall `values` that came with it."""
    yield from block.measuring()
    recording, detection = block.recording, with_values(examine(block), values)
    indicators = block.indicators if block.is_measurable else ()
    yield
    answer = None
    if model and not block.reason:
        answer = yield from model.answering(block, detection)
        yield
    focus = (recording.start, recording.start + recording.seconds)
    part = Part.of(recording.file, detection, answer, focus)
    if part.answer.status == "unusable":
        return part
    rpm = block.speed.rpm if block.speed else None
    measured = replace(part.answer, rpm=rpm, problems=block.problems, indicators=indicators)
    return part._replace(answer=measured)


@cache
def keep_freed_memory() -> None:
    """Once glibc has freed an array this large, it stops returning smaller ones to the system.

    That saves the page faults of every block's temporary arrays. The next two arrays then lie on
    the heap, and NumPy asks for huge pages there, which saves most of the first faults too.
    """
    np.empty(30_000_000, np.uint8)
    _ = [np.empty(29_000_000, np.uint8) for _ in range(2)]
