"""The figures that the text of the ADPCW-ELCNN paper gives, to stand beside ours.

Its tables and plots were not available, so these are all that is known of them.
"""

from collections.abc import Mapping

OTTAWA, MCC5 = "ottawa_2018", "mcc5_thu_gearbox"
WINDOWS = {OTTAWA: 32_768, MCC5: 256_000}

F1_AT_20 = {"A0": 94.03, "A1": 94.37, "A2": 96.84, "A3": 98.38}
"""On Ottawa's four speed profiles. The SNR is stated only for the first: -10 dB."""
F1_RANGE = ("over 88", "99.97")
"""The lowest and the highest F1 over the SNR sweep, for both sets together."""

ABLATION: Mapping[str, tuple[str, str, str]] = {
    "F1 with the Mexican hat, under strong noise": ("baseline", "f1", "96.98"),
    "F1 with dual scales and learned lengths": ("baseline", "f1", "94.03"),
    "accuracy with scale and length learned": ("baseline", "accuracy", "96.98"),
    "accuracy with the scale frozen": ("fixed scale", "accuracy", "82.53"),
    "accuracy with the length frozen": ("frozen length", "accuracy", "87.26"),
    "share of energy at the fault": ("baseline", "fault_energy", "10.9"),
}
"""Our variant and metric, and the published percentage: Ottawa, 20 samples, -10 dB."""
CORRELATION, LENGTH_OVER_SCALE = "0.79", "2 to 4"


def paper_window(public: str | None) -> int:
    """The paper's window for one of its sets, and else the shorter of the two."""
    return WINDOWS.get(public or OTTAWA, WINDOWS[OTTAWA])
