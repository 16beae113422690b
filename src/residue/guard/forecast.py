"""How long the rest of a fit will take, from the speed of each kind of work so far."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Work:
    """Work of one kind, counted in characters through the model."""

    to_do: float = 0
    timed: list[tuple[float, float]] = field(default_factory=list)  # Characters, and seconds.
    under_way: tuple[float, float] | None = None  # Its characters, and when it began.

    @contextmanager
    def doing(self, characters: float) -> Iterator[None]:
        self.to_do -= characters
        self.under_way = characters, (started := time.monotonic())
        yield
        self.timed.append((characters, time.monotonic() - started))
        self.under_way = None

    def seconds_left(self) -> float | None:
        """The first piece sets things up, so nothing is known until the second is done."""
        if not (characters := sum(size for size, _ in self.timed[1:])):
            return None if self.to_do >= 1 or self.under_way else 0
        rate = sum(seconds for _, seconds in self.timed[1:]) / characters
        size, started = self.under_way or (0, 0)
        return rate * max(0, self.to_do) + max(0, rate * size - (time.monotonic() - started))


@dataclass(frozen=True)
class Forecast:
    attacking: Work = field(default_factory=Work)
    reading: Work = field(default_factory=Work)  # Plain passes in float32.

    def seconds_left(self) -> float | None:
        attacking, reading = self.attacking.seconds_left(), self.reading.seconds_left()
        return None if attacking is None or reading is None else attacking + reading
