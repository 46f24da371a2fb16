"""The sample rate and the speed, where a file states them among its other properties."""

import math
import numbers
import re
from collections.abc import Iterable
from dataclasses import dataclass

from faultshot.recordings.names import RPM_UNITS, SECONDS_IN, label_key, unit_key

# `rate` and `frequency` alone are left out: some files mean the shaft's speed by them.
_RATE = (
    r"fs|sr|srate|sfreq|fsamp(le)?|samp(le|ling)?(rate|freq|frequency)|samplespersec(ond)?"
    r"|abtastrate|abtastfrequenz|采样率|采样频率"
)
_STEP = r"dt|deltat|timestep|timeincrement|sampl(e|ing)(interval|period)"
_RPM = r"(x\d+|shaft|motor|nominal)?rpm"
_SPEED = r"(shaft|motor|rotation|rotational|rotating)?speed|drehzahl"
_HERTZ = {"": 1.0, "hz": 1.0, "s/s": 1.0, "sps": 1.0, "samples/s": 1.0, "khz": 1e3, "ks/s": 1e3}
# A smaller number with no unit is likelier to be in kHz, or to be a shaft's frequency.
_LOWEST_BARE_RATE = 500


@dataclass(frozen=True)
class Facts:
    """Each is None unless the file states exactly one value."""

    sample_rate: float | None = None
    rate_slack: float = 0
    rpm: float | None = None


def roundest(value: float, slack: float) -> float:
    """The number with the fewest digits within a share `slack` of `value`."""
    candidates = (float(f"{value:.{digits}g}") for digits in range(1, 17))
    return next((c for c in candidates if abs(c - value) <= slack * value), value)


def rate_of_step(seconds: float) -> float | None:
    """The sample rate of a time step, which files round to six digits or more."""
    return roundest(1 / seconds, 5e-6) if 0 < seconds < math.inf else None


def find_facts(properties: Iterable[tuple[str, object]]) -> Facts:
    """Read pairs such as ("fs", 25600), ("Sample rate [kHz]", "25,6") and ("Speed", "900 rpm")."""
    rates, stepped, speeds = set(), {}, set()
    for key, value in properties:
        name, _, bracketed = re.sub(r"[\[)\]]", "(", label_key(key)).partition("(")
        name = re.sub(r"[\W_]", "", name)
        match = re.fullmatch(
            f"({_RATE}|{_STEP}|{_RPM}|{_SPEED})(?:in)?(?P<unit>k?hz|[mu]?s|rpm)?", name
        )
        if not match or not (quantity := _quantity(value)):
            continue
        name, (number, digits, unit) = match[1], quantity
        unit = unit or unit_key(bracketed.rstrip("(:=")) or match["unit"] or ""
        # 25.600 and 1,500 may be thousands or decimals.
        grouped = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits)
        if re.fullmatch(_RATE, name) and unit in _HERTZ:
            if _HERTZ[unit] > 1 or (not grouped and (unit or number >= _LOWEST_BARE_RATE)):
                rates.add(roundest(number * _HERTZ[unit], 1e-12))
        elif re.fullmatch(_STEP, name):
            if unit in SECONDS_IN or (not unit and 1 / number >= _LOWEST_BARE_RATE):
                figures = len(re.sub(r"(?i)e.*|\D", "", digits).lstrip("0")) or 17
                slack = 0.5 * 10 ** (math.floor(math.log10(number)) + 1 - figures) / number
                stepped[rate_of_step(number * SECONDS_IN.get(unit, 1))] = (
                    min(slack, 0.03) if figures > 1 else 0
                )
        elif not grouped and (unit in RPM_UNITS or (re.fullmatch(_RPM, name) and not unit)):
            speeds.add(number)
    rate = next(iter(rates or stepped)) if len(rates or stepped) == 1 else None
    slack = 0 if rates else stepped.get(rate, 0)
    return Facts(rate, slack, speeds.pop() if len(speeds) == 1 else None)


def _quantity(value: object) -> tuple[float, str, str] | None:
    """A positive number, its digits if it was text, and the unit after it."""
    if isinstance(value, numbers.Real):
        number, digits, unit = float(value), "", ""
    elif match := re.fullmatch(r"\+?(\d+(?:[.,]\d*)?(?:e[-+]?\d+)?)(\D*)", label_key(str(value))):
        number, digits, unit = float(match[1].replace(",", ".")), match[1], unit_key(match[2])
    else:
        return None
    return (number, digits, unit) if 0 < number < math.inf else None
