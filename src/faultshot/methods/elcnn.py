"""ELCNN: the single layer of ADPCW-ELCNN with every tap free."""

from dataclasses import dataclass

from faultshot.methods.base import Budget, Layout, Tensors, TrainingSet
from faultshot.methods.devices import seeded
from faultshot.methods.energy import EnergyEncoder, EnergySettings, default_window, fit_energies
from faultshot.methods.network import load_weights, require_range, require_window
from faultshot.methods.supervised import SHORTEST_WINDOW
from faultshot.nn.elcnn import ELCNN
from faultshot.nn.energy import LONGEST_KERNEL

__all__ = ["FIXED_LABELS", "Settings", "default_window", "fit", "restore"]

FIXED_LABELS = True


@dataclass(frozen=True)
class Settings(EnergySettings):
    """Those of ADPCW-ELCNN's single layer, and the length of the kernels."""

    taps: int = 64

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range(self, "taps", 2, LONGEST_KERNEL)


def fit(data: TrainingSet, settings: Settings, budget: Budget) -> EnergyEncoder:
    """Train as ADPCW-ELCNN is trained."""
    return fit_energies(_build(data.layout, settings, budget.seed), data, settings, budget)


def restore(layout: Layout, settings: Settings, tensors: Tensors, device: str) -> EnergyEncoder:
    """The encoder that gave `tensors`."""
    return EnergyEncoder(load_weights(_build(layout, settings, 0), tensors), layout, device)


def _build(layout: Layout, settings: Settings, seed: int) -> ELCNN:
    require_window(layout, SHORTEST_WINDOW)
    with seeded(seed):
        return ELCNN(
            layout.labels,
            kernels=settings.kernels,
            taps=settings.taps,
            normalise=settings.normalise,
        )
