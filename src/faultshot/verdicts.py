"""The words in which every part of faultshot gives an answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["diagnosed", "uncertain", "unknown", "unusable"]

_HEALTHY = {"healthy", "health", "normal", "good", "ok", "baseline", "no fault"}


def is_healthy(label: str) -> bool:
    """Whether a user's label names the fault-free state."""
    return label.casefold().replace("_", " ").replace("-", " ") in _HEALTHY


@dataclass(frozen=True)
class Evidence:
    """One fact behind a verdict: a sentence for people, and its numbers for programs."""

    kind: str
    text: str
    values: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON values. In JSON output they stand beside `kind` and `text`."""
