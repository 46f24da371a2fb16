"""Labels, channel names and units, as people and instruments spell them."""

import numbers
import re
import unicodedata
from collections.abc import Iterable

SECONDS_IN = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds"], 1e-3),
    **dict.fromkeys(["us", "usec", "micros", "microsecond", "microseconds"], 1e-6),
    **dict.fromkeys(["ns", "nanosecond", "nanoseconds"], 1e-9),
    **dict.fromkeys(["min", "minutes"], 60.0),
}
VIBRATION_UNITS = (
    {"g", "gs", "g's", "gn", "mg"}
    | {"m/s2", "ms2", "ms-2", "m/s/s", "m/sec2", "mm/s2", "in/s2"}
    | {"m/s", "mm/s", "um/s", "in/s", "ips", "um", "mil", "mils"}
)
RPM_UNITS = {"rpm", "1/min", "r/min", "rev/min", "u/min", "min-1", "tr/min"}
FREQUENCY_UNITS = {"hz", "khz", "cpm", "order", "orders"}
OTHER_UNITS = (
    {"n", "kn", "newton", "newtons", "lbf", "nm", "pa", "kpa", "mpa", "bar", "psi", "db"}
    | {"a", "ma", "amps", "w", "kw", "%", "deg", "°", "rad", "rad/s"}
    | {"°c", "°f", "degc", "degf", "c", "f", "k"}
)
_UNITS = frozenset(
    {*SECONDS_IN, *VIBRATION_UNITS, *RPM_UNITS, *FREQUENCY_UNITS, *OTHER_UNITS}
    | {"v", "mv", "volt", "volts", "mm", "m", "counts", "eu"}
)
# After an underscore most short units are more often something else: `phase_a`, `sensor_c`.
_SUFFIX_UNITS = frozenset({*SECONDS_IN, "g", "mg", "ms2", "hz"} - {"min"})


def label_key(text: str) -> str:
    """Equal for labels that differ only in case, spaces or Unicode form."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")


def as_text(value: object) -> str | None:
    """A label or a cell as tidy text, or None if it is empty. The number 3.0 is "3"."""
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        value = None if value != value else str(value).removesuffix(".0")
    if value is None:
        return None
    printable = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", unicodedata.normalize("NFC", str(value)))
    return " ".join(printable.split()) or None


def words(name: str) -> list[str]:
    """The words of a name in lower case, without its digits: `AccX_2` gives acc, x."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def unit_key(unit: str | None) -> str:
    """Equal for spellings of one unit, such as `[m/s²]` and `m/s^2`."""
    return re.sub(r"[\^*·.()\[\]]", "", label_key(unit or "")).replace("\u03bc", "u")


def is_unit(text: str) -> bool:
    """Whether `text` is a unit that instruments commonly write."""
    return unit_key(text) in _UNITS


def split_unit(heading: str) -> tuple[str, str | None]:
    """The name and the unit in a heading such as `Acc X [m/s²]`, `t / ms` or `time_s`."""
    match = re.fullmatch(r"(.*?)\s*[(\[]([^()\[\]]+)[)\]]", heading) or re.fullmatch(
        r"(.+?)(?: in |\s*/\s*)(.+)", heading
    )
    if match and is_unit(match[2]) and not (match[1] and is_unit(heading)):
        return match[1], match[2].strip()
    last = re.split(r"[_ ]", heading)[-1]
    return heading, last if last != heading and unit_key(last) in _SUFFIX_UNITS else None


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names for a message, cut short where there are many."""
    shown = list(names)
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more
