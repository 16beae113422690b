"""The claims, and their comparisons as rows of `metrics.csv`."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from residue.study.claims import comparisons
from residue.study.claims.comparisons import FOOLING_PERCENTS, SIGN, Comparisons
from residue.study.claims.evidence import Evidence
from residue.study.evaluation.estimates import rounded, summarise, tabulate


@dataclass(frozen=True)
class Check:
    """One kind of comparison. The claim is that A minus B lies between `above` and `below`."""

    label: str  # A against B. It may name the row's `cell`, `detector` and `fitted_on`.
    above: float = 0
    below: float = math.inf
    counts: bool = True  # Or it is only shown beside those that do.


@dataclass(frozen=True)
class Claim:
    statement: str
    compare: Callable[[Evidence, str], Comparisons]
    checks: dict[str, Check]  # By metric.
    needs: str  # What a study must run for it.
    by_majority: bool = False  # Of a task's comparisons. Otherwise all must hold.


CLAIMS = {
    "1": Claim(
        "The residue beats the paper's baselines on most tasks",
        comparisons.against_baselines,
        {"claim1": Check("AUROC: residue against {detector}")},
        "perplexity, fgws, mahalanobis and uncertainty on a text task",
    ),
    "2": Claim(
        "The residue lies in the central components",
        comparisons.central_window,
        {
            f"claim2_{end}": Check(f"AUROC: the best central window against the {end}")
            for end in ("first", "last")
        },
        "the estimates of a text task's window sweep, over three windows or more",
    ),
    "3": Claim(
        "Only discrete attacks leave a residue",
        comparisons.discrete_against_continuous,
        {
            f"claim3_at_{percent}{form}": Check(
                f"AUROC at {percent}% fooled: the main attack against {{cell}}", counts=not form
            )
            for form in ("", SIGN)
            for percent in FOOLING_PERCENTS
        },
        "a discrete attack and the paper's PGD, at budgets that span 50% or 75% fooled",
    ),
    "4": Claim(
        "Mahalanobis leads on continuous attacks",
        comparisons.mahalanobis_on_continuous,
        {
            f"claim4{form}": Check("AUROC on {cell}: mahalanobis against residue", counts=not form)
            for form in ("", SIGN)
        },
        "mahalanobis on the paper's PGD, against a classifier",
    ),
    "5a": Claim(
        "Avoiding the detector costs the paper's attacker most of its strength",
        comparisons.cost_of_avoiding,
        {"claim5_avoiding": Check("Impact: half of the plain attack's against that of {cell}")},
        "the avoiding form of a main attack",
    ),
    "5b": Claim(
        "Avoiding the detector costs an adaptive attacker most of its strength",
        comparisons.cost_of_adapting,
        {"claim5_adaptive": Check("Impact: half of the plain attack's against that of {cell}")},
        "the adaptive form of a main attack, against residue",
    ),
    "6": Claim(
        "The detector transfers to other attacks",
        comparisons.transfers,
        {"claim6": Check("AUROC on {cell}: fitted on {fitted_on} against its own fit", -0.05)},
        "transfer on a text task with a second discrete attack",
        by_majority=True,
    ),
    "7": Claim(
        "Ours: the detector sees more than odd words",
        comparisons.against_word_counts,
        {
            "claim7": Check("AUROC: residue against bag_of_words"),
            "claim7_harmless": Check(
                "Harmless swaps flagged: residue against bag_of_words", counts=False
            ),
        },
        "bag_of_words on a text task",
    ),
    "8": Claim(
        "Ours: fitting on the scored pairs changes little",
        comparisons.in_sample_against_held_out,
        {"claim8": Check("AUROC of residue: in sample against held out", -0.02, 0.02)},
        "a main attack that succeeds",
    ),
}


def compare_claims(evidence: Evidence) -> pd.DataFrame:
    """Rows of `metrics.csv`. They have no seed, since each is over all the seeds that it can be."""
    seeds = evidence.estimates.groupby("task").seed.nunique()
    found = [
        (task, estimate)
        for claim in CLAIMS.values()
        for task in evidence.config["tasks"]
        if task in seeds
        for comparison in claim.compare(evidence, task)
        for estimate in comparison.estimates(seeds[task])
    ]
    estimates = rounded(tabulate(estimate for _, estimate in found))
    return summarise(estimates.assign(task=[task for task, _ in found], seed=None))
