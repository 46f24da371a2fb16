"""Layers and networks as ordinary PyTorch modules: tensors in and out."""

from faultshot.nn.adaptive_wavelets import AdaptiveWavelets, autocorrelation
from faultshot.nn.adpcw import ADPCW
from faultshot.nn.bdc import BrownianDistanceCovariance
from faultshot.nn.filterbank import Filterbank, FourierBank
from faultshot.nn.wavelet_conv import WaveletConv
from faultshot.nn.wavelet_transform import WaveletTransform
from faultshot.nn.wcbdc import WCBDC

__all__ = [
    "ADPCW",
    "WCBDC",
    "AdaptiveWavelets",
    "BrownianDistanceCovariance",
    "Filterbank",
    "FourierBank",
    "WaveletConv",
    "WaveletTransform",
    "autocorrelation",
]
