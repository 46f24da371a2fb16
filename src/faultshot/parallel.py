"""Running one function over many items: here, on this machine's cores, or on a cluster."""

import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from faultshot.errors import UsageError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_WORKERS = 3.0
"""Seconds of remaining work that repay starting worker processes."""
WORTH_FORKS = 0.3
"""The same where they are copies of this process, and so have nothing to import."""

_FOLDERS: list[Path] = []
"""In a worker, the parent's temporary folder for the work in hand."""


@dataclass(frozen=True)
class Workers:
    """Where work runs. Results do not depend on it."""

    jobs: int | None = None
    """Processes on this machine: -1 for one a core, None for that once the work proves long."""
    scheduler: str | None = None
    """The address of a running dask.distributed scheduler, whose workers see the same files."""
    may_fork: bool = False
    """Whether the caller owns the process, and holds nothing that a copy could harm."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise UsageError(f"`jobs` must be 1 or more, or -1 for all cores, not {self.jobs}.")
        if self.jobs is not None and self.scheduler:
            raise UsageError("`jobs` and `scheduler` exclude each other. Set one of them.")

    def map(
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Result]:
        """`function(shared, item)` for each item, in order. A worker gets `shared` only once.

        Items of unknown number, such as the blocks of a file, are drawn only as they are needed.
        For those, workers start only once the work proves long, and a cluster gets none.
        """
        count = len(items) if isinstance(items, Sized) else None
        if self.scheduler and count is not None:
            from faultshot.cluster import map_on_cluster

            yield from map_on_cluster(self.scheduler, function, shared, items)
            return
        rest, spent = iter(items), 0.0
        for done, item in enumerate(rest):
            left = None if count is None else count - done
            if self._wants_workers(done, spent, left):
                yield from self._spread(function, shared, chain([item], rest), left)
                return
            started = time.perf_counter()
            result = function(shared, item)
            # The first item also pays for imports and caches, so it foretells nothing.
            spent += (time.perf_counter() - started) * (done > 0)
            yield result

    def _wants_workers(self, done: int, spent: float, left: int | None) -> bool:
        if self.jobs == 1 or self.scheduler or left == 1:
            return False
        worth = WORTH_FORKS if self._forks() else WORTH_WORKERS
        if left is None:  # Three times as much again is likely to come. A worker starts no others.
            return 3 * spent > worth and not _is_worker()
        return self.jobs is not None or (done > 1 and spent / (done - 1) * left > worth)

    def _spread(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Iterable[Item],
        count: int | None,
    ) -> Iterator[Result]:
        from joblib import effective_n_jobs

        jobs = min(effective_n_jobs(self.jobs or -1), count or sys.maxsize)
        if not self._forks():
            return _map_on_cores(jobs, function, shared, items, "auto" if count else 1)
        from faultshot.forks import map_on_forks

        return map_on_forks(jobs, partial(function, shared), items)

    def _forks(self) -> bool:
        """A copy has none of the other threads, so a lock that one of those held is never freed."""
        has_threads = threading.active_count() > 1 or "torch" in sys.modules
        return self.may_fork and sys.platform == "linux" and not has_threads


def one_blas_thread() -> AbstractContextManager[object]:
    """A context for small matrix products, which threads slow down and make less repeatable."""
    limited: AbstractContextManager[object] = _pools().limit(limits=1, user_api="blas")
    return limited


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Threads change the order of sums, and training magnifies that into other scores."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadpoolController().limit(limits=1):
            yield
    finally:
        torch.set_num_threads(before)


@lru_cache(maxsize=1)
def _pools() -> Any:
    return ThreadpoolController()


def _map_on_cores(
    jobs: int,
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Iterable[Item],
    batch_size: int | str,
) -> Iterator[Result]:
    from joblib import Parallel, delayed, parallel_config

    with tempfile.TemporaryDirectory(prefix="faultshot-") as folder:
        path = Path(folder, "shared")
        path.write_bytes(pickle.dumps((function, shared)))
        start = {"initializer": _start_worker, "initargs": (_lifeline()[0],)}
        with parallel_config("loky", inner_max_num_threads=1, **start):
            pool = Parallel(jobs, return_as="generator", max_nbytes=None, batch_size=batch_size)
            results = pool(delayed(_call)(path, item) for item in items)
        try:
            for result in results:  # noqa: UP028 - `yield from` would close it outside the filter.
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # about work that was cancelled
                results.close()


@lru_cache(maxsize=1)
def _lifeline() -> tuple[Any, Any]:
    """A pipe on which nothing is sent. The system closes it when this process ends in any way."""
    from multiprocessing import Pipe

    return Pipe(duplex=False)


def _is_worker() -> bool:
    from multiprocessing import parent_process

    return parent_process() is not None


def _start_worker(lifeline: Any) -> None:
    # Ctrl-C reaches every process of the terminal, and the parent ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()


def _end_with_parent(lifeline: Any) -> None:
    """A killed parent can neither stop its workers nor remove its files, so they do it."""
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    for folder in _FOLDERS:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def _call(path: Path, item: Any) -> Any:
    function, shared = _unpack(path)
    return function(shared, item)


@lru_cache(maxsize=1)
def _unpack(path: Path) -> tuple[Callable[[Any, Any], Any], Any]:
    _FOLDERS[:] = [path.parent]
    function, shared = pickle.loads(path.read_bytes())
    return function, shared
