"""Score the detector that was fitted on one attack against another."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace

import numpy as np

from residue.detectors.base import Detector
from residue.detectors.features import Pairs
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import Estimate
from residue.study.evaluation.protocols import paired
from residue.study.evaluation.refitting import with_refits

METRICS = ("best_f1", "auroc")
OPENING_CHARACTERS = 100


def opening(text: str) -> str:
    """Equal for two copies of a text, even if one was cut short or had its spacing changed."""
    return re.sub(r"\W", "", text).casefold()[:OPENING_CHARACTERS]


def transfer(
    fits: Sequence[Mapping[str, Detector | None]],
    scored: Pairs,
    boot: Bootstrap,
    seen: Mapping[str, Set[str]],
) -> list[Estimate]:
    """One column of the matrix. `fits` has the fits, then each refit, by attack and budget.

    A log's texts are split otherwise than the task's. So for each detector that was fitted on
    texts of another origin, `seen` has their openings, and it is not scored on those.
    """
    successful = scored[scored.successful]

    def judge(refit: int, some: Bootstrap) -> list[Estimate]:
        return list(_column(fits[refit], successful, some, seen))

    return with_refits(judge, boot, len(fits) - 1)


def _column(
    fitted: Mapping[str, Detector | None],
    successful: Pairs,
    boot: Bootstrap,
    seen: Mapping[str, Set[str]],
) -> Iterator[Estimate]:
    for name, detector in fitted.items():
        pairs = successful
        if name in seen:
            unseen = [opening(text) not in seen[name] for text in pairs.originals.texts]
            pairs = pairs[np.array(unseen, bool)]
        if detector is None:
            estimates = [Estimate(one, note="no successful attack to fit on") for one in METRICS]
        else:
            attacked, originals = detector.score(pairs.attacked), detector.score(pairs.originals)
            estimates = paired(attacked, originals, pairs.originals.ids, boot)
        for estimate in estimates:
            if estimate.metric in METRICS:
                yield replace(estimate, protocol="paper", fitted_on=name)
