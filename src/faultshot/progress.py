"""How long-running work reports its progress, without knowing who watches."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    """Wraps an iterable of `total` steps, as `rich.progress.track` does."""

    def __call__(self, steps: Iterable[T], *, total: int, description: str) -> Iterable[T]: ...


def silent(steps: Iterable[T], *, total: int, description: str) -> Iterable[T]:
    """The `Progress` that shows nothing."""
    return steps
