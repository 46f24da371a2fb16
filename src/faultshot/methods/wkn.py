"""WaveletKernelNet, a rival of ADPCW-ELCNN with learned Morlet kernels."""

from faultshot.methods.deep import DeepSettings as Settings
from faultshot.methods.deep import deep_method, default_window
from faultshot.nn.wkn import WKN

__all__ = ["FIXED_LABELS", "Settings", "default_window", "fit", "restore"]

FIXED_LABELS = True
STEPS = 2000
"""The most training steps: under a minute on one core."""

_METHOD = deep_method(lambda labels, piece: WKN(labels), steps=STEPS)
fit, restore = _METHOD.fit, _METHOD.restore
