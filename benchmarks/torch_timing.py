"""What the benchmarks of the networks share: a description of the machine, and step timers."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np
import torch
from hardware import describe

from faultshot.methods.base import Layout, TrainingSet
from faultshot.methods.devices import has_bfloat16

T = TypeVar("T")
WARM_UP = 2
"""Steps left out of each timing, in which libraries choose their kernels."""


def hardware(device: torch.device) -> str:
    """One line on what the figures were measured with."""
    name = describe()
    if device.type == "cuda":
        name = f"{torch.cuda.get_device_name(device)} with {name}"
    return (
        f"{name}, {torch.backends.cpu.get_cpu_capability()}, "
        f"{'with' if has_bfloat16(device) else 'no'} native bfloat16; "
        f"PyTorch {torch.__version__} on {torch.get_num_threads()} thread(s)"
    )


def noise_set(*, window: int, labels: int, windows: int) -> TrainingSet:
    """White noise under each label. A step takes as long whatever the signal."""
    signals = np.random.default_rng(0).standard_normal((labels, 1, windows * window), np.float32)
    return TrainingSet(Layout(50_000, window, labels), list(signals), range(labels))


class StepTimer:
    """A `Progress` that records how many seconds each step takes."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.seconds: list[float] = []

    def __call__(self, steps: Iterable[T], *, total: int, description: str) -> Iterator[T]:
        for number, step in enumerate(steps):
            start = self._now()
            yield step
            if number >= WARM_UP:
                self.seconds.append(self._now() - start)

    def repeat(self, step: Callable[[], object], times: int) -> None:
        """Time `step` so many times, after warming up."""
        for _ in self(range(WARM_UP + times), total=WARM_UP + times, description=""):
            step()

    @property
    def median(self) -> float:
        return float(np.median(self.seconds))

    def _now(self) -> float:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return time.perf_counter()
