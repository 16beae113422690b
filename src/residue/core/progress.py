"""Progress as whole log lines, which read the same on a terminal and in a cluster's log file."""

import logging
import time
from datetime import timedelta

logger = logging.getLogger("residue")

SECONDS_BETWEEN_LINES = 15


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
        if left := self._seconds_left():
            parts.append(f"{timedelta(seconds=round(left))} left")
        logger.info(", ".join(filter(None, parts)))

    def _seconds_left(self) -> float | None:
        if not 0 < self.done < self.total:
            return None
        return (self.reported - self.started) * (self.total - self.done) / self.done
