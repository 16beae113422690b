"""Score the detector that was fitted on one attack against another."""

import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace

import numpy as np

from residue.detectors.features import Pairs
from residue.stats.bootstrap import Bootstrap
from residue.study.evaluation.estimates import Estimate
from residue.study.evaluation.fitting import Fitted
from residue.study.evaluation.refitting import paired_with_refits

METRICS = ("best_f1", "auroc")
OPENING_CHARACTERS = 100


def opening(text: str) -> str:
    """Equal for two copies of a text, even if one was cut short or had its spacing changed."""
    return re.sub(r"\W", "", text).casefold()[:OPENING_CHARACTERS]


def transfer(
    fits: Mapping[str, Fitted | None], scored: Pairs, boot: Bootstrap, seen: Mapping[str, Set[str]]
) -> Iterator[Estimate]:
    """One column of the matrix. `fits` goes by attack and budget.

    A log's texts are split otherwise than the task's. So for each detector that was fitted on
    texts of another origin, `seen` has their openings, and it is not scored on those.
    """
    successful = scored[scored.successful]
    for name, fitted in fits.items():
        pairs = successful
        if name in seen:
            unseen = [opening(text) not in seen[name] for text in pairs.originals.texts]
            pairs = pairs[np.array(unseen, bool)]
        if fitted is None:
            estimates = [Estimate(one, note="no successful attack to fit on") for one in METRICS]
        else:
            attacked, originals = fitted.score(pairs.attacked), fitted.score(pairs.originals)
            estimates = paired_with_refits(attacked, originals, pairs.originals.ids, boot)
        for estimate in estimates:
            if estimate.metric in METRICS:
                yield replace(estimate, protocol="paper", fitted_on=name)
