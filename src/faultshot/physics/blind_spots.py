"""When finding no bearing fault does not mean that there is none."""

import math

from faultshot.analysis.envelope import Envelopes
from faultshot.analysis.lines import CLEAR
from faultshot.findings import PARTS, listing
from faultshot.machine.orders import FaultOrders
from faultshot.signals.rotation import Rotation

_COLUMNS = {"outer": "bpfo", "inner": "bpfi", "ball": "bsf", "cage": "ftf"}

# Naming a fault takes lines sharp enough to tell the orders apart. Clearing a bearing also takes
# a few turns of the cage, which carries a damaged ball through the load once in 2.5 turns.
TURNS_TO_NAME, _TURNS_TO_CLEAR = 5, 9
# Impacts ring at a kilohertz or more, in a band several fault frequencies wide.
_LOWEST_RINGING_HZ, _BAND_IN_STRIKES = 1200, 5

HISS = (
    "The signal is noise with no sign of a turning machine. Check the sensor, its mounting and "
    "the channel, and that the machine was running."
)


def blind_spot(rotation: Rotation, *, sample_rate: float, orders: FaultOrders) -> str | None:
    """Why a fault could have gone unseen, if it could."""
    top_strike = max(orders.strikes.values(), default=0)
    needed = 2 * max(_LOWEST_RINGING_HZ, _BAND_IN_STRIKES * top_strike * rotation.rpm / 60)
    if rotation.total_turns < _TURNS_TO_CLEAR:
        return too_short(rotation)
    if sample_rate < needed:
        return (
            f"No fault was found, but {sample_rate:,.0f} Hz is too low a sample rate to show "
            f"impacts. Record at {needed:,.0f} Hz at least, and at 12,000 Hz or more if you can."
        )
    if missing := [fault for fault in _COLUMNS if fault not in orders.strikes]:
        return (
            f"The {listing([PARTS[fault] for fault in missing])} could not be checked. Supply "
            f"{listing([_COLUMNS[fault] for fault in missing])}, or the bearing's name or geometry."
        )
    if rotation.source == "nominal" and rotation.problems:
        return f"No fault was found, but the speed is in doubt. {' '.join(rotation.problems)}"
    return None


def too_short(rotation: Rotation) -> str:
    """The reason for no verdict on so few turns."""
    return (
        f"The shaft turns only {rotation.total_turns:.1f} times, too few to judge the bearing. "
        f"Record at least {math.ceil(60 * 30 / rotation.rpm)} s."
    )


def is_hiss(envelopes: Envelopes, rotation: Rotation) -> bool:
    """Whether nothing in the signal shows that it comes from a running machine."""
    if (
        envelopes.tonal
        or rotation.source == "refined"
        or (envelopes.lines.prominence > CLEAR).any()
    ):
        return False
    # A changing speed smears every tone, so with a tachometer a resonance is sign enough.
    return rotation.source == "nominal" or envelopes.flat
