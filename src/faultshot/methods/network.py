"""What the methods with a PyTorch network share: their encoder, and checks of their input."""

import math
from abc import ABC, abstractmethod
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from faultshot.arrays import FloatArray
from faultshot.errors import InputError, UsageError
from faultshot.methods.base import Budget, Layout, Tensors
from faultshot.methods.devices import choose_device, full_precision

Network = TypeVar("Network", bound=nn.Module)

BATCH_SAMPLES = {"cpu": 2**14, "cuda": 2**19}
"""Samples embedded at once. On a CPU, the feature maps of so many stay in the cache."""


class NetworkEncoder(ABC, Generic[Network]):
    """A trained network as an `Encoder`.

    The network is kept on the CPU, so the encoder pickles and is saved the same way wherever
    it was trained. Each process copies it to the device at the first use.
    """

    def __init__(self, network: Network, layout: Layout, device: str) -> None:
        choose_device(device)
        self.network = network.cpu().eval().requires_grad_(False)
        self.layout = layout
        self.device = device
        self._running: nn.Module | None = None

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_running": None}

    @abstractmethod
    def inference_module(self) -> nn.Module:
        """A module on the CPU that does what `embed` does, and that ONNX can express."""

    @abstractmethod
    def published_scores(self, embeddings: FloatArray, prototypes: FloatArray) -> FloatArray:
        """Logits (n, labels) of the network's own classifier."""

    def _fastest_module(self) -> nn.Module:
        return self.inference_module()

    def embed(self, windows: FloatArray) -> FloatArray:
        """Standardised (n, window) to float32 (n, d)."""
        if len(windows) == 0:
            return self.embed(np.zeros((1, self.layout.window), np.float32))[:0]
        device = choose_device(self.device)
        if self._running is None:
            self._running = self._fastest_module().to(device)
        size = max(1, BATCH_SAMPLES[device.type] // self.layout.window)
        embeddings: list[Tensor] = []
        with torch.inference_mode(), full_precision(device):
            for start in range(0, len(windows), size):
                batch = torch.from_numpy(np.array(windows[start : start + size], np.float32))
                embeddings.append(self._running(batch.to(device)).cpu())
        return torch.cat(embeddings).numpy()

    def tensors(self) -> Tensors:
        """The network's weights and statistics."""
        return {name: value.numpy().copy() for name, value in self.network.state_dict().items()}


def load_weights(network: Network, tensors: Tensors) -> Network:
    """`network` with the weights that `NetworkEncoder.tensors` gave."""
    shapes = {name: tuple(value.shape) for name, value in network.state_dict().items()}
    if shapes != {name: value.shape for name, value in tensors.items()} or not all(
        np.isfinite(value).all() for value in tensors.values()
    ):
        raise InputError("The stored weights do not fit the model's settings. Train it again.")
    network.load_state_dict({name: torch.tensor(value) for name, value in tensors.items()})
    return network


def require_converged(network: nn.Module) -> None:
    """Raise an error if training diverged and left weights that are not finite."""
    if not all(value.isfinite().all() for value in network.state_dict().values()):
        raise UsageError("Training diverged. Use a smaller learning_rate.")


def require_window(layout: Layout, shortest: int) -> None:
    """Refuse a window that the network cannot take."""
    if layout.window < shortest:
        raise UsageError(
            f"A window of {layout.window} samples is too short for this method. "
            f"Set `window` to {shortest} or more, with recordings at least that long."
        )


def require_range(settings: object, name: str, low: float, high: float = math.inf) -> None:
    """Refuse a setting outside its limits."""
    value = getattr(settings, name)
    if not low <= value <= high:
        limits = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise UsageError(f"The setting {name} must be {limits}, not {value}.")


def training_steps(budget: Budget, default: int) -> int:
    """The budget's episodes, or else the method's default."""
    if budget.episodes is not None and budget.episodes < 1:
        raise UsageError(f"`episodes` must be at least 1, not {budget.episodes}.")
    return budget.episodes or default
