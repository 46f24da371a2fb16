"""Where a network runs, in what precision, and from which random numbers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from faultshot.errors import UsageError

SEEDS = 2**63
"""PyTorch takes no larger seed."""


def choose_device(name: str) -> torch.device:
    """The device for `auto`, `cpu`, `cuda` or `cuda:N`. `auto` is CUDA when there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return torch.device(name)
    match = re.fullmatch(r"cuda(?::([0-9]{1,3}))?", name)
    if match is None:
        raise UsageError(f"Unknown device {name!r}. Use auto, cpu, cuda or cuda:N.")
    index = int(match[1] or 0)
    if not torch.cuda.is_available() or index >= torch.cuda.device_count():
        raise UsageError(f"PyTorch finds no device {name!r} on this machine. Use `device=cpu`.")
    return torch.device("cuda", index)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()  # type: ignore[no-untyped-call]


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """Turn off TensorFloat-32 on a GPU, since it would make embeddings depend on the device."""
    cudnn: Any = torch.backends.cudnn
    backends = [cudnn.conv, cudnn.rnn, torch.backends.cuda.matmul] if device.type == "cuda" else []
    before = [backend.fp32_precision for backend in backends]
    try:
        for backend in backends:
            backend.fp32_precision = "ieee"
        yield
    finally:
        for backend, precision in zip(backends, before, strict=True):
            backend.fp32_precision = precision


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the weights of networks built inside, and leave the caller's generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(seed) % SEEDS)
        yield


def generator(seed: int, device: torch.device) -> torch.Generator:
    """A private stream of random numbers on `device`."""
    return torch.Generator(device).manual_seed(int(seed) % SEEDS)
