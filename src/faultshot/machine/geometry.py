"""A bearing's inner geometry, as typed by a user, and the fault orders that follow from it."""

import math
import re
from dataclasses import dataclass

from faultshot.errors import InputError
from faultshot.machine.orders import FaultOrders

INCH = 25.4
# The largest slewing rings stay within these: a count, and a share of the pitch diameter.
_MOST_BALLS, _SMALLEST_BALL = 500, 0.002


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


EXAMPLE = "balls=9 ball=7.94 pitch=39.04 angle=0"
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


def field_named(words: str) -> str | None:
    """The field of `Geometry` that words in lower case name, such as "pitch diameter"."""
    return _FIELD_OF.get(re.sub(r"[_ ]|dia(meter)?|^numberof", "", words))


def parse_geometry(text: str) -> Geometry:
    """The geometry in a text such as `balls=9 ball=7.94 pitch=39.04`."""

    def refuse(cause: str) -> InputError:
        return InputError(f"The bearing geometry {text!r} {cause}. Write it as in '{EXAMPLE}'.")

    plain = re.sub(r"^\s*(\d+)\s*(balls|rollers)", r"\2=\1 ", text.casefold())
    if rest := _TERM.sub("", plain).strip():
        raise refuse(f"holds {rest!r}, which is not a name with a number")
    values: dict[str, float] = {}
    inches: dict[str, bool] = {}
    for term in _TERM.finditer(plain):
        field = field_named(term["word"])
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
        values[field] *= INCH if inches.get(field, any(inches.values())) else 1
    balls, angle = values["balls"], values.get("angle", 0)
    if balls < 3 or not balls.is_integer():
        raise refuse("needs a whole number of balls, 3 or more")
    if balls > _MOST_BALLS or values["ball"] < _SMALLEST_BALL * values["pitch"]:
        raise refuse(f"has over {_MOST_BALLS} balls, or balls too small for any bearing")
    if angle > 90:
        raise refuse("has a contact angle above 90 degrees")
    # The 2% allows for rounded diameters in a bearing with no cage, whose balls touch.
    if not values["ball"] <= 1.02 * values["pitch"] * math.sin(math.pi / balls) < math.inf:
        raise refuse("has more balls than fit on its pitch circle (count one row only)")
    return Geometry(int(balls), values["ball"], values["pitch"], angle)
