"""Layers and networks as ordinary PyTorch modules: tensors in and out."""

from faultshot.extras import needing

with needing("networks", "faultshot.nn"):
    from faultshot.nn.adaptive_wavelets import AdaptiveWavelets
    from faultshot.nn.adpcw import ADPCW
    from faultshot.nn.bdc import BrownianDistanceCovariance
    from faultshot.nn.cnn import CNN
    from faultshot.nn.dca_bigru import DCABiGRU
    from faultshot.nn.elcnn import ELCNN
    from faultshot.nn.energy import autocorrelation
    from faultshot.nn.etalf import ETALF
    from faultshot.nn.filterbank import Filterbank, FourierBank
    from faultshot.nn.maml import MAML
    from faultshot.nn.relation import RelationNetwork
    from faultshot.nn.wavelet_conv import WaveletConv
    from faultshot.nn.wavelet_transform import WaveletTransform
    from faultshot.nn.wcbdc import WCBDC
    from faultshot.nn.wcnn import WCNN
    from faultshot.nn.wdcnn import WDCNN
    from faultshot.nn.wkn import WKN, MorletKernels

__all__ = [
    "ADPCW",
    "CNN",
    "ELCNN",
    "ETALF",
    "MAML",
    "WCBDC",
    "WCNN",
    "WDCNN",
    "WKN",
    "AdaptiveWavelets",
    "BrownianDistanceCovariance",
    "DCABiGRU",
    "Filterbank",
    "FourierBank",
    "MorletKernels",
    "RelationNetwork",
    "WaveletConv",
    "WaveletTransform",
    "autocorrelation",
]
