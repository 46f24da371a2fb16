"""Running one function over many items on a dask.distributed cluster."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from faultshot.errors import ClusterError, FaultshotError
from faultshot.extras import needing

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
"""How long to wait for the first worker."""
AHEAD = 4
"""Items in flight for each worker thread: enough to keep it busy, and few enough for memory."""


def map_on_cluster(
    address: str, function: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any]
) -> Iterator[Any]:
    """`function(shared, item)` for each item, in order. Work of a lost worker is done again."""
    with needing("cluster", "Running on a cluster"):
        import distributed
    logging.getLogger("distributed").setLevel(logging.ERROR)
    library: Any = distributed
    try:
        with library.Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
            # The result of a task, unlike scattered data, is made again if its holders die.
            held = client.submit(_unbox, _Box(shared), pure=False)
            pending: deque[Any] = deque()
            ahead = AHEAD * max(1, sum(client.nthreads().values()))
            for item in items:
                pending.append(client.submit(_call, function, held, _Box(item), pure=False))
                if len(pending) > ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    except (OSError, ValueError, CancelledError, library.KilledWorker) as error:
        if isinstance(error, FaultshotError):
            raise
        raise ClusterError(
            f"The cluster at {address} failed: {error}. Check that its scheduler is running, "
            "and that it has workers with this release of faultshot."
        ) from error


class _Box:
    """Keeps dask from taking a value apart in search of tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unbox(box: _Box) -> Any:
    return box.value


def _call(function: Callable[[Any, Any], Any], shared: Any, item: _Box) -> Any:
    return function(shared, item.value)
