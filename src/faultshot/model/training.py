"""Choosing the recordings to learn from, and training a model on them."""

import math
import os
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral

from faultshot.errors import InputError, UsageError
from faultshot.labels import is_healthy
from faultshot.methods import DEFAULT_METHOD
from faultshot.methods.base import Budget, Layout, TrainingSet
from faultshot.methods.recipe import Recipe
from faultshot.model.examples import LabelledRecording, make_example
from faultshot.model.frontend import Frontend, convert, length_at
from faultshot.model.labelled import Skip, fitting, read_labelled, warn
from faultshot.model.model import Model, load
from faultshot.parallel import one_blas_thread
from faultshot.progress import Progress, silent
from faultshot.recordings import Entry, Source, resolve

LOW_RATE = 5000
"""Below this rate a recording lacks the ringing of impacts, so it may not drag the others down."""
_NOTHING = "None of the recordings could be used, so there is nothing to train on."


def train(
    source: Source,
    *,
    method: str | None = None,
    window: int | None = None,
    episodes: int | None = None,
    seed: int = 0,
    device: str = "auto",
    settings: Mapping[str, object] | None = None,
    encoder: Model | str | os.PathLike[str] | None = None,
    progress: Progress = silent,
    on_skip: Skip = warn,
    **columns: object,
) -> Model:
    """Train on labelled recordings: files, a folder, a manifest or a list of `Recording`.

    `method` is `spectral` by default. `window` is in samples at the lowest sample rate among the
    recordings, to which all are converted. `settings` are the method's own, and `columns` fill in
    as a manifest's do. Given another model as `encoder`, its network is used and not trained.
    An unusable recording is left out, and `on_skip` gets the reason; it warns by default.
    """
    for name, value, least in (("window", window, 1), ("episodes", episodes, 1), ("seed", seed, 0)):
        if value is not None and not (isinstance(value, Integral) and value >= least):
            raise UsageError(f"The {name} must be a whole number from {least}, not {value!r}.")
    if encoder is not None and not isinstance(encoder, Model):
        encoder = load(encoder, device=device)
    if encoder and (method not in (None, encoder.method) or window or episodes or settings):
        raise UsageError("An encoder brings its own method, window and settings. Pass none.")
    if encoder and encoder.recipe.fixed_labels:
        raise UsageError("That model's published classifier knows only its own labels.")
    recipe = encoder.recipe if encoder else Recipe.of(method or DEFAULT_METHOD, settings)
    entries = resolve(source, **columns)
    # Blocks must hold a window, whose length in seconds only the files' sample rates tell.
    seconds = window / _lowest_rate(entries) if window else 0
    if encoder:
        seconds = encoder.support.frontend.layout.seconds
    materials = read_labelled(entries, window_seconds=seconds, progress=progress, on_skip=on_skip)
    channels, materials = _same_channels(materials, on_skip)
    if encoder:
        layout = encoder.support.frontend.layout
        materials = fitting(materials, layout, on_skip)
    else:
        layout, materials = _choose_layout(materials, recipe, window, on_skip)
    labels = _labels(materials)
    for lost in sorted({entry.label for entry in entries if entry.label} - set(labels)):
        on_skip(f"No recording of '{lost}' could be used, so the model lacks that label.")

    if encoder:
        viewer = encoder.support.frontend.encoder
    else:
        layout = replace(layout, labels=len(labels))
        blocks = [(m.label, b) for m in materials for b in m.blocks] if recipe.network else []
        signals = [convert(block, layout) for _, block in blocks]
        data = TrainingSet(layout, signals, [labels.index(label) for label, _ in blocks])
        viewer = recipe.fit(data, Budget(episodes, seed, device, progress))
    frontend = Frontend(viewer, layout, channels)
    with one_blas_thread():
        steps = progress(materials, total=len(materials), description="Enrolling")
        examples = [make_example(material, frontend) for material in steps]
    return Model(recipe, frontend, examples, trained_labels=labels)


def _lowest_rate(entries: Sequence[Entry]) -> float:
    rates = [math.inf]
    for entry in entries:
        # A recording that cannot be read is named when it is read in full.
        with suppress(InputError), entry.open() as survey, entry.guard():
            rates.append(entry.select(survey).sample_rate)
    return min(rates)


def _same_channels(
    materials: Sequence[LabelledRecording], on_skip: Skip
) -> tuple[tuple[str, ...], list[LabelledRecording]]:
    """The channels that most recordings have, and the recordings that can give them."""
    names = Counter(m.blocks[0].recording.channels for m in materials)
    counts = Counter(len(m.blocks[0].recording.channels) for m in materials)
    channels = max(
        names, key=lambda own: (counts[len(own)], -len(own), names[own], own), default=()
    )
    matched = []
    for material in materials:
        try:
            blocks = tuple(block.with_channels(channels) for block in material.blocks)
            matched.append(replace(material, blocks=blocks))
        except InputError as error:
            on_skip(str(error))
    return channels, matched


def _choose_layout(
    materials: Sequence[LabelledRecording], recipe: Recipe, window: int | None, on_skip: Skip
) -> tuple[Layout, list[LabelledRecording]]:
    """The lowest sample rate among the recordings that hold a window, and those recordings."""
    blocks = [block for material in materials for block in material.blocks]
    if not blocks:
        raise InputError(_NOTHING)
    rates = [block.recording.sample_rate for block in blocks]
    least = min(LOW_RATE, statistics.median(rates) / 4)
    layout = Layout(min(rate for rate in rates if rate >= least), window=0, labels=0)
    if recipe.network and recipe.network.order_tracking:
        if not (speeds := [block.rpm for block in blocks if block.rpm]):
            raise UsageError(
                "Order tracking needs the shaft's speed. Pass --rpm or --tach-channel."
            )
        layout = replace(layout, rpm=statistics.median(speeds))
    shortest = min(length_at(block, layout) for block in blocks)
    usual = recipe.default_window(layout.sample_rate, shortest)
    layout = replace(layout, window=int(window or usual))
    kept = fitting(materials, layout, on_skip)
    if len(kept) < len(materials):
        return _choose_layout(kept, recipe, window, on_skip)
    return layout, kept


def _labels(materials: Sequence[LabelledRecording]) -> tuple[str, ...]:
    labels = tuple(sorted({material.label for material in materials}))
    if not labels:
        raise InputError(_NOTHING)
    if len(labels) == 1 and not is_healthy(labels[0]):
        others = f" and {len(materials) - 1} more" * (len(materials) > 1)
        raise InputError(
            f"There is only one label, '{labels[0]}', in {materials[0].entry.file}{others}. Add "
            "recordings of another state. Or, if this is the sound machine, label it 'healthy' "
            "for a model that tells familiar from unknown."
        )
    return labels
