"""From draws to 95% intervals, and from several seeds' draws to those of their mean."""

import re
from collections.abc import Sequence

import numpy as np

LEVEL = 0.95
TAIL = (1 - LEVEL) / 2
# On pairs, flagging everything already gives an F1 of 2/3.
BEST_F1 = re.compile(r"best_f1|claim.*_f1_[ab]")
SHARE = re.compile(
    r"(window_|subspace_)?auroc(?!_minus).*|.*accuracy|fooling_rate.*|[tf]pr_at_\d+|.*_flagged"
    r"|share_.*|claim(?!5).*_[ab]"
)


def limits(metric: str) -> tuple[float, float]:
    """The values that it can take."""
    if BEST_F1.fullmatch(metric):
        return 2 / 3, 1
    return (0, 1) if SHARE.fullmatch(metric) else (0 if metric == "n_sigma" else -np.inf, np.inf)


def interval(draws: np.ndarray, metric: str = "", n: int | None = None) -> tuple[float, float]:
    """The percentile interval, except where that misleads. `n` counts the inputs behind it.

    Noise can only raise a maximum, or a mean of absolute gaps, in each resample just as on the
    data. Reflecting the percentiles about the value turns that bias the right way. A best F1 at
    its floor has nowhere to be reflected to, so its interval takes in the percentiles as well.
    """
    resampled = draws[1:][np.isfinite(draws[1:])]
    if np.isnan(draws[0]) or not len(resampled):
        return np.nan, np.nan
    ends = np.quantile(resampled, [TAIL, 1 - TAIL])
    if metric == "n_sigma":
        ends = 2 * draws[0] - ends
    elif BEST_F1.fullmatch(metric):
        ends = np.r_[ends, 2 * draws[0] - ends]
    lowest, highest = limits(metric)
    if n and highest == 1:
        # No resample holds a kind of input that the data lack. By Clopper and Pearson, such inputs
        # could still be this share of all. So a value at a limit is never known exactly.
        unseen = 1 - TAIL ** (1 / n)
        at_limits = np.isclose(draws[0], [lowest, highest], rtol=0, atol=1e-4)
        if np.ptp(ends) < 1e-4 or at_limits.any():
            ends = np.r_[ends, draws[0] - unseen, draws[0] + unseen]
    low, high = np.clip([ends.min(), ends.max()], lowest, highest)
    return float(low) + 0, float(high) + 0  # Adding nothing turns -0 into 0.


def with_unseen(draws: np.ndarray, n: int | None, seed: int) -> np.ndarray:
    """A share that no resample moves gains the doubt that `interval` would give it.

    So a difference of such shares is not known exactly either.
    """
    resampled = draws[1:]
    if not (n and len(resampled) and 0 <= draws[0] <= 1 and np.ptp(resampled) < 1e-4):
        return draws
    levels = (np.random.default_rng(seed).permutation(len(resampled)) + 0.5) / len(resampled)
    unseen = np.sign(levels - 0.5) * (1 - np.minimum(levels, 1 - levels) ** (1 / n))
    return np.r_[draws[0], (resampled + unseen).clip(0, 1)]


def over_seeds(seeds: Sequence[np.ndarray]) -> np.ndarray:
    """The draws of the mean, which also hold how far a mean over other seeds might lie.

    Each resample gains Student's t times the standard error of the seeds' values. Resampling the
    seeds would not do: with three, no interval could reach past the lowest or the highest.
    """
    count = min(map(len, seeds))  # They may have been run with different numbers of resamples.
    table = np.stack([draws[:count] for draws in seeds]).astype(float)
    mean = table.mean(0)
    if len(seeds) > 1 and count > 1:
        from scipy.special import stdtrit

        levels = (np.random.default_rng(0).permutation(count - 1) + 0.5) / (count - 1)
        error = table[:, 0].std(ddof=1) / np.sqrt(len(seeds))
        mean[1:] += error * stdtrit(len(seeds) - 1, levels)
    return mean
