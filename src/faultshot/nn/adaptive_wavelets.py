"""Mexican-hat kernels whose scales and lengths are learned together (ADPCW)."""

import math

import torch
from scipy.fft import next_fast_len
from torch import Tensor, nn
from torch.nn import functional

SCALES = (1.0, 64.0)
"""Limits of the shared scale, in samples. The paper's values are not given."""
LENGTHS = (9, 1025)
"""Limits of a kernel's length, in samples."""
SPAN = 8.0
"""The first ratio of length to scale. A shorter cut would leave out the hat's side lobes."""
SMALLEST_SCALE = 0.25
"""Below this the sampled hat is a single spike, whatever its scale."""


class AdaptiveWavelets(nn.Module):
    """A convolution with `kernels` Mexican hats of zero mean and unit energy.

    Kernel i has scale `s0 exp(rho_i)`, where the shared `s0` lies between the limits, and
    length `kappa gamma_i s_i`. They start evenly spread over log scale.
    """

    time: Tensor

    def __init__(self, kernels: int = 8) -> None:
        super().__init__()
        low, high = SCALES
        spread = torch.linspace(math.log(low), math.log(high), kernels)
        self.global_scale = nn.Parameter(torch.zeros(()))
        self.local_scales = nn.Parameter(spread - math.log((low + high) / 2))
        self.log_span = nn.Parameter(torch.tensor(math.log(SPAN)))
        self.log_stretches = nn.Parameter(torch.zeros(kernels))
        self.register_buffer("time", torch.arange(LENGTHS[1]) - LENGTHS[1] // 2, persistent=False)

    def scales(self) -> Tensor:
        """(kernels,) in samples."""
        low, high = SCALES
        shared = low + self.global_scale.sigmoid() * (high - low)
        return (shared * self.local_scales.exp()).clamp(SMALLEST_SCALE, LENGTHS[1] / 2)

    def lengths(self) -> Tensor:
        """(kernels,) in samples, not rounded: a floor would have no gradient."""
        return ((self.log_span + self.log_stretches).exp() * self.scales()).clamp(*LENGTHS)

    def taps(self) -> Tensor:
        """(kernels, 1025), each cut to its length by a soft mask."""
        scales = self.scales()[:, None]
        # Past 12 scales the hat is under 1e-29, and smaller numbers slow a CPU down.
        squared = (self.time / scales).square().clamp_max(144.0)
        hats = (1 - squared) * (-squared / 2).exp()
        # The edge is a smooth step about one scale wide, and exactly zero outside.
        inside = (self.lengths()[:, None] / 2 - self.time.abs()) / (scales + 1) + 0.5
        inside = inside.clamp(0, 1)
        mask = inside.square() * (3 - 2 * inside)
        means = (hats * mask).sum(dim=1, keepdim=True) / mask.sum(dim=1, keepdim=True)
        return functional.normalize((hats - means) * mask, dim=1)

    def forward(self, windows: Tensor) -> Tensor:
        """Feature maps (n, kernels, samples + 1024): the full convolution of (n, samples)."""
        return functional.conv1d(windows[:, None], self.taps()[:, None], padding=LENGTHS[1] - 1)

    def energies(self, correlations: Tensor) -> Tensor:
        """(n, kernels): the feature maps' sums of squares, divided by the window's length.

        `correlations` is `autocorrelation(windows)`. The sum of squares of a full convolution
        is the inner product of the two autocorrelations, so the cost does not depend on the
        window's length.
        """
        own = autocorrelation(self.taps().to(correlations.dtype)) * LENGTHS[1]
        both_signs = 2 * correlations @ own.T - correlations[:, :1] * own[:, 0]
        return both_signs.clamp_min(0)


def autocorrelation(windows: Tensor) -> Tensor:
    """Sums of lagged products of (n, samples), divided by `samples`, for lags 0 to 1024."""
    samples = windows.shape[-1]
    size = next_fast_len(samples + LENGTHS[1], real=True)
    spectrum = torch.fft.rfft(windows, size)
    products: Tensor = torch.fft.irfft(spectrum.real.square() + spectrum.imag.square(), size)
    return products[..., : LENGTHS[1]] / samples
