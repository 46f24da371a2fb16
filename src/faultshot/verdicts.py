"""The words in which every part of faultshot gives an answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["diagnosed", "uncertain", "unknown", "unusable"]

_HEALTHY = {"healthy", "health", "normal", "good", "ok", "baseline", "no fault"}
_FAULT_WORDS = {
    "outer": "outer|bpfo",
    "inner": "inner|bpfi",
    "ball": "ball(?!.?bearing)|roller(?!.?bearing)|rolling.element|bsf",
    "cage": "cage|ftf",
    "other": "gear(?!box)|tooth|teeth|balance|align|loose|bent|rub|cavit",
}


def is_healthy(label: str) -> bool:
    """Whether a user's label names the fault-free state."""
    return label.casefold().replace("_", " ").replace("-", " ") in _HEALTHY


def fault_named(label: str) -> str | None:
    """The one kind of fault that a user's label spells out, if it does."""
    kinds = {kind for kind, words in _FAULT_WORDS.items() if re.search(words, label.casefold())}
    return kinds.pop() if len(kinds) == 1 else "other" if kinds else None


@dataclass(frozen=True)
class Evidence:
    """One fact behind a verdict: a sentence for people, and its numbers for programs."""

    kind: str
    text: str
    values: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON values. In JSON output they stand beside `kind` and `text`."""
