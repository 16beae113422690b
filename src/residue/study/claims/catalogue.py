"""The claims, and their comparisons as rows of `metrics.csv`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from residue.study.claims import comparisons, continuous
from residue.study.claims.continuous import FOOLING_PERCENTS, SIGN
from residue.study.claims.evidence import Evidence
from residue.study.claims.pairing import Comparisons
from residue.study.config.keys import CONVERGED, PAPERS_DETECTOR, WORD_COUNTS
from residue.study.evaluation.estimates import rounded, summarise, tabulate

SUBSPACES = {
    "central": "random directions of the whole centre",
    "first": "the first window",
    "last": "the last window",
    "whole_centre": "the whole centre",
    **{f"{place}_third": f"the {place} third" for place in ("first", "middle", "last")},
}


@dataclass(frozen=True)
class Check:
    """One kind of comparison. The claim is that A minus B lies between `above` and `below`.

    Its texts may name the `cell`, `attack`, `detector` and `fitted_on` of a row of `metrics.csv`.
    """

    label: str  # A against B.
    line: str = ""  # Its row in the grid. One that has none is shown, and gets no result.
    above: float = 0
    below: float = math.inf
    ours: bool = False  # It extends a claim of the paper, and has no say in that claim's verdict.


@dataclass(frozen=True)
class Claim:
    statement: str
    compare: Sequence[Callable[[Evidence, str], Comparisons]]
    checks: dict[str, Check]  # By metric.
    needs: str  # What a study must run for it.
    ours: bool = False


_HALF = "Impact: half of the plain attack's against that of {cell}"
_KEPT = "AUROC of {detector}: on {cell} against halfway from chance to that on the main attack"
_OWN_FIT = "AUROC on {cell}: fitted on {fitted_on} against its own fit"
_RIVAL = f"AUROC on {{cell}}: {CONVERGED} against {{detector}}"
_SURFACE = "AUROC on {cell}: residue against {detector}"
_PROBES = {"": PAPERS_DETECTOR, "_converged": CONVERGED}
_MAHALANOBIS = "of {cell}: mahalanobis against residue"

CLAIMS = {
    "1": Claim(
        "The probe beats the paper's four baselines",
        [
            partial(comparisons.against_baselines, probe, f"claim1{end}")
            for end, probe in _PROBES.items()
        ],
        {
            "claim1_f1": Check("Best F1: residue against {detector}", "It beats {detector}"),
            "claim1": Check("AUROC: residue against {detector}"),
            "claim1_converged_f1": Check(f"Best F1: {CONVERGED} against {{detector}}"),
            "claim1_converged": Check(f"AUROC: {CONVERGED} against {{detector}}"),
        },
        "perplexity, fgws, mahalanobis and uncertainty on a text task",
    ),
    "2": Claim(
        "The residue lies in the central principal components",
        [comparisons.central_window, comparisons.central_subspace],
        {
            **{
                f"claim2_{end}": Check(
                    f"AUROC: the best central window against the {end}",
                    f"The best central window beats the {end}",
                )
                for end in ("first", "last")
            },
            **{
                f"claim2_{a}_{b}": Check(
                    f"AUROC: {SUBSPACES[a]} against {SUBSPACES[b]}",
                    f"Random central directions beat {SUBSPACES[b]}" * (a == "central"),
                    ours=True,
                )
                for a, b in comparisons.SUBSPACE_PAIRS
            },
        },
        "a text task's window sweep, over three windows or more",
    ),
    "3": Claim(
        "Only discrete attacks, such as word swaps, leave a residue",
        [continuous.sizes, continuous.detection, continuous.at_equal_strength],
        {
            "claim3_size_n_sigma": Check(
                "N sigma: the main attack against {cell} on all inputs",
                "They leave more residue than PGD, the continuous attack",
            ),
            "claim3_f1": Check(
                "Best F1 of residue: the main attack against {cell} on all inputs",
                "The probe detects them better than it detects PGD",
            ),
            "claim3_none_f1": Check(
                "Best F1: flagging everything against residue on {cell}, on all inputs",
                "The probe does not detect PGD",
                above=-0.05,
            ),
            "claim3_size_l2_error": Check(
                "l2 error by position: the main attack against {cell} on all inputs"
            ),
            "claim3_size_l2_error_aligned": Check(
                "l2 error by word: the main attack against {cell} on all inputs"
            ),
            "claim3_successes": Check(
                "AUROC of residue: the main attack against the successes of {cell}"
            ),
            **{
                f"claim3_{rate}{form}": Check(f"AUROC at {words}: the main attack against {{cell}}")
                for form in ("", SIGN)
                for rate, words in (
                    ("matched", "one fooling rate"),
                    *((f"at_{percent}", f"{percent}% fooled") for percent in FOOLING_PERCENTS),
                )
            },
        },
        "a discrete attack, and the paper's PGD at the paper's epsilon, with its sizes on all "
        "inputs",
    ),
    "4": Claim(
        "The Mahalanobis distance beats the probe on continuous attacks",
        [continuous.mahalanobis],
        {
            "claim4_f1": Check(f"Best F1 on all inputs {_MAHALANOBIS}", "On PGD"),
            **{
                f"claim4{form}": Check(f"AUROC on the successes {_MAHALANOBIS}")
                for form in ("", SIGN)
            },
        },
        "mahalanobis on the paper's PGD, at the paper's epsilon",
    ),
    "5": Claim(
        "Avoiding the probe costs an attacker over half of its impact",
        [comparisons.cost_of_avoiding, comparisons.cost_of_adapting],
        {
            "claim5_avoiding": Check(_HALF, "An attacker who discards flagged edits"),
            "claim5_adaptive": Check(
                _HALF, "An attacker who searches against the score", ours=True
            ),
            "claim5_avoiding_at_5": Check(
                "Impact: half of the plain attack's against the paper's attacker at 5% false "
                "alarms, on the texts of {cell}"
            ),
        },
        "the avoiding form of a main attack",
    ),
    "6": Claim(
        "A probe that is fitted on word swaps detects other attacks too",
        [comparisons.transfers],
        {
            "claim6_appended_f1": Check(
                "Best F1 of the probe of {fitted_on}: on {cell} against on {fitted_on}",
                "It detects {attack} about as well as word swaps",
                above=-0.05,
            ),
            "claim6_appended": Check(_OWN_FIT),
            "claim6": Check(
                _OWN_FIT,
                "On {attack}, it matches a probe fitted on that attack",
                above=-0.05,
                ours=True,
            ),
        },
        "transfer on a text task with an attack that appends words",
    ),
    "7": Claim(
        "The probe sees more than a text's surface on small attacks, and as much on large ones",
        [
            partial(comparisons.against_the_surface, probe, f"claim7{end}")
            for end, probe in _PROBES.items()
        ],
        {
            "claim7_small": Check(_SURFACE, "On a small attack, it beats {detector}"),
            "claim7": Check(
                _SURFACE, "On the main attack, it is within 0.05 of {detector}", -0.05, 0.05
            ),
            "claim7_converged_small": Check(_RIVAL),
            "claim7_converged": Check(_RIVAL),
            **{
                f"claim7{end}_harmless": Check(
                    f"Harmless swaps flagged: {probe} against {WORD_COUNTS}"
                )
                for end, probe in _PROBES.items()
            },
        },
        f"{WORD_COUNTS} and perplexity on a classifier's main attack, at two budgets",
        ours=True,
    ),
    "8": Claim(
        "Fitting the probe on the scored pairs moves its AUROC by under 0.02",
        [comparisons.in_sample_against_held_out],
        {"claim8": Check("AUROC of residue: in sample against held out", "In sample", -0.02, 0.02)},
        "a main attack that succeeds",
        ours=True,
    ),
    "9": Claim(
        "The residue survives when attacks keep the meaning",
        [comparisons.on_constrained_attacks],
        {
            "claim9_kept": Check(_KEPT, "A probe keeps half of its lead over chance"),
            "claim9_confidence": Check(_RIVAL, "It beats the victim's own confidence"),
            "claim9_kept_recipe": Check(_KEPT),
            "claim9_words": Check(_RIVAL),
        },
        f"{CONVERGED} and max_softmax on saliency_constrained",
        ours=True,
    ),
}


def compare_claims(evidence: Evidence) -> pd.DataFrame:
    """Rows of `metrics.csv`. They have no seed, since each is over all the seeds that it can be."""
    seeds = evidence.estimates.groupby("task").seed.nunique()
    found = [
        (task, estimate)
        for claim in CLAIMS.values()
        for task in evidence.tasks
        if task in seeds
        for compare in claim.compare
        for comparison in compare(evidence, task)
        for estimate in comparison.estimates(seeds[task])
    ]
    estimates = rounded(tabulate(estimate for _, estimate in found))
    return summarise(estimates.assign(task=[task for task, _ in found], seed=None))
