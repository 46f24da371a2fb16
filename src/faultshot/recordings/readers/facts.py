"""What a file states among its properties: sample rate, speed, units and time of recording."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from faultshot.recordings.dates import is_time
from faultshot.recordings.measures import measure_of
from faultshot.recordings.names import (
    FREQUENCY_UNITS,
    FREQUENCY_WORD,
    RPM_UNITS,
    SECONDS_IN,
    axis_unit,
    is_unit,
    label_key,
    unit_key,
)
from faultshot.recordings.readers.contents import Track

_AXIS = r"(?:x|h|t|horizontal|time|abscissa)(?:axis|values)?"
_SAMPLING = (
    r"samp(?:les?|ling)?|abtast|[eé]chantillonnage|muestreo|amostragem|campionamento|próbkowania"
    r"|дискретизации|采样|取樣|サンプリング|샘플링"
)
_RATE = rf"rate|{FREQUENCY_WORD}|ta[sx]a|率|レート"
_STEP = r"intervall?[eo]?|p[eé]r[ií]od[eo]?|step|период|интервал|周期|间隔|間隔|주기|간격"


def _of_sampling(noun: str) -> str:
    """The pattern of "sampling rate" and of "rate of sampling", for any such noun."""
    return rf"(?:actual|adc)?(?:{_SAMPLING})(?:{noun})|(?:{noun})(?:of|d[ei]?)?(?:{_SAMPLING})"


_KEYS = {
    # `rate` and `frequency` alone are left out: some files mean the shaft's speed by them.
    "rate": r"fs|sr|srate|sfreq|fsamp(?:le)?|odr|samplespersec(?:ond)?"
    rf"|{_of_sampling(_RATE)}|(?:actual|adc)?(?:scan|acquisition|outputdata|data)(?:{_RATE})",
    "step": rf"dt|deltat|time(?:step|increment)|{_of_sampling(_STEP)}",
    # These may also mean something else, such as the time from one reading to the next.
    "spacing": rf"(?:{_AXIS}|wf|sample)?(?:interval|increment|incr?|spacing)|ts|d(?:elta)?x"
    rf"|{_AXIS}(?:step|delta|resolution)|delta(?:time)?|sampl(?:e|ing)time|sampling",
    "rpm": r"(?:x\d+|shaft|motor|nominal)?rpm|refspeed",
    "speed": r"(?:shaft|motor|rotation|rotational|rotating)?speed|drehzahl",
    "axis": rf"{_AXIS}(?:units?|quantitylabel)",
    "unit": r"(?:y|v|vertical|signal|data|eng|engineering)?(?:axis|values)?"
    r"(?:units?|quantitylabel)|einheit",
    "amplitude": r"amplitude(?:units?)?",
    "scale": r"scale|(?:scale|scaling|conversion|unittransformation)factor",
    "name": r"(?:signal|channel|trace)name",
    "time": r"(?:wf)?(?:start|trigger|record(?:ing|ed)?|measure(?:ment|d)|acquisition|acquired"
    r"|captured?|created|creation|test)?(?:at|on)?(?:date(?:and)?time|date|time(?:stamp)?|datum"
    r"|(?:uhr)?zeit)?(?:utc)?(?<=.)|t0|日期|时间",
}
"""The names of each kind of property, in lower case and without spaces or punctuation."""
_KEY = (
    "(?:" + "|".join(f"(?P<{kind}>{names})" for kind, names in _KEYS.items()) + ")"
    r"(?:in)?(?P<suffix>k?hz|[mun]?s|sec|seconds|rpm)?"
)
_LINES = (
    r"(?P<start>(?:x|f|freq\w*)(?:start|min|0)|(?:start|min)freq\w*)"
    r"|(?P<step>df|deltaf\w*|(?:freq\w*|line|bin|x)?(?:resolution|spacing|increment|step|width))"
    r"|(?P<end>(?:x|f|freq\w*)(?:end|max|span)|(?:end|max|maximum)freq\w*)"
)
_HERTZ = dict.fromkeys(["", "hz", "гц", "1/s"], 1.0)
_HERTZ |= dict.fromkeys(["s/s", "sa/s", "sps", "samples/s", "samples/sec"], 1.0)
_HERTZ |= dict.fromkeys(["khz", "кгц", "ks/s", "ksa/s", "ksps"], 1e3)
_HERTZ |= dict.fromkeys(["mhz", "ms/s", "msa/s"], 1e6)
LOWEST_BARE_RATE = 300
"""Hz. With no unit, a lower rate may be in kHz, and a longer step in ms. In those units, higher
rates would be 300 kHz or more, which no accelerometer needs."""
_LOWEST_SPACED_RATE = 50
"""Hz. A longer `interval` is the time between readings: no vibration is sampled so slowly."""
_LOWEST_FRACTIONAL_RATE = 100
"""Hz. Below it, a rate such as 25,600 or 51.200 has its thousands grouped."""
_MOST_STEP_SLACK = 0.03
"""The most that a step is taken to be rounded, as a share: 0.000020 s for 51.2 kHz is 2.4% off."""


@dataclass(frozen=True)
class Facts:
    """Each is None unless the file states exactly one value."""

    sample_rate: float | None = None
    rate_slack: float = 0
    rpm: float | None = None
    unit: str | None = None
    axis_unit: str | None = None
    name: str | None = None
    time: object = None
    """The first time of recording that is stated, for `parse_time`."""
    scaled: bool = False
    """Whether it states a factor. Its unit may then be that of the samples or of the product."""

    def describe(self, track: Track) -> Track:
        """`track`, with these facts where it has none of its own."""
        timing = track if track.sample_rate else self
        return replace(
            track,
            sample_rate=timing.sample_rate,
            rate_slack=timing.rate_slack,
            shared_unit=track.shared_unit or self.unit,
            axis_unit=track.axis_unit or self.axis_unit,
        )


def roundest(value: float, slack: float) -> float:
    """The number with the fewest digits within a share `slack` of `value`."""
    candidates = (float(f"{value:.{digits}g}") for digits in range(1, 17))
    return next((c for c in candidates if abs(c - value) <= slack * value), value)


def rate_of_step(step: float, unit: str | None = None) -> float | None:
    """The sample rate of a step, which files round to six digits or more. None if not in time."""
    seconds = step * SECONDS_IN.get(unit_key(unit or "s"), 0)
    return roundest(1 / seconds, 5e-6) if 0 < seconds < math.inf else None


def find_facts(properties: Iterable[tuple[str, object]], decimal: str | None = None) -> Facts:
    """Read pairs such as ("fs", 25600), ("Sample rate [kHz]", "25,6") and ("Speed", "900 rpm").

    `decimal` is the decimal mark of the file's samples.
    """
    texts: dict[str, list[str]] = {kind: [] for kind in _KEYS}
    quantities: dict[str, list[tuple[float, str, str]]] = {kind: [] for kind in _KEYS}
    for key, value in properties:
        if known := next(filter(None, map(_kind, _endings(key))), None):
            kind, unit = known
            texts[kind].append(str(value).strip("() "))
            if quantity := _quantity(value):
                quantities[kind].append((*quantity[:2], quantity[2] or unit))
    axis = _only(filter(None, (axis_unit("", text) for text in texts["axis"])))
    # Loggers also write "Sample rate: 1 ms".
    spacings = quantities["spacing"] + [one for one in quantities["rate"] if one[2] in SECONDS_IN]
    rates = (
        _stated_rates(quantities["rate"], decimal)
        or _stepped_rates(quantities["step"], axis, 0)
        or _stepped_rates(spacings, axis, _LOWEST_SPACED_RATE)
    )
    rate = next(iter(rates)) if len(rates) == 1 else None
    speeds = {
        number
        for kind, allowed in (("rpm", {"", *RPM_UNITS}), ("speed", RPM_UNITS))
        for number, digits, unit in quantities[kind]
        if unit in allowed and not _may_be_grouped(digits)
    }
    units = [*texts["unit"], *(measure_of(text).unit or "" for text in texts["amplitude"])]
    scaled = any(number != 1 for number, _, _ in quantities["scale"])
    return Facts(
        rate,
        rates[rate] if rate else 0,
        speeds.pop() if len(speeds) == 1 else None,
        None if scaled else _only(filter(is_unit, units)),
        axis,
        _only(texts["name"]),
        _time(texts["time"]),
        scaled,
    )


class StatedLines(NamedTuple):
    """The first frequency of a spectrum, its step and its last, each with any unit."""

    start: tuple[float, str | None] | None
    step: tuple[float, str | None] | None
    end: tuple[float, str | None] | None


def stated_lines(properties: Iterable[tuple[str, object]]) -> StatedLines:
    """Read pairs such as ("Resolution", "0.5 Hz") and ("Fmax", 1000)."""
    found: dict[str | None, tuple[float, str | None]] = {}
    for name, value in properties:
        key = re.sub(r"[(\[].*|[\W_]|hz$|cpm$", "", label_key(name.rpartition(".")[2]))
        if (match := re.fullmatch(_LINES, key)) and (stated := number_and_unit(value)):
            unit = stated[1] or axis_unit(name, None) or ("Hz" if key[0] in "fd" else None)
            if not unit or unit_key(unit) in FREQUENCY_UNITS:
                found.setdefault(match.lastgroup, (stated[0], unit))
    return StatedLines(*map(found.get, StatedLines._fields))


def _endings(key: str) -> list[str]:
    """`a.b.c` gives itself, `b.c` and `c`: a field may need its struct's name to be understood."""
    parts = key.split(".")
    return [".".join(parts[first:]) for first in range(len(parts))[-3:]]


@lru_cache(maxsize=4096)
def _kind(key: str) -> tuple[str, str] | None:
    """The kind of property that a key names, and the unit in the key."""
    name, _, bracketed = re.sub(r"[\[)\]]", "(", label_key(key)).partition("(")
    match = re.fullmatch(_KEY, re.sub(r"[\W_]", "", name.replace("\u03bc", "u")))
    if not match:
        return None
    kind = next(kind for kind in _KEYS if match[kind] is not None)
    return kind, unit_key(bracketed.rstrip("(:=")) or match["suffix"] or ""


def _only(texts: Iterable[str]) -> str | None:
    different = set(texts)
    return different.pop() if len(different) == 1 else None


def _may_be_grouped(digits: str) -> bool:
    """Whether a number is like 25.600 or 1,500, which may be thousands or decimals."""
    return bool(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits))


def _stated_rates(
    quantities: Iterable[tuple[float, str, str]], decimal: str | None
) -> Mapping[float, float]:
    rates: dict[float, float] = {}
    for number, digits, unit in quantities:
        if _HERTZ.get(unit) == 1 and _may_be_grouped(digits):
            # No vibration is sampled at 25.6 Hz, but a phone may give 50.000 or 102.400 Hz.
            is_too_slow = number < _LOWEST_FRACTIONAL_RATE and not number.is_integer()
            if number < LOWEST_BARE_RATE and (is_too_slow or (decimal and decimal not in digits)):
                number *= 1000
            elif number < LOWEST_BARE_RATE:
                continue
        if unit in _HERTZ and (unit or number >= LOWEST_BARE_RATE):
            rates[roundest(number * _HERTZ[unit], 1e-12)] = 0
    return rates


def _stepped_rates(
    steps: Iterable[tuple[float, str, str]], axis: str | None, lowest: float
) -> Mapping[float, float]:
    """The rate of each step, and how far off the rounding of the step may have made it."""
    rates = {}
    for number, digits, stated_unit in steps:
        unit = stated_unit or axis
        rate = rate_of_step(number, unit)
        if rate and rate >= (lowest if unit else LOWEST_BARE_RATE):
            figures = len(re.sub(r"(?i)e.*|\D", "", digits).lstrip("0")) or 17
            slack = 0.5 * 10 ** (math.floor(math.log10(number)) + 1 - figures) / number
            rates[rate] = min(slack, _MOST_STEP_SLACK) if figures > 1 else 0
    return rates


def _time(texts: list[str]) -> str | None:
    """The first date, with a time of day that is stated apart from it if it has none."""
    # A number under 100,000 could be Excel's count of days, but is more often a duration.
    dates = [
        text for text in texts if not re.fullmatch(r"\d{,5}([.,]\d*)?", text) and is_time(text)
    ]
    hours = [text for text in texts if re.match(r"\d\d?:\d\d", text)]
    whole = [text for text in dates if re.search(r":(?!00(?::00)?$)|\d{9}", text)]
    joined = (f"{date.removesuffix(' 00:00:00')} {hour}" for date in dates[:1] for hour in hours)
    return next(filter(is_time, [*joined, *whole, *dates]), None)


def number_and_unit(value: object) -> tuple[float, str] | None:
    """The number in a property such as 41.5 or `-3,5 °C`, and the text after it."""
    if isinstance(value, numbers.Real):
        return float(value), ""
    match = re.fullmatch(r"\s*([-+]?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?)\s*(\D.*)?", str(value))
    return (float(match[1].replace(",", ".")), (match[2] or "").strip()) if match else None


def _quantity(value: object) -> tuple[float, str, str] | None:
    """A positive number, its digits if it was text, and the unit after it."""
    if isinstance(value, numbers.Real):
        number, digits, unit = float(value), "", ""
    elif match := re.fullmatch(r"\+?(\d+(?:[.,]\d*)?(?:e[-+]?\d+)?)(\D*)", label_key(str(value))):
        number, digits, unit = float(match[1].replace(",", ".")), match[1], unit_key(match[2])
    else:
        return None
    return (number, digits, unit) if 0 < number < math.inf else None
