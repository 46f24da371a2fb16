"""How far a network's embedding can be believed at a condition that it was not trained on.

A trained network separates its own recordings perfectly, and their unseen seconds just as well.
So it is calibrated on varied copies of held-out signal, which lie about as far from their labels
as recordings of another speed do.
"""

import numpy as np
from numpy.typing import NDArray

from faultshot.arrays import FloatArray
from faultshot.errors import InputError
from faultshot.methods.augmentation import varied_copies
from faultshot.methods.base import Encoder, TrainingSet
from faultshot.methods.views import EMBEDDING_WEIGHT, NEAREST
from faultshot.signals.windows import spread, standardise, window_starts

COPIES = 16
"""Varied copies of each label."""
COPY_WINDOWS = 8
"""Windows whose embeddings are averaged for one copy."""
PROTOTYPE_WINDOWS = 48
"""Windows whose embeddings are averaged for a label's prototype."""
WEIGHTS = np.geomspace(1, 6, 30)
"""The weights that are tried. Success on copies earns no more than 6, since a real change of speed
can be harder: at 9, the wrong verdicts of filterbank on the gearbox phm2009 more than doubled."""
PRIOR_PRECISION = 4.0
"""How strongly the logarithm of the weight is drawn to that of `EMBEDDING_WEIGHT`."""


def calibrated_weight(
    encoder: Encoder, training: TrainingSet, held_out: TrainingSet, random: np.random.Generator
) -> float:
    """The view weight whose probabilities best explain varied copies of `held_out`.

    This is temperature scaling (Guo et al. 2017), on the cosine distances that the head uses.
    """
    window = training.layout.window

    def mean_embedding(rows: list[FloatArray], most: int) -> FloatArray:
        cut = [row[at : at + window] for row in rows for at in window_starts(len(row), window)]
        windows = standardise(np.stack([cut[index] for index in spread(len(cut), most)]))
        mean: FloatArray = encoder.embed(windows).mean(axis=0)
        return mean

    labels = range(training.layout.labels)
    prototypes = np.stack([mean_embedding(training.rows(k), PROTOTYPE_WINDOWS) for k in labels])
    length, known = COPY_WINDOWS * window, sorted(set(held_out.labels))
    points = np.stack(
        [
            mean_embedding([copy], COPY_WINDOWS)
            for label in known
            for copy in varied_copies(held_out, label, count=COPIES, length=length, random=random)
        ]
    )
    centre = prototypes.mean(axis=0)
    distances = 1 - _directions(points - centre) @ _directions(prototypes - centre).T
    from scipy.special import log_softmax  # A diagnosis does not wait for SciPy's import.

    logs = log_softmax(-WEIGHTS[:, None, None] * np.log(distances + NEAREST), axis=-1)
    losses = -logs[:, np.arange(len(points)), np.repeat(known, COPIES)].sum(axis=1)
    prior = PRIOR_PRECISION * np.log(WEIGHTS / EMBEDDING_WEIGHT) ** 2 / 2
    return float(WEIGHTS[np.argmin(losses + prior)])


def stored_weight(tensor: NDArray[np.generic]) -> float:
    """The weight in a model's file."""
    if tensor.shape != (1,) or not 0 < float(tensor[0]) < np.inf:
        raise InputError("The model's stored calibration is damaged. Train it again.")
    return float(tensor[0])


def _directions(rows: FloatArray) -> FloatArray:
    directions: FloatArray = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12)
    return directions
