"""WDCNN, a rival of ADPCW-ELCNN with a wide first layer."""

from dataclasses import dataclass

from faultshot.methods.deep import DeepSettings, deep_method, default_window
from faultshot.nn.wdcnn import WDCNN

__all__ = ["FIXED_LABELS", "Settings", "default_window", "fit", "restore"]

FIXED_LABELS = True
STEPS = 2000
"""The most training steps: under half a minute on one core."""


@dataclass(frozen=True)
class Settings(DeepSettings):
    """The network was designed for 2,048 samples, and its steps are cheap."""

    batch: int = 32
    piece: int = 2048


_METHOD = deep_method(lambda labels, piece: WDCNN(labels, samples=piece), steps=STEPS)
fit, restore = _METHOD.fit, _METHOD.restore
