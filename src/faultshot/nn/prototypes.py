"""Classifying by the distance to each label's prototype."""

from torch import Tensor


def prototype_logits(prototypes: Tensor, queries: Tensor) -> Tensor:
    """Minus the squared distances (n, ways) from (n, d) to (ways, d), but for a shift of each row.

    The shift is the query's own squared length, which drops out of a softmax.
    """
    centre = prototypes.detach().mean(dim=0)
    prototypes = prototypes - centre
    return 2 * (queries - centre) @ prototypes.T - prototypes.square().sum(dim=1)
