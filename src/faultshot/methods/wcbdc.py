"""WCBDC: a prototypical network with a wavelet convolution and Brownian distance covariance."""

from dataclasses import dataclass
from functools import partial

from torch import Tensor
from torch.nn import functional

from faultshot.methods.base import Budget, Layout, Tensors, TrainingSet
from faultshot.methods.episodic import (
    Episode,
    EpisodeSettings,
    EpisodicEncoder,
    EpisodicMethod,
    default_window,
)
from faultshot.methods.network import require_range
from faultshot.nn.prototypes import prototype_logits
from faultshot.nn.wcbdc import CHANNELS, WCBDC

__all__ = ["AUGMENT", "FIXED_LABELS", "Settings", "default_window", "fit", "restore"]

FIXED_LABELS = False
AUGMENT = True


@dataclass(frozen=True)
class Settings(EpisodeSettings):
    """The defaults are the paper's."""

    wavelet: bool = True
    """Use the wavelet convolution as the first layer."""
    bdc: bool = True
    """Pool with Brownian distance covariance, instead of flattening the feature maps."""
    bdc_channels: int = CHANNELS[-1]
    """The channels of the last block. BDC's cost and its embedding grow with their square."""
    distance_scale: float = 1.0
    """Multiplies the squared distances before the softmax."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range(self, "bdc_channels", 2, 256)
        require_range(self, "distance_scale", 1e-6, 1000)


class PrototypeEncoder(EpisodicEncoder[WCBDC]):
    """Classifies by the distance to each label's mean embedding."""

    settings: Settings

    def _classify(self, supports: Tensor, queries: Tensor) -> Tensor:
        return self.settings.distance_scale * prototype_logits(supports.mean(dim=1), queries)


def fit(data: TrainingSet, settings: Settings, budget: Budget) -> EpisodicEncoder[WCBDC]:
    """Train on episodes of random crops."""
    return _method(settings).fit(data, budget)


def restore(
    layout: Layout, settings: Settings, tensors: Tensors, device: str
) -> EpisodicEncoder[WCBDC]:
    """The encoder that gave `tensors`."""
    return _method(settings).restore(layout, tensors, device)


def _method(settings: Settings) -> EpisodicMethod[WCBDC]:
    def loss(network: WCBDC, episode: Episode) -> Tensor:
        supports, queries = episode.embedded(network)
        logits = settings.distance_scale * prototype_logits(supports.mean(dim=1), queries)
        return functional.cross_entropy(logits, episode.truth)

    build = partial(
        WCBDC, wavelet=settings.wavelet, bdc=settings.bdc, channels=settings.bdc_channels
    )
    return EpisodicMethod(settings, build, loss, PrototypeEncoder)
