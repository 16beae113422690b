"""Split conformal thresholds: a false-alarm rate that holds on average, for any kind of score."""

import math
from fractions import Fraction

import numpy as np

RANGE_LEVEL = 0.9


def fewest_texts(rate: float) -> int:
    """With fewer held-out texts, even their highest score is passed too often."""
    return math.ceil(1 / Fraction(str(rate))) - 1


def threshold(clean_scores: np.ndarray, rate: float) -> float:
    """A new text like these scores above it with a chance of at most `rate`."""
    return float(np.sort(clean_scores)[-_rank(len(clean_scores), rate)])


def false_alarm_range(texts: int, rate: float) -> tuple[float, float]:
    """Where one guard's own rate lies nine times in ten. It has a beta distribution."""
    from scipy.stats import beta

    rank = _rank(texts, rate)
    low, high = beta.interval(RANGE_LEVEL, rank, texts + 1 - rank)
    return float(low), float(high)


def _rank(texts: int, rate: float) -> int:
    """The threshold's, counted from 1 at the top. Fractions keep 0.29 * 100 from being 28.99."""
    if texts < fewest_texts(rate):
        raise ValueError(f"{texts} texts are too few for a rate of {rate}")
    return math.floor((texts + 1) * Fraction(str(rate)))
