"""What a detector adds to the time of a plain prediction."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from residue.detectors.base import Detector
from residue.detectors.instruments import Instruments

TIMED_TEXTS = 128
# A slow detector stops after the fewest rounds, and is far from any close call.
FEWEST_ROUNDS, MOST_ROUNDS, ENOUGH_SECONDS = 2, 9, 12


class Cost(NamedTuple):
    ms_a_text: float  # To predict and to score.
    relative_cost: float  # That, over the time to predict alone.


def time_detector(detector: Detector, texts: Sequence[str], instruments: Instruments) -> Cost:
    """The median of rounds that time the two in turn, so that a busy machine slows both."""
    detector.screen(texts[:2], instruments)  # It loads the models.
    rounds: list[tuple[float, float]] = []
    while len(rounds) < FEWEST_ROUNDS or (
        len(rounds) < MOST_ROUNDS and np.sum(rounds) < ENOUGH_SECONDS
    ):
        alone = _seconds(lambda: instruments.victim.outputs(texts))
        rounds.append((alone, _seconds(lambda: detector.screen(texts, instruments))))
    plain, screened = np.transpose(rounds)
    milliseconds = 1000 * float(np.median(screened)) / len(texts)
    return Cost(round(milliseconds, 3), round(float(np.median(screened / plain)), 3))


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
