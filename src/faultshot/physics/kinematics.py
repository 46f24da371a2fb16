"""A bearing's fault orders from its name or geometry, and checks on orders that were typed in."""

import math
import re
from dataclasses import dataclass, replace

from faultshot.errors import InputError
from faultshot.machine.orders import FaultOrders

_INCH = 25.4


@dataclass(frozen=True)
class Geometry:
    """One row of rolling elements. Diameters are in mm, and the contact angle in degrees."""

    balls: int
    ball: float
    pitch: float
    angle: float = 0

    @property
    def orders(self) -> FaultOrders:
        """The orders under pure rolling, with the inner ring turning and the outer one still."""
        ratio = self.ball / self.pitch * math.cos(math.radians(self.angle))
        return FaultOrders(
            bpfo=self.balls / 2 * (1 - ratio),
            bpfi=self.balls / 2 * (1 + ratio),
            bsf=self.pitch / (2 * self.ball) * (1 - ratio**2),
            ftf=(1 - ratio) / 2,
        )


# docs/kinematics.md gives the source of each row.
CATALOGUE = {
    "6203": Geometry(8, 0.2656 * _INCH, 1.122 * _INCH),
    "6205": Geometry(9, 0.3126 * _INCH, 1.537 * _INCH),
    "ER10K": Geometry(8, 0.3125 * _INCH, 1.319 * _INCH),
    "ER16K": Geometry(9, 7.94, 38.52),
    "UER204": Geometry(8, 7.92, 34.55),
    "ZA2115": Geometry(16, 0.331 * _INCH, 2.815 * _INCH, 15.17),
}

_EXAMPLE = "balls=9 ball=7.94 pitch=39.04 angle=0"
_FIELDS = {
    "balls": ("balls", "rollers", "elements", "n", "nb", "z"),
    "ball": ("ball", "roller", "element", "bd", "dw"),
    "pitch": ("pitch", "pd", "pcd", "dm"),
    "angle": ("angle", "contact", "contactangle", "alpha"),
}
_FIELD_OF = {word: field for field, words in _FIELDS.items() for word in words}
_TERM = re.compile(
    r"[\s,;]*(?P<word>[a-z][a-z_ ]*?)\s*[=:]?\s*(?P<number>\d+(?:[.,]\d+)?|\.\d+)\s*"
    r"(?P<unit>(?:mm|inch(?:es)?|in|deg(?:rees)?)\b|[\"°])?[\s,;]*"
)


def bearing_orders(text: str) -> FaultOrders:
    """Orders for a catalogue name (`SKF 6205-2RS`) or a geometry (`balls=9 ball=7.94 pitch=39`)."""
    if re.search(r"=|pitch", text, re.IGNORECASE):
        return _geometry(text).orders
    names = [name for name in CATALOGUE if _mentions(text, name)]
    if len(names) != 1:
        cause = "names several bearings" if names else "is not in the catalogue"
        raise InputError(
            f"The bearing {text!r} {cause}. Name one of {', '.join(CATALOGUE)}, give its geometry "
            f"as in '{_EXAMPLE}', or give bpfo, bpfi, bsf and ftf from its maker's table."
        )
    return CATALOGUE[names[0]].orders


def _mentions(text: str, name: str) -> bool:
    """Whether `text` holds the designation, with any maker before it and any seals after it."""
    designation = r"[\s-]?".join(re.findall(r"\d+|\D+", name))
    # Another digit makes another bearing, as in 16205, unless it starts a seal's code such as 2RS.
    return bool(re.search(rf"(?<!\d){designation}(?:2[RZ]|(?!\d))", text.upper()))


def _geometry(text: str) -> Geometry:
    def refuse(cause: str) -> InputError:
        return InputError(f"The bearing geometry {text!r} {cause}. Write it as in '{_EXAMPLE}'.")

    plain = re.sub(r"^\s*(\d+)\s*(balls|rollers)", r"\2=\1 ", text.casefold())
    if rest := _TERM.sub("", plain).strip():
        raise refuse(f"holds {rest!r}, which is not a name with a number")
    values: dict[str, float] = {}
    inches: dict[str, bool] = {}
    for term in _TERM.finditer(plain):
        field = _FIELD_OF.get(re.sub(r"[_ ]|dia(meter)?", "", term["word"]))
        if field is None:
            raise refuse(f"holds the unknown name {term['word']!r}")
        if field in values:
            raise refuse(f"gives {field} twice")
        values[field] = float(term["number"].replace(",", "."))
        if term["unit"] and field in ("ball", "pitch"):
            inches[field] = term["unit"] != "mm"
    if missing := [field for field in ("balls", "ball", "pitch") if not values.get(field)]:
        raise refuse(f"lacks {' and '.join(missing)}")
    for field in ("ball", "pitch"):
        # A diameter with no unit takes the other one's.
        values[field] *= _INCH if inches.get(field, any(inches.values())) else 1
    balls, angle = values["balls"], values.get("angle", 0)
    if balls < 3 or not balls.is_integer():
        raise refuse("needs a whole number of balls, 3 or more")
    if angle > 90:
        raise refuse("has a contact angle above 90 degrees")
    # The 2% allows for rounded diameters in a bearing with no cage, whose balls touch.
    if values["ball"] > 1.02 * values["pitch"] * math.sin(math.pi / balls):
        raise refuse("has more balls than fit on its pitch circle (count one row only)")
    return Geometry(int(balls), values["ball"], values["pitch"], angle)


# Only slewing rings have the 150 rolling elements that a higher order needs.
_HIGHEST_ORDER = 75
# How far from a whole number of balls the orders may lead, when rounded to one decimal.
_BALLS_TOLERANCE = 0.15
# How far BSF and FTF may lie from what other, rounded orders imply.
_SPIN_TOLERANCE = 1.15
_CAGE_TOLERANCE = 0.05


def reconcile_orders(orders: FaultOrders) -> tuple[FaultOrders, tuple[str, ...]]:
    """Check orders against each other, mend the usual slips, and fill in those that follow.

    Also returns a sentence on each given value that was changed or is in doubt.
    """
    _refuse_impossible(orders)
    notes = []
    if orders.bpfo and orders.bpfi and orders.bpfo > orders.bpfi:
        notes.append(
            f"bpfo {orders.bpfo:g} is above bpfi {orders.bpfi:g}, which no bearing allows, "
            "so the two were swapped."
        )
        orders = replace(orders, bpfo=orders.bpfi, bpfi=orders.bpfo)
    bpfo, bpfi, ftf = orders.bpfo, orders.bpfi, orders.ftf
    # The cage's speed against the outer ring. FTF is above a half where that ring turns.
    cage = min(ftf, 1 - ftf) if ftf else None
    if bpfo and bpfi:
        balls = bpfo + bpfi
    elif cage and (bpfo or bpfi):
        balls = bpfo / cage if bpfo else (bpfi or 0) / (1 - cage)
    else:
        balls = None
    if balls is not None:
        if abs(balls - round(balls)) > _BALLS_TOLERANCE or round(balls) < 3:
            notes.append(
                f"The fault orders imply {balls:.2f} rolling elements, which no bearing has. "
                "Check them, unless the bearing is on another shaft than the one measured."
            )
            return orders, tuple(notes)
        bpfo = bpfo or round(balls) - (bpfi or 0)
        bpfi = bpfi or round(balls) - bpfo
        implied = bpfo / (bpfo + bpfi)
        if cage and abs(cage / implied - 1) > _CAGE_TOLERANCE:
            notes.append(f"ftf {ftf:g} does not fit bpfo and bpfi, which give {implied:.4g}.")
        cage = implied
        orders = replace(orders, bpfo=bpfo, bpfi=bpfi, ftf=ftf or implied)
    if orders.bsf and cage and cage < 0.49:
        orders, spin_notes = _reconcile_spin(orders, orders.bsf, ratio=1 - 2 * cage)
        notes += spin_notes
    return orders, tuple(notes)


def _refuse_impossible(orders: FaultOrders) -> None:
    given = {name: value for name, value in vars(orders).items() if value is not None}
    for name, value in given.items():
        if not 0 < value < math.inf:
            raise InputError(f"{name} is {value:g}. Give a positive order, or leave it empty.")
    # BPFI - BPFO is at most the balls' share of the pitch circle times pi.
    crowded = orders.bpfo and orders.bpfi and abs(orders.bpfi - orders.bpfo) > math.pi + 0.1
    if crowded or given.get("ftf", 0) >= 1 or max(given.values(), default=0) > _HIGHEST_ORDER:
        listed = ", ".join(f"{name} {value:g}" for name, value in given.items())
        raise InputError(
            f"No bearing has the fault orders {listed}. If they are in Hz or cycles a minute, "
            "divide them by the shaft speed at which they were worked out."
        )


def _reconcile_spin(
    orders: FaultOrders, bsf: float, *, ratio: float
) -> tuple[FaultOrders, list[str]]:
    """BSF is its value at zero contact angle times the angle's cosine, so it cannot exceed that."""
    highest = (1 - ratio**2) / (2 * ratio)
    if bsf <= highest * _SPIN_TOLERANCE:
        return orders, []
    if bsf <= 2 * highest * _SPIN_TOLERANCE:
        return replace(orders, bsf=bsf / 2), [
            f"bsf {bsf:g} is twice the ball spin that the other orders allow, as many tables "
            f"list it, so {bsf / 2:g} was used."
        ]
    raise InputError(
        f"bsf {bsf:g} does not fit the other orders, which allow at most {highest:.4g}. "
        "Give it in multiples of the shaft's speed, or leave it empty."
    )
