"""Intervals that hold what another sample of fitting texts, or another shuffle, would change."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from residue.detectors.base import CannotFit, Detector
from residue.detectors.features import Pairs
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import Estimate
from residue.study.evaluation.fitting import Fit, fitting_data
from residue.study.evaluation.protocols import NO_SUCCESS, paired

# From the number of a refit, or 0 for the fit itself, to its estimates in the given resamples.
Judge = Callable[[int, Bootstrap], list[Estimate]]


def with_refits(judge: Judge, boot: Bootstrap, refits: int) -> list[Estimate]:
    """The fit's estimates, with the resamples dealt out among the refits.

    A resample has only 63% of the distinct texts, so refits do worse than the fit on average. Only
    their differences from one another count. One that cannot be made leaves its resamples as they
    were.
    """
    estimates = judge(0, boot)
    turns = {}
    for refit in range(1, refits + 1):
        with suppress(CannotFit):
            own = np.arange(refit, boot.resamples + 1, refits)
            turns[refit] = own, {_key(one): one.draws for one in judge(refit, boot.only(own))}

    def widened(estimate: Estimate) -> Estimate:
        found = [(own, draws.get(_key(estimate), [np.nan])) for own, draws in turns.values()]
        found = [(own, draws) for own, draws in found if len(draws) > 1 and np.isfinite(draws[0])]
        if len(estimate.draws) == 1 or len(found) < 2:
            return estimate
        shift, merged = (
            estimate.draws[0] - np.mean([one[0] for _, one in found]),
            estimate.draws.copy(),
        )
        for own, draws in found:
            merged[own] = draws[1:] + shift
        return replace(estimate, draws=merged)

    return list(map(widened, estimates))


def refitted_auroc(
    detector: Detector, fitting: Pairs, scored: Pairs, seed: int, boot: Bootstrap, refits: int
) -> Estimate:
    """Under the protocol `paper`, for a detector that learns from pairs."""

    def judge(refit: int, own: Bootstrap) -> list[Estimate]:
        fitted = Fit(detector)(fitting_data(fitting, fitting.originals, seed, refit))
        scores = fitted.score(scored.attacked), fitted.score(scored.originals)
        return [one for one in paired(*scores, scored.originals.ids, own) if one.metric == "auroc"]

    if not len(scored):
        return Estimate("auroc", n=0, note=NO_SUCCESS)
    try:
        return with_refits(judge, boot, refits)[0]
    except CannotFit as error:
        return Estimate("auroc", note=str(error))


def _key(estimate: Estimate) -> tuple[str, ...]:
    return estimate.metric, estimate.protocol, estimate.detector, estimate.fitted_on
