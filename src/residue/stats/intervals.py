"""From draws to 95% intervals, and the draws that also hold other fits and other seeds."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

LEVEL = 0.95
TAIL = (1 - LEVEL) / 2
# On pairs, flagging everything already gives an F1 of 2/3.
BEST_F1 = re.compile(r"best_f1|claim.*_f1_[ab]")
F1_GAP = re.compile(r"claim.*_f1")
SHARE = re.compile(
    r"(window_|subspace_)?auroc(?!_minus).*|.*accuracy|fooling_rate.*|[tf]pr_at_\d+|.*_flagged"
    r"|share_.*|claim(?!5|3_size).*_[ab]"
)
SIGNED = re.compile(r"pcc|similarity|auroc_minus_.*|claim(?!5|3_size).*")
POSITIVE = re.compile(r"n_sigma|l(2|inf)_error.*|mean_queries|perplexity_ratio|claim3_size.*_[ab]")
FEWEST_TO_TRIM = 5  # Refits.

Limits = tuple[float, float]


@cache
def limits(metric: str) -> Limits:
    """The values that it can take."""
    known = {BEST_F1: (2 / 3, 1), SHARE: (0, 1), SIGNED: (-1, 1), POSITIVE: (0, np.inf)}
    return next((known[names] for names in known if names.fullmatch(metric)), (-np.inf, np.inf))


def interval(draws: np.ndarray, metric: str = "", n: int | None = None) -> tuple[float, float]:
    """The percentile interval, except where that misleads. `n` counts the inputs behind it.

    Noise can only raise a maximum, in each resample just as on the data. Reflecting the percentiles
    about the value turns that bias the right way. A best F1 at its floor has nowhere to be
    reflected to, so its interval takes in the percentiles as well. So does that of a difference of
    two, whose biases need not cancel.
    """
    resampled = draws[1:][np.isfinite(draws[1:])]
    if np.isnan(draws[0]) or not len(resampled):
        return np.nan, np.nan
    value = draws[0]
    ends = [value, *np.quantile(resampled, [TAIL, 1 - TAIL])]
    if BEST_F1.fullmatch(metric) or F1_GAP.fullmatch(metric):
        ends += [2 * value - end for end in ends]
    lowest, highest = limits(metric)
    if n and lowest >= 0 and highest == 1:
        # No resample holds a kind of input that the data lack. By Clopper and Pearson, such inputs
        # could still be this share of all. So a value at a limit is never known exactly.
        unseen = 1 - TAIL ** (1 / n)
        if max(ends) - min(ends) < 1e-4 or _is_at_a_limit(value, (lowest, highest)):
            ends += [value - unseen, value + unseen]
    low, high = (min(max(end, lowest), highest) for end in (min(ends), max(ends)))
    return float(low) + 0, float(high) + 0  # Adding nothing turns -0 into 0.


def with_unseen(draws: np.ndarray, n: int | None, seed: int, within: Limits) -> np.ndarray:
    """A share at a limit, or that no resample moves, gains the doubt that `interval` gives it.

    So a difference of such shares is not known exactly either.
    """
    resampled = draws[1:]
    if not (n and len(resampled) and within[1] == 1):
        return draws
    if np.ptp(resampled) >= 1e-4 and not _is_at_a_limit(draws[0], within):
        return draws
    levels = _levels(len(resampled), seed)
    unseen = np.sign(levels - 0.5) * (1 - np.minimum(levels, 1 - levels) ** (1 / n))
    return np.r_[draws[0], (resampled + unseen).clip(*within)]


def over_refits(draws: np.ndarray, refits: np.ndarray, within: Limits) -> np.ndarray:
    """A fit's draws, which also hold how far the values of its refits lie from one another.

    The resamples take the refits' deviations in turn. The best and the worst refit count as the
    next ones do, so that no single one sets a limit. What that takes from the spread of normal
    values is given back, and each deviation is divided as in Student's t, since few refits tell
    their spread only roughly.
    """
    from scipy.special import ndtri

    values = _angles(refits[np.isfinite(refits)], within)
    if (count := len(values)) < 2 or len(draws) == 1 or not np.ptp(values):
        return draws
    trimmed = int(count >= FEWEST_TO_TRIM)
    normal = ndtri((np.arange(count) + 0.625) / (count + 0.25))  # Blom's expected normal values.
    values, normal = (one.clip(*np.sort(one)[[trimmed, -1 - trimmed]]) for one in (values, normal))
    deviations = np.resize(values - values.mean(), len(draws) - 1) / normal.std()
    return _moved(draws, deviations * _doubts(count - 1 - 2 * trimmed, len(deviations)), within)


def over_seeds(seeds: Sequence[np.ndarray], within: Limits) -> np.ndarray:
    """The draws of the mean, which also hold how far a mean over other seeds might lie.

    Each resample gains Student's t times the standard error of the seeds' values. Resampling the
    seeds would not do: with three, no interval could reach past the lowest or the highest.
    """
    count = min(map(len, seeds))  # They may have been run with different numbers of resamples.
    table = np.stack([draws[:count] for draws in seeds]).astype(float)
    if len(seeds) == 1 or count == 1:
        return table.mean(0)
    error = _angles(table[:, 0], within).std(ddof=1) / np.sqrt(len(seeds))
    return _moved(table.mean(0), error * _students(len(seeds) - 1, count - 1), within)


def _is_at_a_limit(value: float, within: Limits) -> bool:
    return any(abs(value - limit) <= 1e-4 for limit in within)


# These two cost more than all else in an interval, and a study asks for few different ones.
@cache
def _doubts(freedom: int, count: int) -> np.ndarray:
    """How many times as large as the measured spread the true one may be, for each resample."""
    from scipy.special import chdtri

    return np.sqrt(freedom / chdtri(freedom, _levels(count, 3)))


@cache
def _students(freedom: int, count: int) -> np.ndarray:
    """A value of Student's t for each resample."""
    from scipy.special import stdtrit

    return stdtrit(freedom, _levels(count, 0))


def _angles(values: np.ndarray, within: Limits) -> np.ndarray:
    """The arcsine scale, on which a share varies as much near its limits as in the middle.

    Unlike the logit, it is finite at the limits themselves. A range with an open end has none.
    """
    if np.isinf(span := within[1] - within[0]):
        return values
    return np.arcsin(np.sqrt(((values - within[0]) / span).clip(0, 1)))


def _moved(draws: np.ndarray, steps: np.ndarray, within: Limits) -> np.ndarray:
    """Each resample by its step on that scale, and never past a limit."""
    moved = _angles(draws[1:], within) + steps
    if np.isfinite(span := within[1] - within[0]):
        moved = within[0] + span * np.sin(moved.clip(0, np.pi / 2)) ** 2
    return np.r_[draws[0], moved.clip(*within)]


def _levels(count: int, seed: int) -> np.ndarray:
    """Evenly spaced probabilities, shuffled."""
    return (np.random.default_rng(seed).permutation(count) + 0.5) / count
