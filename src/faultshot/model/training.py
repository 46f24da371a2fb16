"""Choosing the recordings to learn from, and training a model on them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from faultshot.errors import InputError, UsageError
from faultshot.methods import DEFAULT_METHOD
from faultshot.methods.base import Budget, Layout, TrainingSet
from faultshot.methods.recipe import Recipe
from faultshot.model.examples import Material, make_example
from faultshot.model.frontend import Frontend, convert, length_at
from faultshot.model.intake import Skip, fitting, read_labelled, warn
from faultshot.model.model import Model
from faultshot.progress import Progress, silent
from faultshot.recordings import Entry, Source, resolve
from faultshot.verdicts import is_healthy


def train(
    source: Source,
    *,
    method: str = DEFAULT_METHOD,
    window: int | None = None,
    episodes: int | None = None,
    seed: int = 0,
    device: str = "auto",
    settings: Mapping[str, object] | None = None,
    progress: Progress = silent,
    on_skip: Skip = warn,
    **columns: object,
) -> Model:
    """Train on labelled recordings: files, a folder, a manifest or a list of `Recording`.

    `window` is in samples at the lowest sample rate among them, to which all are converted.
    `settings` are the method's own, and `columns` fill in as a manifest's do. A recording that
    cannot be used is left out, and `on_skip` gets the reason; by default it is a warning.
    """
    recipe = Recipe.of(method, settings)
    for name, value, least in (("window", window, 1), ("episodes", episodes, 1), ("seed", seed, 0)):
        if value is not None and value < least:
            raise UsageError(f"The {name} must be at least {least}, not {value}.")
    entries = resolve(source, **columns)
    # Blocks must hold a window, whose length in seconds only the files' sample rates tell.
    seconds = window / _lowest_rate(entries) if window else 0
    materials = read_labelled(entries, window_seconds=seconds, progress=progress, on_skip=on_skip)
    channels, materials = _same_channels(materials, on_skip)
    layout, materials = _choose_layout(materials, recipe, window, on_skip)
    labels = _labels(materials)
    for lost in sorted({entry.label for entry in entries if entry.label} - set(labels)):
        on_skip(f"No recording of '{lost}' could be used, so the model lacks that label.")

    layout = replace(layout, labels=len(labels))
    blocks = [(m.label, block) for m in materials for block in m.blocks] if recipe.network else []
    data = TrainingSet(
        layout,
        signals=[convert(block.recording, layout.sample_rate) for _, block in blocks],
        labels=[labels.index(label) for label, _ in blocks],
    )
    viewer = recipe.fit(data, Budget(episodes, seed, device, progress))
    frontend = Frontend(viewer, layout, channels)
    examples = [
        make_example(material, frontend)
        for material in progress(materials, total=len(materials), description="Enrolling")
    ]
    return Model(recipe, frontend, examples, trained_labels=labels)


def _lowest_rate(entries: Sequence[Entry]) -> float:
    rates = [math.inf]
    for entry in entries:
        # A recording that cannot be read is named when it is read in full.
        with suppress(InputError), entry.open() as survey, entry.guard():
            rates.append(entry.select(survey).sample_rate)
    return min(rates)


def _same_channels(
    materials: Sequence[Material], on_skip: Skip
) -> tuple[tuple[str, ...], list[Material]]:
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
    materials: Sequence[Material], recipe: Recipe, window: int | None, on_skip: Skip
) -> tuple[Layout, list[Material]]:
    """The lowest sample rate among the recordings that hold a window, and those recordings."""
    if not materials:
        raise InputError("None of the recordings could be used, so there is nothing to train on.")
    recordings = [block.recording for material in materials for block in material.blocks]
    rate = min(recording.sample_rate for recording in recordings)
    shortest = min(length_at(recording, rate) for recording in recordings)
    layout = Layout(rate, window or recipe.default_window(rate, shortest), labels=0)
    kept = fitting(materials, layout, on_skip)
    if len(kept) < len(materials):
        return _choose_layout(kept, recipe, window, on_skip)
    return layout, kept


def _labels(materials: Sequence[Material]) -> tuple[str, ...]:
    labels = tuple(sorted({material.label for material in materials}))
    if len(labels) == 1 and not is_healthy(labels[0]):
        others = f" and {len(materials) - 1} more" * (len(materials) > 1)
        raise InputError(
            f"There is only one label, '{labels[0]}', in {materials[0].entry.file}{others}. Add "
            "recordings of another state. Or, if this is the sound machine, label it 'healthy' "
            "for a model that tells familiar from unknown."
        )
    return labels
