"""Intervals that hold what another sample of fitting texts, or another shuffle, would change."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from residue.detectors.base import CannotFit, Detector, FittingData
from residue.detectors.features import Pairs
from residue.stats.bootstrap import Bootstrap
from residue.stats.intervals import limits, over_refits
from residue.study.evaluation.estimates import Estimate
from residue.study.evaluation.fitting import Fit
from residue.study.evaluation.protocols import NO_SUCCESS, paired

# From the scores [fits, inputs] of attacks and of clean inputs, to estimates.
Judge = Callable[[np.ndarray, np.ndarray, Bootstrap], list[Estimate]]


def with_refits(
    judge: Judge, attacked: np.ndarray, clean: np.ndarray, boot: Bootstrap
) -> list[Estimate]:
    """The estimates of the first fit, with the doubt that the others show.

    A resample has only 63% of the distinct texts, so refits do worse than the fit on average. Only
    their differences from one another count.
    """
    estimates = judge(attacked[:1], clean[:1], boot)
    if len(attacked) == 1:
        return estimates
    return [
        replace(own, draws=over_refits(own.draws, again.draws, limits(own.metric)))
        for own, again in zip(estimates, judge(attacked[1:], clean[1:], Bootstrap(0)), strict=True)
    ]


def paired_with_refits(
    attacked: np.ndarray, originals: np.ndarray, ids: np.ndarray, boot: Bootstrap
) -> list[Estimate]:
    return with_refits(lambda a, b, some: paired(a, b, ids, some), attacked, originals, boot)


def refitted_auroc(
    detector: Detector, fitting: Pairs, scored: Pairs, seed: int, boot: Bootstrap, refits: int
) -> Estimate:
    """Under the protocol `paper`, for a detector that learns from pairs."""
    if not len(scored):
        return Estimate("auroc", n=0, note=NO_SUCCESS)
    try:
        fitted = Fit(detector).with_refits(FittingData(fitting, fitting.originals, seed), refits)
    except CannotFit as error:
        return Estimate("auroc", note=str(error))
    scores = fitted.score(scored.attacked), fitted.score(scored.originals)
    found = paired_with_refits(*scores, scored.originals.ids, boot)
    return next(one for one in found if one.metric == "auroc")
