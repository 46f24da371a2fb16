"""A model's file: safetensors, with JSON metadata and a format version."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from faultshot.analysis.profile import Profile
from faultshot.atomic import write_atomically
from faultshot.errors import InputError, MissingExtraError, OutputError, UsageError
from faultshot.methods import METHODS
from faultshot.methods.base import Layout, Tensors
from faultshot.methods.recipe import Recipe
from faultshot.model.examples import Example
from faultshot.model.frontend import Embedded, Frontend
from faultshot.signals.spectra import Spectrum

FORMAT_VERSION = 1
_KEY = "faultshot"
_PLAIN = ("digest", "file", "label", "condition", "specimen", "rpm", "seconds", "lines")
_EACH_CHANNEL = ("levels", "kurtoses", "tones", "units")


@dataclass(frozen=True, eq=False)
class Stored:
    """All that a file holds. The head is not among it: it follows from the examples."""

    recipe: Recipe
    frontend: Frontend
    examples: Sequence[Example]
    labels: tuple[str, ...]
    """Those that the encoder was trained on."""


def write(path: str | os.PathLike[str], stored: Stored) -> None:
    """The same model always gives the same bytes."""
    frontend = stored.frontend
    tensors = {f"encoder/{name}": value for name, value in frontend.encoder.tensors().items()}
    for number, example in enumerate(stored.examples):
        tensors |= {f"example/{number}/{name}": value for name, value in _arrays(example).items()}
    tensors = {name: np.array(value, order="C") for name, value in tensors.items()}
    header = {
        "format_version": FORMAT_VERSION,
        "method": stored.recipe.method,
        "settings": stored.recipe.settings,
        "layout": asdict(frontend.layout),
        "channels": frontend.channels,
        "trained_labels": stored.labels,
        "examples": [
            {name: getattr(example, name) for name in (*_PLAIN, *_EACH_CHANNEL)}
            for example in stored.examples
        ],
    }
    header["checksum"] = _checksum(header, tensors)
    write_atomically(path, save(tensors, {_KEY: json.dumps(header)}))


def read(path: str | os.PathLike[str], device: str) -> Stored:
    """Raises InputError for anything but a whole model that this release can use."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}. Check the path, or run faultshot train.")
    try:
        with safe_open(os.fspath(path), framework="np") as file:
            header = json.loads(file.metadata()[_KEY])
            if header["format_version"] > FORMAT_VERSION or header["method"] not in METHODS:
                raise _Newer
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header.pop("checksum") != _checksum(header, tensors):
            raise ValueError("checksum")
        layout = Layout(**header["layout"])
        recipe = Recipe.of(header["method"], header["settings"])
        groups = _grouped(tensors)
        examples = [
            _example(own, groups[f"example/{number}"])
            for number, own in enumerate(header["examples"])
        ]
    except _Newer:
        raise InputError(
            f"{path} was written by a newer faultshot (format version {header['format_version']}, "
            f"method {header['method']}). Upgrade faultshot to open it."
        ) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error}. Check its permissions.") from error
    except MissingExtraError:
        raise
    except (SafetensorError, UsageError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{path} is damaged, or is not a faultshot model. Restore a copy, or train again."
        ) from error
    encoder = recipe.restore(layout, groups.get("encoder", {}), device)
    frontend = Frontend(encoder, layout, tuple(header["channels"]))
    return Stored(recipe, frontend, examples, tuple(header["trained_labels"]))


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other run is changing the model at `path`. A killed run holds no lock."""
    target = Path(path).resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        lock.acquire()
    except OSError as error:
        raise OutputError(
            f"{path} cannot be written: {error.strerror}. Choose another path with --output."
        ) from error
    try:
        yield
    finally:
        lock.release()


class _Newer(Exception):
    pass


def _arrays(example: Example) -> dict[str, Any]:
    profile = example.profile
    arrays = {
        "clips": example.embedded.clips,
        "singles": example.embedded.singles,
        "bands": example.bands,
        "spectrum": [profile.spectrum.axis, profile.spectrum.values],
    }
    if profile.envelope:
        arrays["envelope"] = [profile.envelope.axis, profile.envelope.values]
    return arrays


def _example(plain: Mapping[str, Any], arrays: Mapping[str, Any]) -> Example:
    envelope = Spectrum(*arrays["envelope"]) if "envelope" in arrays else None
    fields = {name: plain[name] for name in _PLAIN}
    fields |= {name: tuple(plain[name]) for name in _EACH_CHANNEL}
    return Example(
        **fields,
        embedded=Embedded(arrays["clips"], arrays["singles"]),
        profile=Profile(Spectrum(*arrays["spectrum"]), envelope, plain["levels"][0]),
        bands=arrays["bands"],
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
