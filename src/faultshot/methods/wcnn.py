"""W-CNN, a rival of ADPCW-ELCNN whose first layer starts as wavelets."""

from faultshot.methods.deep import DeepSettings as Settings
from faultshot.methods.deep import deep_method, default_window
from faultshot.nn.wcnn import WCNN

__all__ = ["FIXED_LABELS", "Settings", "default_window", "fit", "restore"]

FIXED_LABELS = True
STEPS = 1000
"""The most training steps: a minute or so on one core."""

_METHOD = deep_method(lambda labels, piece: WCNN(labels), steps=STEPS)
fit, restore = _METHOD.fit, _METHOD.restore
