"""The types that all studies share: the request, the plan, a task and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faultshot.model.labelled import Skip, warn
from faultshot.recordings import Entry

Plain = str | int | float | bool | None


@dataclass(frozen=True)
class Request:
    """One call of a study."""

    entries: Sequence[Entry]
    settings: Any
    """The study's `Settings`."""
    given: frozenset[str] = frozenset()
    """The names of the settings that the user set."""
    methods: tuple[str, ...] = ()
    """The methods to compare. Empty means those of the paper."""
    method_settings: Mapping[str, object] = field(default_factory=dict)
    """The settings that are not the study's own. Each goes to the methods that have it."""
    window: int | None = None
    episodes: int | None = None
    seed: int = 0
    device: str = "auto"
    public: str | None = None
    """The NAME of a source `public:NAME`, by which published figures are found."""
    on_skip: Skip = warn


@dataclass(frozen=True)
class Task:
    """A piece of work that is done whole or not at all, such as one training."""

    name: str
    """A readable name, unique within the plan."""
    values: Mapping[str, Any]
    """JSON values that, with the plan's `fingerprint`, wholly decide the result."""


@dataclass(frozen=True)
class Plan:
    """All the work of a study."""

    title: str
    data: Any
    """What every task needs. It is pickled, and sent to each worker once."""
    fingerprint: str
    """Changes whenever `data` does, so that nothing is resumed from other recordings."""
    tasks: Sequence[Task]
    notes: Sequence[str] = ()
    """The protocol in sentences, with every way in which it departs from the paper's."""


@dataclass(frozen=True)
class TaskResult:
    """The result of one task."""

    rows: Sequence[Mapping[str, Plain]]
    """For results.csv: one measurement each, with `metric`, `value` and what it is of."""
    arrays: Mapping[str, NDArray[np.generic]] = field(default_factory=dict)
    """Numbers for figures."""
