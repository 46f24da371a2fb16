"""Tasks that take turns, so that each step is done for all of them before the next.

A diagnosis runs through more code than a processor's caches hold. A step that is repeated at once
finds its code still there, and takes a third less time.
"""

from collections.abc import Generator, Iterable
from typing import TypeVar

Result = TypeVar("Result")

Steps = Generator[None, None, Result]
"""A task that yields between its steps, and returns its result."""


def in_turns(tasks: Iterable[Steps[Result]]) -> list[Result]:
    """The results of the tasks, in their order."""
    running = dict(enumerate(tasks))
    results: dict[int, Result] = {}
    while running:
        for number, task in list(running.items()):
            try:
                next(task)
            except StopIteration as end:
                results[number] = end.value
                del running[number]
    return [results[number] for number in sorted(results)]


def alone(task: Steps[Result]) -> Result:
    return in_turns([task])[0]
