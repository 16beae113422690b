"""The learning curve: a detector's AUROC against the number of pairs that it is fitted on."""

from collections.abc import Iterator

import numpy as np

from residue.detectors.base import Detector
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import curve_point
from residue.study.evaluation.fitting import Trial
from residue.study.evaluation.refitting import refitted_auroc

CURVE = "learning_"  # The detector's name follows.
FEWEST_PAIRS = 25


def pair_counts(available: int) -> list[int]:
    """Each is twice the one before, and the last is all."""
    doublings = (FEWEST_PAIRS * 2**step for step in range(available.bit_length()))
    return [*(count for count in doublings if count < available), available] if available else []


def learning_curve(
    name: str, detector: Detector, trial: Trial, boot: Bootstrap, refits: int
) -> Iterator[dict]:
    """The pairs are in a random order, so each sample is the start of the next."""
    fitting, scored = (pairs[pairs.successful] for pairs in (trial.fitting, trial.scored))
    for count in pair_counts(len(fitting)):
        some = fitting[np.arange(count)]
        found = refitted_auroc(detector, some, scored, trial.seed, boot, refits)
        if not np.isnan(found.draws[0]):
            yield curve_point(CURVE + name, count, found.draws, "auroc", found.n)
