"""Score the detector that was fitted on one attack against another."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from residue.detectors.base import Detector
from residue.evaluation.bootstrap import Bootstrap
from residue.evaluation.estimates import Estimate
from residue.evaluation.protocols import paired
from residue.features import Pairs

METRICS = ("best_f1", "auroc")


def transfer(
    fitted: Mapping[str, Detector | None], scored: Pairs, boot: Bootstrap
) -> Iterator[Estimate]:
    """One column of the matrix. `fitted` has a detector for each attack and budget, by name."""
    pairs = scored[scored.successful]
    for name, detector in fitted.items():
        if detector is None:
            estimates = [Estimate(one, note="no successful attack to fit on") for one in METRICS]
        else:
            attacked, originals = detector.score(pairs.attacked), detector.score(pairs.originals)
            estimates = paired(attacked, originals, pairs.originals.ids, boot)
        for estimate in estimates:
            if estimate.metric in METRICS:
                yield replace(estimate, protocol="paper", fitted_on=name)
