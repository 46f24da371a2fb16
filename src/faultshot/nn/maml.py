"""Model-agnostic meta-learning (MAML): a classifier that is fine-tuned on each task."""

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from faultshot.nn.wcbdc import CHANNELS, STRIDE, WCBDC
from faultshot.nn.wcbdc_fast import training_pass

Weights = dict[str, Tensor]


class MAML(nn.Module):
    """The plain backbone and a linear layer, all of whose weights `adapt` updates."""

    def __init__(self, window: int = 512, ways: int = 5) -> None:
        super().__init__()
        self.backbone = WCBDC(window, wavelet=False, bdc=False)
        self.classifier = nn.Linear(CHANNELS[-1] * (window // STRIDE), ways)
        # Any output may get any label, so random weights would only drown what the steps learn.
        nn.init.zeros_(self.classifier.weight)
        nn.init.zeros_(self.classifier.bias)

    def forward(self, windows: Tensor, *, fast: bool = False, bfloat16: bool = False) -> Tensor:
        """(n, window) to logits (n, ways). `fast` is for training, and has no second derivative."""
        features = (
            training_pass(self.backbone, windows, bfloat16=bfloat16)
            if fast
            else self.backbone(windows)
        )
        # Rectified features share a large mean, along which steps of the usual size overshoot.
        logits: Tensor = self.classifier(features - features.mean(dim=1, keepdim=True))
        return logits

    def adapt(
        self,
        supports: Tensor,
        *,
        steps: int,
        rate: float,
        second_order: bool = False,
        bfloat16: bool = False,
    ) -> Weights:
        """The weights after gradient descent on windows (ways, shots, window), in training mode.

        Gradients reach the module's own weights through them: exactly with `second_order`, and
        else as if each step were a constant. Any number of ways takes the outputs in turn.
        """
        ways, shots = supports.shape[:2]
        labels = torch.arange(ways, device=supports.device)
        weights: Weights = dict(self.named_parameters())
        for name in ("classifier.weight", "classifier.bias"):
            weights[name] = weights[name][labels % self.classifier.out_features]
        how = {"fast": not second_order, "bfloat16": bfloat16}
        for _ in range(steps):
            logits = functional_call(self, weights, supports.flatten(0, 1), how)
            loss = functional.cross_entropy(logits, labels.repeat_interleave(shots))
            slopes = torch.autograd.grad(loss, list(weights.values()), create_graph=second_order)
            weights = {
                name: weight.add(slope, alpha=-rate)
                for (name, weight), slope in zip(weights.items(), slopes, strict=True)
            }
        return weights
