"""The variants of ADPCW-ELCNN that need the feature maps themselves: deeper, or with no square."""

import torch
from scipy.fft import next_fast_len
from torch import Tensor, nn

from faultshot.nn.adaptive_wavelets import AdaptiveWavelets
from faultshot.nn.classifier import Classifier, block
from faultshot.nn.energy import FLOOR, trimmed


class _ByFourier(nn.Module):
    """The wavelets' convolution at the input's length, by FFT, which suits kernels so long."""

    def __init__(self, wavelets: AdaptiveWavelets) -> None:
        super().__init__()
        self.wavelets = wavelets

    def forward(self, signal: Tensor) -> Tensor:
        taps, samples = self.wavelets.taps().flip(1), signal.shape[-1]
        half = taps.shape[1] // 2
        # What wraps around falls on the leading outputs, which are not kept.
        size = next_fast_len(max(samples + half, taps.shape[1]), real=True)
        spectra = torch.fft.rfft(signal, size) * torch.fft.rfft(taps, size)
        maps: Tensor = torch.fft.irfft(spectra, size)
        return maps[..., half : half + samples]


class _Levels(nn.Module):
    """The mean over time of the square or else of the positive part, or the logarithm of that."""

    def __init__(self, *, square: bool, logarithm: bool) -> None:
        super().__init__()
        self.square, self.logarithm = square, logarithm

    def forward(self, maps: Tensor) -> Tensor:
        levels = (maps * maps if self.square else maps.relu()).mean(dim=2)
        return (levels + FLOOR).log() if self.logarithm else levels


class StackedADPCW(Classifier):
    """ADPCW-ELCNN with `layers` - 1 blocks of convolution, batch norm, ReLU and pooling added.

    Without `square`, a ReLU takes its place: with nothing there, every mean would be zero.
    """

    def __init__(
        self, labels: int, wavelets: AdaptiveWavelets, *, layers: int, square: bool, normalise: bool
    ) -> None:
        kernels = len(wavelets.scales())
        body = nn.Sequential(
            *(module for _ in range(layers - 1) for module in block(kernels, kernels, pool=True)),
            _Levels(square=square, logarithm=normalise),
            nn.BatchNorm1d(kernels) if normalise else nn.Identity(),
        )
        super().__init__(_ByFourier(wavelets), body, nn.Linear(kernels, labels))

    def kernels(self) -> Tensor:
        assert isinstance(self.first, _ByFourier)
        return trimmed(self.first.wavelets.taps())
