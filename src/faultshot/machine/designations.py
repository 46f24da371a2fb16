"""Bearings by their designation."""

import re

from faultshot.errors import InputError
from faultshot.machine.description import Bearing
from faultshot.machine.geometry import EXAMPLE, INCH, Geometry

# docs/kinematics.md gives the source of each row.
CATALOGUE = {
    "6203": Geometry(8, 0.2656 * INCH, 1.122 * INCH),
    "6205": Geometry(9, 0.3126 * INCH, 1.537 * INCH),
    "ER10K": Geometry(8, 0.3125 * INCH, 1.319 * INCH),
    "ER16K": Geometry(9, 7.94, 38.52),
    "UER204": Geometry(8, 7.92, 34.55),
    "ZA2115": Geometry(16, 0.331 * INCH, 2.815 * INCH, 15.17),
}


def look_up(text: str) -> Bearing:
    """The bearing that a designation names."""
    names = [name for name in CATALOGUE if _mentions(text, name)]
    if len(names) != 1:
        cause = "names several bearings" if names else "is not in the catalogue"
        raise InputError(
            f"The bearing {text!r} {cause}. Name one of {', '.join(CATALOGUE)}, give its geometry "
            f"as in '{EXAMPLE}', or give bpfo, bpfi, bsf and ftf from its maker's table."
        )
    return Bearing(names[0], (CATALOGUE[names[0]].orders,))


def _mentions(text: str, name: str) -> bool:
    """Whether `text` holds the designation, with any maker before it and any seals after it."""
    designation = r"[\s-]?".join(re.findall(r"\d+|\D+", name))
    # Another digit makes another bearing, as in 16205, unless it starts a seal's code such as 2RS.
    return bool(re.search(rf"(?<!\d){designation}(?:2[RZ]|(?!\d))", text.upper()))
