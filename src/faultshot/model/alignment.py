"""Moving the embeddings of a new condition onto the labelled ones, from unlabelled recordings.

A change of speed or load shifts all states' embeddings much alike. If the unlabelled recordings
cover the states about evenly, the difference between the two sides' means is that shift.
"""

from collections.abc import Sequence

import numpy as np

from faultshot.arrays import FloatArray
from faultshot.model.examples import Example, same_speed
from faultshot.recordings import label_key


def alignment_shift(prototypes: FloatArray, unlabelled: FloatArray) -> FloatArray:
    """What to add to a new condition's embeddings, given (labels, ...) and its own (n, ...)."""
    shift: FloatArray = prototypes.mean(axis=0) - unlabelled.mean(axis=0)
    return shift


def companions(
    examples: Sequence[Example], condition: str | None, rpm: float | None
) -> list[Example]:
    """The examples of a condition: by its name, or by speed where either has none."""
    return [
        example
        for example in examples
        if (
            label_key(condition) == label_key(example.condition)
            if condition and example.condition
            else same_speed(rpm, example.rpm)
        )
    ]


def shift_for(prototypes: FloatArray, alike: Sequence[Example]) -> FloatArray | None:
    """The shift that these examples call for. None if they are too few to cover the states."""
    if len(alike) < max(2, len(prototypes)):
        return None
    return alignment_shift(prototypes, np.stack([e.embedded.clips.mean(axis=0) for e in alike]))
