"""Wavelet kernels whose scales and lengths are learned together (ADPCW)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from faultshot.nn.energy import LONGEST_KERNEL, KernelLayer
from faultshot.nn.wavelet_shapes import SPANS, mother_wavelet

SCALES = (1.0, 64.0)
"""Limits of the shared scale, in samples. The paper's values are not given."""
LENGTHS = (9, LONGEST_KERNEL)
"""Limits of a kernel's length, in samples."""
START_SCALES = SCALES
"""The scales of the first and the last kernel before training, unless others are given."""
SMALLEST_SCALE = 0.25
"""Below this the sampled hat is a single spike, whatever its scale."""


class AdaptiveWavelets(KernelLayer):
    """A convolution with `kernels` wavelets of zero mean and unit energy.

    Kernel i has scale `s0 exp(rho_i)`, where the shared `s0` lies between the limits, and
    length `kappa gamma_i s_i`. They start evenly spread over log scale, between the two scales
    of `start`.

    `wavelet` is mexican-hat, morlet, db4 or coif4. `scale` is dual, single (only `s0` learns) or
    fixed. `length` is learned, frozen (each stays as it starts) or the samples of every kernel.
    """

    time: Tensor
    global_scale: Tensor
    local_scales: Tensor
    held_lengths: Tensor | None

    def __init__(
        self,
        kernels: int = 8,
        *,
        wavelet: str = "mexican-hat",
        scale: str = "dual",
        length: str | int = "learned",
        start: tuple[float, float] = START_SCALES,
    ) -> None:
        super().__init__()
        self.wavelet = wavelet
        low, high = SCALES
        spread = torch.linspace(math.log(start[0]), math.log(start[1]), kernels)
        self._add("global_scale", torch.zeros(()), learned=scale != "fixed")
        self._add("local_scales", spread - math.log((low + high) / 2), learned=scale == "dual")
        held = None
        if length == "learned":
            self.log_span = nn.Parameter(torch.tensor(math.log(SPANS[wavelet])))
            self.log_stretches = nn.Parameter(torch.zeros(kernels))
        elif length == "frozen":
            held = SPANS[wavelet] * spread.exp()
        else:
            held = torch.full((kernels,), float(length))
        self.register_buffer("held_lengths", held, persistent=False)
        self.register_buffer("time", torch.arange(LENGTHS[1]) - LENGTHS[1] // 2, persistent=False)

    def scales(self) -> Tensor:
        """(kernels,) in samples."""
        low, high = SCALES
        shared = low + self.global_scale.sigmoid() * (high - low)
        return (shared * self.local_scales.exp()).clamp(SMALLEST_SCALE, LENGTHS[1] / 2)

    def lengths(self) -> Tensor:
        """(kernels,) in samples, not rounded: a floor would have no gradient."""
        if self.held_lengths is not None:
            return self.held_lengths.clamp(*LENGTHS)
        return ((self.log_span + self.log_stretches).exp() * self.scales()).clamp(*LENGTHS)

    def taps(self) -> Tensor:
        """(kernels, 1025), each cut to its length by a soft mask."""
        scales = self.scales()[:, None]
        waves = mother_wavelet(self.wavelet, self.time / scales)
        # The edge is a smooth step about one scale wide, and exactly zero outside.
        inside = (self.lengths()[:, None] / 2 - self.time.abs()) / (scales + 1) + 0.5
        inside = inside.clamp(0, 1)
        mask = inside.square() * (3 - 2 * inside)
        means = (waves * mask).sum(dim=1, keepdim=True) / mask.sum(dim=1, keepdim=True)
        return functional.normalize((waves - means) * mask, dim=1)

    def _add(self, name: str, start: Tensor, *, learned: bool) -> None:
        if learned:
            self.register_parameter(name, nn.Parameter(start))
        else:
            self.register_buffer(name, start, persistent=False)
