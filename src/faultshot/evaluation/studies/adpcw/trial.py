"""One task of the ADPCW-ELCNN studies: train one method on one trial's samples, and test it."""

import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save
from scipy.special import log_softmax

from faultshot.arrays import FloatArray, IntArray
from faultshot.errors import InputError
from faultshot.evaluation.metrics import label_scores
from faultshot.evaluation.studies.adpcw.corpus import Corpus
from faultshot.evaluation.studies.adpcw.maps import fault_share, modulation, time_frequency
from faultshot.evaluation.studies.adpcw.samples import Samples, take_samples, windows_of
from faultshot.evaluation.studies.base import Task, TaskResult
from faultshot.labels import is_healthy
from faultshot.methods.base import Budget, Encoder, TrainingSet
from faultshot.methods.holdout import PresplitSet
from faultshot.methods.network import NetworkEncoder
from faultshot.methods.recipe import Recipe
from faultshot.methods.views import NetworkViews
from faultshot.model.training import train
from faultshot.nn.adaptive_wavelets import AdaptiveWavelets
from faultshot.nn.classifier import Classifier
from faultshot.nn.energy import EnergyNetwork
from faultshot.recordings import Recording
from faultshot.signals.windows import spread

MAPPED_LABELS = 3
"""The paper draws the maps of three faults."""
_ABOUT = ("condition", "variant", "method", "snr_db", "samples", "window", "seed")


@dataclass
class _Outcome:
    predicted: IntArray
    measures: dict[str, float]
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)


@dataclass
class _Trace:
    """A `TrainingCallback` that keeps the course of a training. Its own time is counted apart."""

    validation: tuple[FloatArray, IntArray] | None
    points: list[dict[str, Any]] = field(default_factory=list)
    seconds: float = 0

    def __call__(self, step: int, loss: float, so_far: Callable[[], Encoder]) -> None:
        started = time.process_time()
        point: dict[str, Any] = {"step": step, "loss": loss}
        if self.validation:
            encoder, (windows, labels) = so_far(), self.validation
            scores = encoder.published_scores(encoder.embed(windows), np.empty(0))
            point["accuracy"] = np.mean(scores.argmax(axis=1) == labels)
            point |= _wavelet_sizes(encoder)
        self.points.append(point)
        self.seconds += time.process_time() - started


def run(data: Corpus, task: Task) -> TaskResult:
    """The scores, sizes and times of one training, and what the figures need of it."""
    values = task.values
    samples = take_samples(
        data,
        condition=values["condition"],
        seed=values["seed"],
        snr=values["snr_db"],
        samples=values["samples"],
        window=values["window"],
    )
    recipe = Recipe.of(values["method"], values["settings"])
    outcome = (_by_network if recipe.network else _by_model)(recipe, samples, values)
    scores = label_scores(samples.truth, outcome.predicted, np.ones(len(samples.truth)))
    numbers = np.array([data.labels.index(name) for name in samples.names])
    confusion = np.zeros((len(data.labels),) * 2, np.int64)
    np.add.at(confusion, (numbers[samples.truth], numbers[outcome.predicted]), 1)
    about = {name: values[name] for name in _ABOUT}
    measures = {name: float(score) for name, score in scores.items()} | outcome.measures
    return TaskResult(
        [about | {"metric": name, "value": value} for name, value in measures.items()],
        outcome.arrays | {"confusion": confusion},
    )


def mapped_labels(labels: list[str]) -> list[str]:
    """Those of a condition's sorted labels whose time-frequency maps are drawn."""
    faults = [label for label in labels if not is_healthy(label)] or labels
    return [faults[index] for index in spread(len(faults), MAPPED_LABELS)]


def _by_network(recipe: Recipe, samples: Samples, values: Mapping[str, Any]) -> _Outcome:
    """Scored by the network's own classifier."""
    data = samples.data
    trained = [
        _train(Recipe.of(recipe.method, recipe.settings | candidate), data, values)
        for candidate in values["candidates"]
    ]
    best = 0
    if len(trained) > 1:
        best = int(np.argmin([_validation_loss(one[0], data.validation) for one in trained]))
    encoder, trace, training = trained[best]
    windows, labels = windows_of(data)
    known = encoder.embed(windows)
    prototypes = np.stack([known[labels == k].mean(axis=0) for k in range(data.layout.labels)])
    started = time.process_time()
    scores = encoder.published_scores(encoder.embed(samples.tests), prototypes)
    outcome = _Outcome(scores.argmax(axis=1), _times(training, started, len(scores)))
    outcome.measures |= values["candidates"][best]
    outcome.measures["file_bytes"] = len(save(dict(encoder.tensors())))
    if trace.points:
        outcome.measures["steps"] = trace.points[-1]["step"]
    if trace.validation:
        outcome.arrays |= {
            f"trace {k}": np.array([p[k] for p in trace.points]) for k in trace.points[0]
        }
    if isinstance(encoder, NetworkEncoder):
        network = encoder.network
        outcome.measures["parameters"] = sum(weights.numel() for weights in network.parameters())
        outcome.arrays |= _wavelet_sizes(encoder)
        if isinstance(network, Classifier | EnergyNetwork):
            _look_inside(outcome, network.kernels().numpy(), samples, maps=values["maps"])
    return outcome


def _train(
    recipe: Recipe, data: PresplitSet, values: Mapping[str, Any]
) -> tuple[Encoder, _Trace, float]:
    """A trained encoder, the course of its training, and the CPU seconds that it took."""
    trace = _Trace(windows_of(data.validation) if values["trace"] else None)
    started = time.process_time()
    budget = Budget(values["episodes"], values["seed"], values["device"], watch=trace)
    viewer = recipe.fit(data, budget)
    assert isinstance(viewer, NetworkViews)
    return viewer.encoder, trace, time.process_time() - started - trace.seconds


def _validation_loss(encoder: Encoder, validation: TrainingSet) -> float:
    windows, labels = windows_of(validation)
    scores = encoder.published_scores(encoder.embed(windows), np.empty(0))
    return -float(log_softmax(scores, axis=1)[np.arange(len(labels)), labels].mean())


def _by_model(recipe: Recipe, samples: Samples, values: Mapping[str, Any]) -> _Outcome:
    """As a user would: trained on both labelled parts, of which it holds some out by itself."""
    data, rate = samples.data, samples.data.layout.sample_rate
    labelled = [
        Recording(
            signal, rate, label=samples.names[label], file=f"a sample of {samples.names[label]}"
        )
        for part in (data, data.validation)
        for signal, label in zip(part.signals, part.labels, strict=True)
    ]
    started = time.process_time()
    model = train(
        labelled, method=recipe.method, window=data.layout.window, settings=recipe.settings
    )
    model.diagnose(
        Recording(samples.tests[0], rate), jobs=1
    )  # The head is fitted at its first use.
    training, started = time.process_time() - started, time.process_time()
    predicted = []
    for answer in model.diagnose([Recording(window, rate) for window in samples.tests], jobs=1):
        if answer.status == "unusable":
            raise InputError(f"{recipe.method} cannot use a test window. {answer.reason}")
        predicted.append(np.argmax([answer.probabilities.get(name, 0) for name in samples.names]))
    outcome = _Outcome(np.array(predicted), _times(training, started, len(predicted)))
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model"))
        outcome.measures["file_bytes"] = path.stat().st_size
    return outcome


def _times(training: float, started: float, windows: int) -> dict[str, float]:
    each = (time.process_time() - started) / windows
    return {"training_seconds": round(training, 3), "window_seconds": round(each, 7)}


def _wavelet_sizes(encoder: Encoder) -> dict[str, FloatArray]:
    for module in encoder.network.modules() if isinstance(encoder, NetworkEncoder) else ():
        if isinstance(module, AdaptiveWavelets):
            return {"scales": module.scales().numpy(), "lengths": module.lengths().numpy()}
    return {}


def _look_inside(outcome: _Outcome, kernels: FloatArray, samples: Samples, *, maps: bool) -> None:
    rate = samples.data.layout.sample_rate
    unfiltered = np.ones((1, 1), np.float32)
    for name, taps in (("fault_energy", kernels), ("fault_energy_unfiltered", unfiltered)):
        shares = [fault_share(taps, excerpt, sample_rate=rate) for excerpt in samples.excerpts]
        if known := [share for share in shares if share is not None]:
            outcome.measures[name] = float(np.mean(known))
    if maps:
        outcome.arrays["kernels"] = kernels
        for place, label in enumerate(mapped_labels(list(samples.names))):
            squares = modulation(kernels, samples.excerpts[samples.names.index(label)].signal)
            drawn = time_frequency(squares, sample_rate=rate)
            for name, array in zip(("times", "hz", "map"), drawn, strict=True):
                outcome.arrays[f"{name} {place}"] = array.astype(np.float32)
