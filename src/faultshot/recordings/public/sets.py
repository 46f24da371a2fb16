"""The table of public sets: which recordings each offers, and what is known about them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Row = Mapping[str, Any]
"""What bearing-datasets lists for one signal."""
Columns = dict[str, Any] | None
"""A manifest's values for that recording, or None to leave it out."""


@dataclass(frozen=True)
class PublicSet:
    describe: Callable[[Row], Columns]
    channels: tuple[str, ...]
    """Vibration channels. The first is used unless others are asked for."""
    tachometer: str | None = None
    pulses_per_rev: int | None = None
    files: tuple[str, ...] = ("*",)
    """Patterns for those of the publisher's files that are needed."""


_STATES = {"normal": "healthy", "inner": "inner", "outer": "outer", "rolling_element": "ball"}


def _orders(row: Row) -> dict[str, float]:
    return {name: row[name] for name in ("bpfo", "bpfi", "bsf", "ftf")}


def _paderborn(row: Row) -> Columns:
    """Each of the 32 bearings is a label. The conditions' names sort as WCBDC's domains 0 to 3."""
    return _orders(row) | {
        "label": row["native_label"],
        "condition": row["operating_condition"],
        "rpm": row["speed_rpm"],
    }


# WCBDC's Table 2, by the motor's rpm and the lateral load in kN. The names sort as its domains.
_BOGIE_DOMAINS = {
    (1200, 0): "0_20Hz_0kN",
    (2400, 0): "1_40Hz_0kN",
    (3600, 0): "2_60Hz_0kN",
    (1200, 10): "3_20Hz_+10kN",
}
_AXLE_TURNS = 16 / 107
"""For each turn of the bogie's motor, by the gearbox's teeth."""
_AXLE_ORDERS = {"bpfo": 8.071, "bpfi": 10.929, "bsf": 3.164, "ftf": 0.425}


def _bjtu_bogie(row: Row) -> Columns:
    """The states of the left axle box, with the motor, the gearbox and the right one healthy."""
    motor, gearbox, left, right = row["native_label"].split("_")
    condition = _BOGIE_DOMAINS.get((row["speed_rpm"], row["load"]))
    if (motor, gearbox, right) != ("M0", "G0", "RA0") or condition is None:
        return None
    rpm = row["speed_rpm"] * _AXLE_TURNS
    return _AXLE_ORDERS | {"label": left, "condition": condition, "rpm": rpm}


_OTTAWA_PROFILES = {"increasing": "A0", "decreasing": "A1", "inc_dec": "A2", "dec_inc": "A3"}


def _ottawa_2018(row: Row) -> Columns:
    if row["fault_type"] not in ("normal", "inner", "outer"):
        return None
    condition = _OTTAWA_PROFILES[row["speed_profile"]]
    return _orders(row) | {"label": _STATES[row["fault_type"]], "condition": condition}


# The ADPCW-ELCNN paper does not say which of three severities it took. This is the middle one.
_GEAR_FAULTS = {
    "gear_pitting_M": "gear pitting",
    "miss_teeth": "missing teeth",
    "teeth_break_M": "tooth break",
}
# By what the speed does, and the load in Nm or its peak.
_GEARBOX_RUNS = {
    ("varying", 10): "B0",
    ("varying", 20): "B1",
    ("constant", 10): "B2",
    ("constant", 20): "B3",
}


def _mcc5_thu_gearbox(row: Row) -> Columns:
    """The listed bearing orders are of the middle shaft, not of the motor with the key phase."""
    if row["native_label"] not in _GEAR_FAULTS or row["speed_rpm"] != 1000:
        return None
    return {
        "label": _GEAR_FAULTS[row["native_label"]],
        "condition": _GEARBOX_RUNS[row["speed_profile"], row["load"]],
        "rpm": row["speed_rpm"] if row["speed_profile"] == "constant" else None,
    }


def _cwru(row: Row) -> Columns:
    """The drive end's faults at 12 kHz, and the healthy records, which exist only at 48 kHz."""
    drive_end = row["fault_location"] == "motor_bearing_de" and row["fs"] == 12_000
    if not drive_end and row["fault_type"] != "normal":
        return None
    return _orders(row) | {
        "label": row["native_label"].rpartition("_")[0],
        "condition": f"{row['load']:g}hp",
        "specimen": row["bearing_id"],
        "rpm": row["speed_rpm"],
    }


def _hit_sm(row: Row) -> Columns:
    """One rig, since the same label on the other is another machine with unknown bearings."""
    if row["rig"] != "spectraquest":
        return None
    return _at_speed(row, row["native_label"]) | {"bearing": row["bearing_model"]}


def _uestc(row: Row) -> Columns:
    return _at_speed(row, _STATES[row["fault_type"]])


def _at_speed(row: Row, label: str) -> dict[str, Any]:
    return {"label": label, "condition": f"{row['speed_rpm']:g}rpm", "rpm": row["speed_rpm"]}


_PHM_TEETH = {"spur": (32, 96, 48, 80), "helical": (16, 48, 24, 40)}


def _phm09(row: Row) -> Columns:
    """The orders are those of the input shaft's bearings."""
    return _orders(row) | {
        "label": row["native_label"].replace(" ", ""),
        "condition": row["operating_condition"].lower(),
        "rpm": row["speed_rpm"],
        "teeth": _PHM_TEETH[row["gear_type"]],
    }


_MFPT_ORDERS = {"bpfo": 3.245, "bpfi": 4.755, "bsf": 2.555, "ftf": 0.406}


def _mfpt(row: Row) -> Columns:
    """The test rig. The set does not say what failed in its three recordings from the field."""
    if row["field_data"]:
        return None
    return _MFPT_ORDERS | {
        "label": _STATES[row["fault_type"]],
        "condition": f"{row['load']:g}lb",
        "rpm": row["speed_rpm"],
    }


PUBLIC_SETS = {
    "paderborn": PublicSet(_paderborn, ("vibration",)),
    "bjtu_bogie": PublicSet(_bjtu_bogie, ("CH17", "CH18", "CH19")),
    "ottawa_2018": PublicSet(
        _ottawa_2018, ("accelerometer",), "encoder", 1024, files=("*/[HIO]-*",)
    ),
    "mcc5_thu_gearbox": PublicSet(
        _mcc5_thu_gearbox, tuple(f"gearbox_vibration_{axis}" for axis in "zxy"), "speed", 1
    ),
    "cwru": PublicSet(_cwru, ("DE", "FE")),
    "hit_sm": PublicSet(_hit_sm, ("vibration",), files=("SpectraQuest*",)),
    "uestc": PublicSet(_uestc, ("vibration",)),
    "phm09": PublicSet(_phm09, ("output_accelerometer", "input_accelerometer"), "tachometer", 10),
    "mfpt": PublicSet(_mfpt, ("vibration",)),
}
