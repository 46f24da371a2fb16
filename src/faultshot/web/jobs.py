"""Work that may take long. It runs in a thread of its own, and pages ask how far it is."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from faultshot.errors import FaultshotError
from faultshot.progress import Progress
from faultshot.report.wording import in_words

T = TypeVar("T")

Work = Callable[[Progress], str]
"""Does something, and returns the address of the page that shows the result."""

_PATIENCE = 0.7
"""Seconds that a request waits for its work, so that quick work needs no second request."""
_MOST_KEPT = 100


def explain(error: Exception) -> str:
    """What went wrong, for the person at the page. A fault of the app's own is logged too."""
    if isinstance(error, FaultshotError):
        return in_words(str(error))
    if isinstance(error, OSError):
        return f"A file could not be used: {error.strerror or error}."
    if isinstance(error, MemoryError):
        return "The memory ran out. Try again with less at once."
    logging.getLogger("faultshot").error("The app failed.", exc_info=error)
    return "The app failed at this. The terminal in which it runs shows why."


class Job:
    def __init__(self, title: str, work: Work) -> None:
        self.id, self.title = secrets.token_hex(8), title
        self.step, self.done, self.total = title, 0, 0
        self.outcome: dict[str, str] | None = None
        self.thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self.thread.start()

    def to_json(self) -> dict[str, Any]:
        """`go` or `error` once it has ended. Until then, how far it is."""
        running = {"job": self.id, "step": self.step, "done": self.done, "total": self.total}
        return dict(self.outcome or running)

    def _run(self, work: Work) -> None:
        try:
            self.outcome = {"go": work(self._progress)}
        except Exception as error:
            self.outcome = {"error": explain(error)}

    def _progress(self, steps: Iterable[T], *, total: int, description: str) -> Iterator[T]:
        for done, step in enumerate(steps):
            self.step, self.done, self.total = description, done, total
            yield step


class Jobs:
    """The jobs that run, and the last ones that have ended."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}

    def start(self, title: str, work: Work) -> dict[str, Any]:
        job = Job(title, work)
        self._jobs[job.id] = job
        for old in list(self._jobs.values())[:-_MOST_KEPT]:
            if old.outcome:
                self._jobs.pop(old.id, None)
        job.thread.join(_PATIENCE)
        return job.to_json()

    def get(self, number: str) -> dict[str, Any]:
        job = self._jobs.get(number)
        return job.to_json() if job else {"error": "The app was restarted. Load the page again."}

    def running(self) -> list[dict[str, Any]]:
        return [job.to_json() for job in list(self._jobs.values()) if not job.outcome]
