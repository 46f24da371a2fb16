"""An ETALF-style rival, rebuilt from the WCBDC paper's one sentence about it."""

from dataclasses import dataclass

from torch import Tensor

from faultshot.methods.base import Budget, Encoder, Layout, Tensors, TrainingSet
from faultshot.methods.episodic import (
    Episode,
    EpisodeSettings,
    EpisodicEncoder,
    EpisodicMethod,
    default_window,
)
from faultshot.methods.network import require_range
from faultshot.nn.etalf import ETALF, asymmetric_loss

__all__ = ["FIXED_LABELS", "Settings", "default_window", "fit", "restore"]

FIXED_LABELS = False


@dataclass(frozen=True)
class Settings(EpisodeSettings):
    """The exponents by which the asymmetric loss discounts easy cases."""

    gamma_positive: float = 0.0
    gamma_negative: float = 4.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range(self, "gamma_positive", 0, 20)
        require_range(self, "gamma_negative", 0, 20)


class TransformerEncoder(EpisodicEncoder[ETALF]):
    """Classifies by the distance to the prototypes that the transformer forms."""

    def _classify(self, supports: Tensor, queries: Tensor) -> Tensor:
        return self.network.forward(supports, queries)


def fit(data: TrainingSet, settings: Settings, budget: Budget) -> Encoder:
    """Train the backbone and the transformer together."""
    return _method(settings).fit(data, budget)


def restore(layout: Layout, settings: Settings, tensors: Tensors, device: str) -> Encoder:
    """The encoder that gave `tensors`."""
    return _method(settings).restore(layout, tensors, device)


def _method(settings: Settings) -> EpisodicMethod[ETALF]:
    def loss(network: ETALF, episode: Episode) -> Tensor:
        return asymmetric_loss(
            network(*episode.embedded(network.backbone)),
            episode.truth,
            positive_focus=settings.gamma_positive,
            negative_focus=settings.gamma_negative,
        )

    return EpisodicMethod(settings, ETALF, loss, TransformerEncoder)
