"""Running one function over many items in copies of this process, which start at once."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any, cast

from faultshot.errors import FaultshotError

Outcome = tuple[Any, Exception | None]
"""What the work on one item returned, or what it raised."""


def map_on_forks(jobs: int, work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """`work(item)` for each item, in order. An item is drawn only when a worker is idle."""
    with ExitStack() as stack:
        idle = [stack.enter_context(_worker(work)) for _ in range(jobs)]
        waiting, given = enumerate(items), 0
        busy: dict[Any, int] = {}
        outcomes: dict[int, Outcome] = {}
        while True:
            for number, item in islice(waiting, len(idle)):
                busy[pipe := idle.pop()] = number
                with _while_alive():
                    pipe.send(item)
            while given in outcomes:
                result, error = outcomes.pop(given)
                if error:
                    raise error
                given += 1
                yield result
            if not busy:
                return
            with _while_alive():
                idle = cast(list[Any], wait(list(busy)))
                outcomes |= {busy.pop(pipe): pipe.recv() for pipe in idle}


@contextmanager
def _while_alive() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise FaultshotError(
            "A worker process was stopped, most likely because the memory ran out. "
            "Set `jobs` to a lower number."
        ) from None


@contextmanager
def _worker(work: Callable[[Any], Any]) -> Iterator[Any]:
    """The pipe to a new worker, which is stopped at the end, whatever it has left to do."""
    pipe, far_end = multiprocessing.Pipe()
    context = multiprocessing.get_context("fork")
    process = context.Process(target=_serve, args=(work, far_end), daemon=True)
    with pipe:
        with far_end:
            process.start()
        try:
            yield pipe
        finally:
            process.kill()
            process.join()


def _serve(work: Callable[[Any], Any], pipe: Connection) -> None:
    # Ctrl-C reaches every process of the terminal, and the parent ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            item = pipe.recv()
            try:
                outcome: Outcome = (work(item), None)
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                outcome = (None, error)
            pipe.send(outcome)


def _end_with_parent() -> None:
    """A killed parent cannot stop its workers."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
