"""What a detector adds to the time of a plain prediction."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from residue.core.storage import JsonFormat
from residue.detectors.base import Detector
from residue.detectors.instruments import Instruments

COST = JsonFormat("a detector's cost", 1)
TIMED_TEXTS, TEXTS_TOGETHER = 128, 16
# A slow detector stops after the fewest rounds, and is far from any close call.
FEWEST_ROUNDS, MOST_ROUNDS, ENOUGH_SECONDS = 3, 15, 15


class Cost(NamedTuple):
    ms_a_text: float  # To predict and to score.
    relative_cost: float  # That, over the time to predict alone.


def time_detector(detector: Detector, texts: Sequence[str], instruments: Instruments) -> Cost:
    """Each few texts are predicted and then screened, round after round.

    Whatever else the machine does can only add time. So each few count at their quickest, and
    they are few so that some round finds the machine quiet.
    """
    detector.screen(texts[:2], instruments)  # It loads the models.
    ordered = sorted(texts, key=len)
    groups = [ordered[at : at + TEXTS_TOGETHER] for at in range(0, len(texts), TEXTS_TOGETHER)]
    works = instruments.victim.outputs, partial(detector.screen, instruments=instruments)
    rounds: list[list[list[float]]] = []
    # After a product, NumPy's other threads spin for a while, which would slow the next prediction.
    with threadpool_limits(1, user_api="blas"):
        while len(rounds) < FEWEST_ROUNDS or (
            len(rounds) < MOST_ROUNDS and np.sum(rounds) < ENOUGH_SECONDS
        ):
            rounds.append([[_seconds(partial(work, some)) for work in works] for some in groups])
    plain, screened = np.min(rounds, axis=0).sum(0).tolist()
    return Cost(round(1000 * screened / len(texts), 3), round(screened / plain, 3))


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
