"""What the words of a user's label say about the machine."""

import re
from collections.abc import Collection

_HEALTHY = {
    *("health", "normal", "good", "ok", "okay", "baseline", "sound", "no fault", "fault free"),
    *("gesund", "gut", "sain", "bon", "sano", "bueno", "buono", "saudável", "gezond", "норма"),
    *("正常", "健康", "정상"),
}
"""These count only by themselves, or with one of `_THINGS`: `leak, normal load` is a fault."""
_THINGS = {"bearing", "machine", "gearbox", "motor", "pump", "fan", "state", "condition"}
_DENIALS = {"not", "non", "no", "un", "less"}
_FAULT_WORDS = {
    "outer": "outer|bpfo",
    "inner": "inner|bpfi",
    "ball": "ball(?!.?bearing)|roller(?!.?bearing)|rolling element|bsf",
    "cage": "(?<!squirrel )cage|ftf",
    "other": "gear(?!box)|tooth|teeth|(un|im)balance|misalign|loose|bent|rub|cavit|pit|chip|crack",
}
_DAMAGE = "(?<!no )fault(?! free)|defect|damage|broken|wear|worn|spall"


def is_healthy(label: str) -> bool:
    """Whether a user's label names the fault-free state, as `Normal 2` and `healthy pump` do."""
    words = _words(label)
    if " ".join(word for word in words if word not in _THINGS) in _HEALTHY:
        return True
    return "healthy" in words and not _DENIALS & set(words) and not fault_named(label)


def sound_labels(labels: Collection[str]) -> set[str]:
    """Those that read as healthy. A lone label is a baseline, unless its name is a fault's."""
    lone = len(labels) == 1
    return {label for label in labels if is_healthy(label) or (lone and not fault_named(label))}


def fault_named(label: str) -> str | None:
    """The part of a bearing that a user's label spells out, or `other` for any other fault."""
    text = " ".join(_words(label))
    kinds = {kind for kind, starts in _FAULT_WORDS.items() if re.search(rf"\b({starts})", text)}
    if len(kinds) == 1:
        return kinds.pop()
    return "other" if kinds or re.search(rf"\b({_DAMAGE})", text) else None


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", label.casefold())
