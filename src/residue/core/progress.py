"""Progress as whole log lines, which read the same on a terminal and in a cluster's log file."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

logger = logging.getLogger("residue")

SECONDS_BETWEEN_LINES = 15

_whole_job: ContextVar[Callable[[], float | None] | None] = ContextVar("whole_job", default=None)


@contextmanager
def whole_job(seconds_left: Callable[[], float | None]) -> Iterator[None]:
    """Inside, each stage's lines give this time left, once it is known, and not their own."""
    outer = _whole_job.set(seconds_left)
    try:
        yield
    finally:
        _whole_job.reset(outer)


class Progress:
    def __init__(self, what: str, total: int) -> None:
        self.what = what
        self.total = total
        self.done = 0
        self.started = self.reported = time.monotonic()

    def advance(self, count: int = 1, detail: str = "") -> None:
        self.done += count
        now = time.monotonic()
        if self.done < self.total and now - self.reported < SECONDS_BETWEEN_LINES:
            return
        self.reported = now
        parts = [f"{self.what}: {self.done}/{self.total}", detail]
        if left := (_whole_job.get() or self._seconds_left)():
            parts.append(f"{timedelta(seconds=round(left))} left")
        logger.info(", ".join(filter(None, parts)))

    def _seconds_left(self) -> float | None:
        if not 0 < self.done < self.total:
            return None
        return (self.reported - self.started) * (self.total - self.done) / self.done
