"""The claims, and their comparisons as rows of `metrics.csv`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from residue.study.claims import comparisons
from residue.study.claims.comparisons import FOOLING_PERCENTS, SIGN, Comparisons
from residue.study.claims.evidence import Evidence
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


def _against_baselines(probe: str, stem: str, statement: str) -> Claim:
    return Claim(
        statement,
        partial(comparisons.against_baselines, probe, stem),
        {
            stem: Check(f"AUROC: {probe} against {{detector}}"),
            f"{stem}_f1": Check(f"Best F1: {probe} against {{detector}}", counts=False),
        },
        f"{probe}, perplexity, fgws, mahalanobis and uncertainty on a text task",
    )


def _mahalanobis_leads(in_paper: bool, stem: str, where: str) -> Claim:
    label = "AUROC on {cell}: mahalanobis against residue"
    return Claim(
        f"{'' if in_paper else 'Ours: '}Mahalanobis leads on continuous attacks, {where}",
        partial(comparisons.mahalanobis_on_continuous, in_paper, stem),
        {stem + form: Check(label, counts=not form) for form in ("", SIGN)},
        f"mahalanobis on the paper's PGD, {where}",
    )


def _transfers(appended: bool, metric: str, attacks: str) -> Claim:
    return Claim(
        f"{'The' if appended else 'Ours: the'} detector transfers to {attacks}",
        partial(comparisons.transfers, appended, metric),
        {metric: Check("AUROC on {cell}: fitted on {fitted_on} against its own fit", -0.05)},
        f"transfer on a text task with {attacks}",
        by_majority=True,
    )


def _against_word_counts(probe: str, stem: str, statement: str) -> Claim:
    sides = f"{probe} against {WORD_COUNTS}"
    return Claim(
        statement,
        partial(comparisons.against_word_counts, probe, stem),
        {
            stem: Check(f"AUROC: {sides}"),
            f"{stem}_harmless": Check(f"Harmless swaps flagged: {sides}", counts=False),
        },
        f"{probe} and {WORD_COUNTS} on a text task",
    )


_HALF = "Impact: half of the plain attack's against that of {cell}"
_KEPT = "AUROC of {detector}: on {cell} against halfway from chance to that on the main attack"

CLAIMS = {
    "1a": _against_baselines(
        PAPERS_DETECTOR, "claim1", "The paper's probe beats the paper's baselines"
    ),
    "1b": _against_baselines(
        CONVERGED, "claim1_converged", "Ours: a converged probe beats the paper's baselines"
    ),
    "2a": Claim(
        "The best central window of components shows more residue than either end",
        comparisons.central_window,
        {
            f"claim2_{end}": Check(f"AUROC: the best central window against the {end}")
            for end in ("first", "last")
        },
        "the estimates of a text task's window sweep, over three windows or more",
    ),
    "2b": Claim(
        "So does the central subspace as a whole, at equal dimensions",
        comparisons.central_subspace,
        {
            f"claim2_{a}_{b}": Check(f"AUROC: {SUBSPACES[a]} against {SUBSPACES[b]}", counts=counts)
            for a, b, counts in comparisons.SUBSPACE_PAIRS
        },
        "the probes on a text task's subspaces",
    ),
    "3": Claim(
        "Only discrete attacks leave a residue",
        comparisons.discrete_against_continuous,
        {
            f"claim3_{rate}{form}": Check(
                f"AUROC at {words}: the main attack against {{cell}}",
                counts=rate == "matched" and not form,
            )
            for form in ("", SIGN)
            for rate, words in (
                ("matched", "one fooling rate"),
                *((f"at_{percent}", f"{percent}% fooled") for percent in FOOLING_PERCENTS),
            )
        },
        "a discrete attack, and the matched form of the paper's PGD",
    ),
    "4a": _mahalanobis_leads(True, "claim4", "on the tasks where the paper tried it"),
    "4b": _mahalanobis_leads(False, "claim4_other", "on other tasks"),
    "5a": Claim(
        "Avoiding the detector, at its threshold of the best F1, costs the paper's attacker most "
        "of its strength",
        comparisons.cost_of_avoiding,
        {
            "claim5_avoiding": Check(_HALF),
            "claim5_avoiding_at_5": Check(
                "The same at 5% false alarms, on the texts of {cell}", counts=False
            ),
        },
        "the avoiding form of a main attack",
    ),
    "5b": Claim(
        "Ours: avoiding the detector, at 5% false alarms, costs an adaptive attacker most of its "
        "strength",
        comparisons.cost_of_adapting,
        {"claim5_adaptive": Check(_HALF)},
        "the adaptive form of a main attack, against residue",
    ),
    "6a": _transfers(False, "claim6", "other attacks that swap words"),
    "6b": _transfers(True, "claim6_appended", "attacks that append words"),
    "7a": _against_word_counts(
        PAPERS_DETECTOR, "claim7", "Ours: the paper's probe sees more than odd words"
    ),
    "7b": _against_word_counts(
        CONVERGED, "claim7_converged", "Ours: a converged probe sees more than odd words"
    ),
    "8": Claim(
        "Ours: fitting on the scored pairs changes little",
        comparisons.in_sample_against_held_out,
        {"claim8": Check("AUROC of residue: in sample against held out", -0.02, 0.02)},
        "a main attack that succeeds",
    ),
    "9": Claim(
        "Ours: the residue survives on attacks that keep the meaning",
        comparisons.on_constrained_attacks,
        {
            "claim9_kept": Check(_KEPT),
            "claim9_confidence": Check(f"AUROC on {{cell}}: {CONVERGED} against {{detector}}"),
            "claim9_kept_recipe": Check(_KEPT, counts=False),
            "claim9_words": Check(
                f"AUROC on {{cell}}: {CONVERGED} against {{detector}}", counts=False
            ),
        },
        f"{CONVERGED} and max_softmax on saliency_constrained",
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
        for comparison in claim.compare(evidence, task)
        for estimate in comparison.estimates(seeds[task])
    ]
    estimates = rounded(tabulate(estimate for _, estimate in found))
    return summarise(estimates.assign(task=[task for task, _ in found], seed=None))
