"""The verdicts, alone and with the comparisons behind them."""

import math
from typing import Any

from residue.study.claims.catalogue import CLAIMS, Check, Claim
from residue.study.claims.pairing import SIDES
from residue.study.claims.verdicts import counts, judge_claim, judge_interval
from residue.study.report.layout import INTERVALS, Rows, StudyLayout
from residue.study.report.results import Results
from residue.study.report.table import Entry

NUMBERS = ["A", "B", "A minus B", "n", "Claimed"]


def _study(results: Results) -> str:
    return results.config["study"] + " (dev)" * (results.config["score_on"] == "dev")


def _verdicts(results: Results) -> Rows:
    for number, claim in CLAIMS.items():
        judged = judge_claim(claim, results.metrics)
        yield [f"{number}. {claim.statement}", judged.verdict, judged.reason]


def _comparisons(results: Results) -> Rows:
    study, blank = _study(results), [None] * len(NUMBERS)
    for number, claim in CLAIMS.items():
        judged = judge_claim(claim, results.metrics)
        summary = f"{claim.statement}. {judged.reason}"
        yield ["Overall", number, summary, *blank, judged.verdict, study]
        found = results.metrics[results.metrics.metric.isin(claim.checks)]
        for task, own in found.groupby("task", sort=False):
            title, rows = results.title(str(task)), list(own.itertuples())
            for row in rows:
                yield [title, number, *_comparison(results, claim, row), study]
            if task in judged.tasks and sum(counts(claim, row) for row in rows) > 1:
                rule = "Most of these" if claim.by_majority else "All of these together"
                yield [title, number, rule, *blank, judged.tasks[str(task)], study]


def _comparison(results: Results, claim: Claim, row: Any) -> list[Entry]:
    check = claim.checks[row.metric]
    a, b, difference = (
        results.get(row.task, row.metric + end, row.cell, row.detector, "", row.fitted_on)
        for end in (*SIDES, "")
    )
    label = check.label.format(cell=row.cell, detector=row.detector, fitted_on=row.fitted_on)
    verdict = judge_interval(check, row.low, row.high) if counts(claim, row) else "not counted"
    return [label, a, b, difference, difference.n, _claimed(check), verdict]


def _claimed(check: Check) -> str:
    if not check.counts:
        return ""
    if math.isinf(check.below):
        return f"above {check.above:g}"
    return f"from {check.above:g} to {check.below:g}"


VERDICTS = StudyLayout(
    "Verdicts: What this study says of each claim",
    "A claim takes the verdict of more than half of the tasks that measured it, and is otherwise "
    "undecided. The verdicts are about this study's models and samples, so read them with the "
    "list of how those differ from the paper's.",
    ["Claim", "Verdict", "Why"],
    _verdicts,
)
COMPARISONS = StudyLayout(
    "Claims: Each verdict, with the numbers behind it",
    "Look at where the interval of A minus B lies. A comparison holds if all of it is in the "
    "claimed range, fails if all of it is outside, and is otherwise undecided. Both sides share "
    "their seeds and resamples, and n is that of the smaller. Overall, a claim takes the verdict "
    "of more than half of the tasks that measured it. Impact is the fooling rate, or a "
    f"regression's score gain. {INTERVALS}",
    ["Dataset", "Claim", "Comparison", *NUMBERS, "Verdict", "Study"],
    _comparisons,
)
