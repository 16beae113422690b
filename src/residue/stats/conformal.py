"""Split conformal thresholds: a false-alarm rate that holds on average, for any kind of score."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

BOUND_LEVEL = 0.95


def fewest_texts(rate: float) -> int:
    """With fewer held-out texts, even their highest score is passed too often."""
    return math.ceil(1 / Fraction(str(rate))) - 1


def threshold(held_out: Sequence[float], rate: float, fitted: Sequence[float] = ()) -> float:
    """A new text like those held out scores above it with a chance of at most `rate`.

    The scores of clean texts that were `fitted` on carry no such promise, so they can only raise
    it. That mends a threshold whose few held-out texts happened to be easy.
    """
    groups = np.sort(held_out), np.sort([*held_out, *fitted])
    return float(max(scores[-_rank(len(scores), rate)] for scores in groups))


def false_alarm_bound(texts: int, rate: float) -> float:
    """What one guard's own rate stays below, 19 times in 20, by a beta distribution."""
    from scipy.stats import beta

    rank = _rank(texts, rate)
    return float(beta.ppf(BOUND_LEVEL, rank, texts + 1 - rank))


def _rank(texts: int, rate: float) -> int:
    """The threshold's, counted from 1 at the top. Fractions keep 0.29 * 100 from being 28.99."""
    if texts < fewest_texts(rate):
        raise ValueError(f"{texts} texts are too few for a rate of {rate}")
    return math.floor((texts + 1) * Fraction(str(rate)))
