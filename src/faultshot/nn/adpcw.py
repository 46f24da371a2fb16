"""ADPCW-ELCNN: adaptive wavelets, a square, a mean over time and one linear layer."""

from faultshot.nn.adaptive_wavelets import START_SCALES, AdaptiveWavelets
from faultshot.nn.energy import EnergyNetwork


class ADPCW(EnergyNetwork):
    """The whole classifier. The other options are those of `AdaptiveWavelets`."""

    def __init__(
        self,
        labels: int,
        *,
        kernels: int = 8,
        normalise: bool = True,
        wavelet: str = "mexican-hat",
        scale: str = "dual",
        length: str | int = "learned",
        start: tuple[float, float] = START_SCALES,
    ) -> None:
        super().__init__(labels, kernels=kernels, normalise=normalise)
        self.wavelets = AdaptiveWavelets(
            kernels, wavelet=wavelet, scale=scale, length=length, start=start
        )

    @property
    def layer(self) -> AdaptiveWavelets:
        return self.wavelets
