"""DCA-BiGRU, a rival of ADPCW-ELCNN that is trained with label smoothing."""

from faultshot.methods.deep import DeepSettings as Settings
from faultshot.methods.deep import deep_method, default_window
from faultshot.nn.dca_bigru import DCABiGRU

__all__ = ["FIXED_LABELS", "Settings", "default_window", "fit", "restore"]

FIXED_LABELS = True
STEPS = 600
"""The most training steps: under two minutes on one core."""

_METHOD = deep_method(lambda labels, piece: DCABiGRU(labels), steps=STEPS, smoothing=0.1)
fit, restore = _METHOD.fit, _METHOD.restore
