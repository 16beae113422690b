"""How long the rest of a run will take, from the jobs that have finished."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

# What a job that runs a model costs beside the others, until one of its own rule has finished.
WEIGHTS = {"Training": 4, "Attacks": 3}


class Rule(NamedTuple):
    name: str
    stage: str
    runs_a_model: bool


class TimeLeft:
    def __init__(self, planned: Mapping[Rule, int]) -> None:
        self.planned = planned
        self.done: Counter[str] = Counter()  # Jobs, by rule.
        self.seconds: Counter[str] = Counter()
        self.started = self.finished = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def finish(self, rule: str, seconds: float) -> None:
        self.done[rule] += 1
        self.seconds[rule] += seconds  # type: ignore[assignment]
        self.finished = time.monotonic()

    def estimate(self) -> float | None:
        """In seconds. Jobs that run a model say nothing of the others, nor those of them."""
        work = 0.0
        for rule, count in self.planned.items():
            if left := count - self.done[rule.name]:
                if (each := self._job_seconds(rule)) is None:
                    return None
                work += left * each
        # So far, this many jobs ran at once.
        at_once = max(1, self.seconds.total() / max(self.finished - self.started, 1e-3))
        return work / at_once

    def describe(self) -> str:
        left, gone = self.estimate(), f"{spoken(self.elapsed)} so far"
        return f"{gone}, about {spoken(left)} left" if left else gone

    def _job_seconds(self, rule: Rule) -> float | None:
        if self.done[rule.name]:
            return self.seconds[rule.name] / self.done[rule.name]
        alike = [one for one in self.planned if one.runs_a_model == rule.runs_a_model]
        if weight := sum(_weight(one) * self.done[one.name] for one in alike):
            return _weight(rule) * sum(self.seconds[one.name] for one in alike) / weight
        return None


def _weight(rule: Rule) -> float:
    return WEIGHTS.get(rule.stage, 1) if rule.runs_a_model else 1


def spoken(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
