"""The prototypical network: WCBDC without its wavelet convolution and its BDC pooling."""

from dataclasses import dataclass

from faultshot.methods import wcbdc
from faultshot.methods.wcbdc import FIXED_LABELS, default_window, fit, restore

__all__ = ["FIXED_LABELS", "Settings", "default_window", "fit", "restore"]


@dataclass(frozen=True)
class Settings(wcbdc.Settings):
    """WCBDC's settings, with both of its additions off."""

    wavelet: bool = False
    bdc: bool = False
