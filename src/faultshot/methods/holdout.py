"""Dividing labelled signals into training and validation parts that share no sample."""

from collections import Counter
from dataclasses import dataclass, replace

from faultshot.arrays import FloatArray
from faultshot.methods.base import TrainingSet

VALIDATION_SHARE = 2 / 9
"""The 7:2 of the ADPCW-ELCNN paper's 7:2:1, whose test part is here the user's own."""


@dataclass(frozen=True)
class PresplitSet(TrainingSet):
    """Training signals that come with their validation part, so that none need be held out."""

    validation: TrainingSet


def divide(data: TrainingSet) -> tuple[TrainingSet, TrainingSet]:
    """The training part and the validation part.

    With nothing to hold out they are the same, and the training loss tells when to stop.
    """
    training, held = (data, data.validation) if isinstance(data, PresplitSet) else hold_out(data)
    return training, held if held.signals else training


def hold_out(data: TrainingSet) -> tuple[TrainingSet, TrainingSet]:
    """The training part, which has every label, and the validation part, which may be empty.

    A signal of two windows or more gives its end to validation. Of a label's shorter signals,
    some are held out whole, but never the first.
    """
    window = data.layout.window
    training: list[tuple[FloatArray, int]] = []
    validation: list[tuple[FloatArray, int]] = []
    short: Counter[int] = Counter()
    for signal, label in zip(data.signals, data.labels, strict=True):
        samples = signal.shape[-1]
        if samples >= 2 * window:
            border = samples - max(window, round(VALIDATION_SHARE * samples))
            training.append((signal[:, :border], label))
            validation.append((signal[:, border:], label))
        else:
            held = round(VALIDATION_SHARE * short[label])
            short[label] += 1
            due = round(VALIDATION_SHARE * short[label]) > held
            (validation if due else training).append((signal, label))
    first, second = (
        replace(data, signals=[signal for signal, _ in part], labels=[label for _, label in part])
        for part in (training, validation)
    )
    return first, second
