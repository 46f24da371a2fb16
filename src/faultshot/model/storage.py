"""A model's file: safetensors, with JSON metadata and a format version."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from faultshot.analysis.profile import Profile
from faultshot.analysis.summary import Summary
from faultshot.atomic import write_atomically
from faultshot.errors import InputError, MissingExtraError, OutputError, UsageError
from faultshot.labels import sound_labels
from faultshot.machine.description import MachineDescription
from faultshot.methods import METHODS
from faultshot.methods.base import Layout, Tensors
from faultshot.methods.recipe import Recipe
from faultshot.model.examples import Example, KnownSpectra, embedded_again
from faultshot.model.excerpt import Excerpt
from faultshot.model.frontend import Embedded, Frontend
from faultshot.model.older_examples import with_summaries
from faultshot.model.signs import Signs
from faultshot.signals.rotation import Rotation
from faultshot.signals.spectra import Spectrum

FORMAT_VERSION = 3
_KEY = "faultshot"
_PLAIN = ("digest", "file", "label", "condition", "specimen", "rpm", "seconds")


@dataclass(frozen=True, eq=False)
class Stored:
    """All that a file holds. The head is not among it: it follows from the examples."""

    recipe: Recipe
    frontend: Frontend
    examples: Sequence[Example]
    trained_labels: tuple[str, ...]
    healthy: Set[str]


def write(path: str | os.PathLike[str], stored: Stored) -> None:
    """The same model always gives the same bytes."""
    header, tensors = encode(stored)
    write_atomically(path, save(tensors, {_KEY: header}))


def read(path: str | os.PathLike[str], device: str) -> Stored:
    """Raises InputError for anything but a whole model that this release can use."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}. Check the path, or train a model.")
    with reading(str(path)), safe_open(os.fspath(path), framework="np") as file:
        header = file.metadata()[_KEY]
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    return decode(str(path), header, tensors, device)


def encode(stored: Stored) -> tuple[str, dict[str, Any]]:
    """The JSON header, and the tensors."""
    frontend = stored.frontend
    tensors = {f"encoder/{name}": value for name, value in frontend.encoder.tensors().items()}
    for number, example in enumerate(stored.examples):
        arrays = _arrays(example, frontend)
        tensors |= {f"example/{number}/{name}": value for name, value in arrays.items()}
    tensors = {name: np.array(value, order="C") for name, value in tensors.items()}
    header = {
        "format_version": FORMAT_VERSION,
        "method": stored.recipe.method,
        "settings": stored.recipe.settings,
        "layout": asdict(frontend.layout),
        "channels": frontend.channels,
        "views": dict(frontend.encoder.versions),
        "trained_labels": stored.trained_labels,
        "sound_labels": sorted(stored.healthy),
        "examples": list(map(_plain, stored.examples)),
    }
    header["checksum"] = _checksum(header, tensors)
    return json.dumps(header), tensors


def decode(name: str, text: str, tensors: Tensors, device: str) -> Stored:
    """What `encode` was given, in this release or an earlier one. Errors begin with `name`."""
    with reading(name):
        header = json.loads(text)
        version, method = header["format_version"], header["method"]
        if version > FORMAT_VERSION or method not in METHODS:
            raise InputError(
                f"{name} was written by a newer faultshot (format version {version}, method "
                f"{method}). Upgrade faultshot to open it."
            )
        if header.pop("checksum") != _checksum(header, tensors):
            raise ValueError("checksum")
        layout, recipe = Layout(**header["layout"]), Recipe.of(method, header["settings"])
    groups = _grouped(tensors)
    encoder = recipe.restore(layout, groups.get("encoder", {}), device)
    frontend = Frontend(encoder, layout, tuple(header["channels"]))
    with reading(name):
        pairs = [(plain, groups[f"example/{n}"]) for n, plain in enumerate(header["examples"])]
        if version == 1:
            examples = [_example_of_version_1(*pair, frontend) for pair in pairs]
            healthy = sound_labels({example.label for example in examples if example.label})
        else:
            examples = [_example(*pair, frontend, header["views"]) for pair in pairs]
            healthy = set(header["sound_labels"])
        examples = [e if e.summaries else with_summaries(e, frontend) for e in examples]
        return Stored(recipe, frontend, examples, tuple(header["trained_labels"]), healthy)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever damaged contents raise into one message."""
    try:
        yield
    except (InputError, MissingExtraError):
        raise
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error}. Check its permissions.") from error
    except (SafetensorError, UsageError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{name} is damaged, or is not a faultshot model. Restore a copy, or train again."
        ) from error


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other run is changing the model at `path`. A killed run holds no lock."""
    from filelock import FileLock

    target = Path(path).resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        lock.acquire()
    except OSError as error:
        raise OutputError(
            f"{path} cannot be written: {error.strerror}. Set `output` to another path."
        ) from error
    try:
        yield
    finally:
        lock.release()


def _plain(example: Example) -> dict[str, Any]:
    plain = {name: getattr(example, name) for name in _PLAIN} | asdict(example.signs)
    plain["description"] = example.description.to_json()
    plain["summaries"], plain["spectra"] = len(example.summaries), example.spectra
    if excerpt := example.excerpt:
        source = excerpt.rotation and excerpt.rotation.source
        plain["excerpt"] = {"sample_rate": excerpt.sample_rate, "speed_source": source}
    return plain


def _arrays(example: Example, frontend: Frontend) -> dict[str, Any]:
    profile = example.profile
    arrays: dict[str, Any] = {"spectrum": [profile.spectrum.axis, profile.spectrum.values]}
    if profile.envelope:
        arrays["envelope"] = [profile.envelope.axis, profile.envelope.values]
    for kind, rows in vars(example.embedded).items():
        arrays |= {f"{kind}.{name}": part for name, part in frontend.encoder.parts(rows).items()}
    for number, summary in enumerate(example.summaries):
        arrays[f"summary.{number}"] = np.frombuffer(summary.to_bytes(), np.uint8)
    if excerpt := example.excerpt:
        arrays |= {"excerpt.samples": excerpt.samples, "excerpt.steps": excerpt.steps}
        if excerpt.rotation:
            arrays["excerpt.rotation"] = [excerpt.rotation.times, excerpt.rotation.turns]
    return arrays


def _example(
    plain: Mapping[str, Any], arrays: Mapping[str, Any], frontend: Frontend, views: dict[str, int]
) -> Example:
    """Where the file's views are not this release's, they are computed from the excerpt."""
    clips, singles = (
        np.concatenate([arrays[f"{kind}.{name}"] for name in views], axis=-1)
        for kind in ("clips", "singles")
    )
    example = _assembled(plain, arrays, frontend, Embedded(clips, singles))
    if "excerpt" not in plain:
        return example
    rate, source = plain["excerpt"]["sample_rate"], plain["excerpt"]["speed_source"]
    rotation = Rotation(*arrays["excerpt.rotation"], source=source) if source else None  # type: ignore[misc]
    excerpt = Excerpt(arrays["excerpt.samples"], arrays["excerpt.steps"], rate, rotation)
    example = replace(example, excerpt=excerpt)
    return example if views == frontend.encoder.versions else embedded_again(example, frontend)


def _example_of_version_1(
    plain: Mapping[str, Any], arrays: Mapping[str, Any], frontend: Frontend
) -> Example:
    """It has no excerpt, description or findings. Its columns are version 1 of each view."""
    embedded = Embedded(arrays["clips"], arrays["singles"])
    plain = {**plain, "description": {}, "findings": {}}
    return _assembled(plain, arrays, frontend, embedded)


def _assembled(
    plain: Mapping[str, Any],
    arrays: Mapping[str, Any],
    frontend: Frontend,
    embedded: Embedded,
) -> Example:
    levels, units, kurtoses = (tuple(plain[name]) for name in ("levels", "units", "kurtoses"))
    envelope = Spectrum(*arrays["envelope"]) if "envelope" in arrays else None
    summaries = [arrays[f"summary.{number}"] for number in range(plain.get("summaries", 0))]
    return Example(
        **{name: plain[name] for name in _PLAIN},
        description=MachineDescription.from_json(plain["description"]),
        signs=Signs(levels, units, kurtoses, plain["lines"], plain["findings"]),
        layout=frontend.layout,
        embedded=embedded,
        summaries=tuple(Summary.from_bytes(data.tobytes()) for data in summaries),
        spectra=KnownSpectra(plain.get("spectra", KnownSpectra.MEASURED)),
        profile=Profile(Spectrum(*arrays["spectrum"]), envelope, levels[0]),
        excerpt=None,
    )


def _grouped(tensors: Tensors) -> dict[str, dict[str, Any]]:
    groups: dict[str, dict[str, Any]] = {}
    for path, value in tensors.items():
        group, _, name = path.rpartition("/")
        groups.setdefault(group, {})[name] = value
    return groups


def _checksum(header: Mapping[str, Any], tensors: Tensors) -> str:
    """Safetensors notices a cut file, but not a changed byte."""
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(f"{name} {tensors[name].dtype} {tensors[name].shape}".encode())
        digest.update(tensors[name].tobytes())
    return digest.hexdigest()
