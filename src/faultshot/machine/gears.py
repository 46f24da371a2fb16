"""The mesh orders and shaft speeds of a gear train."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from faultshot.errors import InputError


@dataclass(frozen=True)
class Mesh:
    """One pair of gears. Orders are multiples of the measured shaft's speed."""

    stage: int
    """From 1, at the measured shaft."""
    order: float
    """Teeth that meet in one turn of the measured shaft."""
    gears: tuple[tuple[int, float], ...]
    """The teeth and the shaft order of the driver and, where it is known, of the driven gear."""


def gear_meshes(teeth: Sequence[int]) -> tuple[Mesh, ...]:
    """The meshes of a train given as driver, driven, driver, driven, ...

    Each later driver sits on the shaft of the gear before it. The last driven gear may be left out.
    """
    if any(count < 1 or count != int(count) for count in teeth):
        raise InputError(f"The tooth counts {list(teeth)} must be whole numbers above zero.")
    meshes = []
    shaft = Fraction(1)
    for stage, first in enumerate(range(0, len(teeth), 2), 1):
        pair = [int(count) for count in teeth[first : first + 2]]
        order = shaft * pair[0]
        meshes.append(Mesh(stage, float(order), tuple((n, float(order / n)) for n in pair)))
        shaft = order / pair[-1]
    return tuple(meshes)


def shaft_speeds(teeth: Sequence[int]) -> tuple[float, ...]:
    """The speed of each shaft of the train in orders of the first, which is the measured one."""
    return (1.0, *(mesh.gears[1][1] for mesh in gear_meshes(teeth) if len(mesh.gears) == 2))
