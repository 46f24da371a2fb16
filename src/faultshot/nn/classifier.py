"""The base class of the supervised convolutional networks, and their building blocks."""

from torch import Tensor, nn


class Classifier(nn.Module):
    """A first layer of filters, a body that ends in an embedding, and a linear layer on that."""

    def __init__(self, first: nn.Module, body: nn.Module, classifier: nn.Linear) -> None:
        super().__init__()
        self.first = first
        self.body = body
        self.classifier = classifier

    def kernels(self) -> Tensor:
        """The taps (kernels, length) of the first layer."""
        return self.first.get_parameter("weight")[:, 0]

    def fix_kernels(self) -> None:
        """Turn a first layer that computes its taps into a plain convolution, for inference."""
        if not isinstance(self.first, nn.Conv1d):
            taps = self.kernels().detach()
            kernels, length = taps.shape
            # On the meta device no weights are drawn, so no random numbers are used up.
            self.first = nn.Conv1d(
                1, kernels, length, padding=length // 2, bias=False, device="meta"
            )
            self.first.weight = nn.Parameter(taps[:, None], requires_grad=False)

    def embed(self, windows: Tensor) -> Tensor:
        """Standardised (n, samples) to what the linear layer sees, (n, d)."""
        embeddings: Tensor = self.body(self.first(windows[:, None]))
        return embeddings

    def forward(self, windows: Tensor) -> Tensor:
        """Logits (n, labels) of standardised (n, samples)."""
        logits: Tensor = self.classifier(self.embed(windows))
        return logits


def rectified(channels: int, *, pool: bool = False) -> list[nn.Module]:
    """Batch norm and ReLU, with max-pooling by 2 if `pool`.

    Pooling and ReLU commute, so pooling comes first, and leaves half as much to rectify.
    """
    pooling = [nn.MaxPool1d(2, ceil_mode=True)] if pool else []
    return [nn.BatchNorm1d(channels), *pooling, nn.ReLU(inplace=True)]


def block(inputs: int, outputs: int, taps: int = 3, *, pool: bool = False) -> list[nn.Module]:
    """A convolution that keeps the length, and then `rectified`."""
    return [nn.Conv1d(inputs, outputs, taps, padding=taps // 2), *rectified(outputs, pool=pool)]


def dense(*sizes: int) -> list[nn.Module]:
    """Flattening, and then a linear layer and a ReLU from each of `sizes` to the next."""
    layers: list[nn.Module] = [nn.Flatten()]
    for index in range(1, len(sizes)):
        layers += [nn.Linear(sizes[index - 1], sizes[index]), nn.ReLU()]
    return layers
