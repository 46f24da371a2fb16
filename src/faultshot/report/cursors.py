"""The fault frequencies that follow from a machine's description, for cursors and for forms."""

from collections.abc import Sequence
from dataclasses import dataclass

from faultshot.findings import PARTS
from faultshot.machine.description import Bearing, MachineDescription
from faultshot.machine.gears import gear_meshes, shaft_speeds
from faultshot.machine.orders import FaultOrders

TIMES = "\N{MULTIPLICATION SIGN}"
_SYMBOLS = {"outer": "BPFO", "inner": "BPFI", "ball": "BSF", "cage": "FTF"}


@dataclass(frozen=True)
class Cursor:
    """One fault frequency, whose harmonics a plot can mark."""

    fault: str
    symbol: str
    """Such as BPFO. The shaft has none, so that its harmonics read 1x, 2x and so on."""
    part: str
    order: float | None
    """None for a frequency that does not follow the shaft."""
    hz: float | None
    shown_in: str | None
    """The plot that opens with this cursor on."""
    harmonics: int = 3
    multiple: int = 1
    """Which multiple of `symbol` it is: a ball strikes at twice BSF."""
    estimated: bool = False


def fault_cursors(
    machine: MachineDescription, shaft_hz: float | None, *, found: Sequence[float] = ()
) -> list[Cursor]:
    """Of a bearing's possible designs, the one nearest to an order in `found` is taken."""

    def at(order: float) -> tuple[float, float | None]:
        return order, order * shaft_hz if shaft_hz else None

    cursors = [Cursor("shaft", "", "shaft", *at(1), "velocity", harmonics=10)]
    chosen = [(own, *_nearest_design(own, found)) for own in machine.bearings]
    nearest = min(chosen, key=lambda own: own[2], default=None)
    for own in chosen:
        bearing, design, _ = own
        for fault, order in design.strikes.items():
            cursors.append(
                Cursor(
                    fault,
                    _SYMBOLS[fault],
                    f"{PARTS[fault]} {bearing.name}".strip(),
                    *at(order),
                    "envelope" if own is nearest else None,
                    harmonics=2 if fault == "cage" else 4,
                    multiple=2 if fault == "ball" else 1,
                    estimated=bearing.estimated,
                )
            )
    meshes = gear_meshes(machine.teeth)
    for mesh in meshes:
        symbol = f"GMF{mesh.stage if len(meshes) > 1 else ''}"
        cursors.append(Cursor("gear", symbol, "gear mesh", *at(mesh.order), "acceleration"))
    for number, order in enumerate(shaft_speeds(machine.teeth)[1:], 2):
        cursors.append(Cursor("shaft", f"S{number}", f"shaft {number}", *at(order), None))
    if machine.blades:
        cursors.append(Cursor("blade", "BPF", "blade pass", *at(machine.blades), "velocity"))
    if machine.belt:
        cursors.append(Cursor("belt", "Belt", "belt pass", *at(machine.belt), "velocity"))
    if line := machine.line_frequency:
        shown = "velocity" if machine.poles else None
        cursors.append(Cursor("electrical", "LF", "supply", None, 2 * line, shown, multiple=2))
    return cursors


def _nearest_design(bearing: Bearing, found: Sequence[float]) -> tuple[FaultOrders, float]:
    def miss(design: FaultOrders) -> float:
        return min((abs(a / b - 1) for a in found for b in design.strikes.values()), default=1)

    design = min(bearing.measured_designs, key=miss)
    return design, miss(design)
