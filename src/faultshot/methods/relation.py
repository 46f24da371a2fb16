"""The relation network, a rival in the WCBDC paper: the comparison itself is learned."""

from torch import Tensor
from torch.nn import functional

from faultshot.methods.base import Budget, Encoder, Layout, Tensors, TrainingSet
from faultshot.methods.episodic import Episode, EpisodicEncoder, EpisodicMethod, default_window
from faultshot.methods.episodic import EpisodeSettings as Settings
from faultshot.nn.relation import RelationNetwork

__all__ = ["FIXED_LABELS", "Settings", "default_window", "fit", "restore"]

FIXED_LABELS = False


class RelationEncoder(EpisodicEncoder[RelationNetwork]):
    """Classifies by the relation module."""

    def _classify(self, supports: Tensor, queries: Tensor) -> Tensor:
        return self.network.forward(supports, queries)


def fit(data: TrainingSet, settings: Settings, budget: Budget) -> Encoder:
    """Train the relations towards 1 for a query's own label, and 0 for the others."""
    return EpisodicMethod(settings, RelationNetwork, _loss, RelationEncoder).fit(data, budget)


def restore(layout: Layout, settings: Settings, tensors: Tensors, device: str) -> Encoder:
    """The encoder that gave `tensors`."""
    learner = EpisodicMethod(settings, RelationNetwork, _loss, RelationEncoder)
    return learner.restore(layout, tensors, device)


def _loss(network: RelationNetwork, episode: Episode) -> Tensor:
    relations = network(*episode.embedded(network.backbone)).sigmoid()
    wanted = functional.one_hot(episode.truth, relations.shape[1])
    return functional.mse_loss(relations, wanted.to(relations.dtype))
