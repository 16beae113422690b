"""The verdicts, alone and with the comparisons behind them."""

import math
from typing import Any

from residue.study.claims.catalogue import CLAIMS, Check, Claim
from residue.study.claims.comparisons import BASELINES, CONSTRAINED, LOW_CONFIDENCE
from residue.study.claims.pairing import SIDES
from residue.study.claims.verdicts import counts, judge_claim, judge_interval
from residue.study.config.keys import (
    ADAPTIVE,
    AVOIDING,
    CONVERGED,
    HARMLESS,
    PAPERS_DETECTOR,
    WORD_COUNTS,
)
from residue.study.config.selection import continuous
from residue.study.needs import estimates
from residue.study.needs.estimates import detections, impacts
from residue.study.needs.job import Job
from residue.study.report.layout import INTERVALS, Rows, filled
from residue.study.report.results import Results
from residue.study.report.table import Entry, Table
from residue.study.report.tables.detection import TRANSFER
from residue.study.report.view import View

NUMBERS = ["A", "B", "A minus B", "n", "Claimed"]


def verdicts(results: Results) -> Table:
    """For the top of the report."""
    rows = []
    for number, claim in CLAIMS.items():
        judged = judge_claim(claim, results.metrics)
        rows.append([f"{number}. {claim.statement}", judged.verdict, judged.reason])
    return Table(
        "Verdicts: What this study says of each claim",
        "A claim takes the verdict of more than half of the tasks that measured it, and is "
        "otherwise undecided. The verdicts are about this study's models and samples, so read them "
        "with the list of how those differ from the paper's.",
        ["Claim", "Verdict", "Why"],
        rows,
    )


def _files(run: Job) -> list[str]:
    main, strong = run.task.main_attack, continuous(run.task)
    files = impacts(run, [main, main + AVOIDING, *strong])
    files += detections(run, [main], [PAPERS_DETECTOR])
    if not run.task.dataset.grades:
        files += detections(run, strong, [PAPERS_DETECTOR, "mahalanobis"])
        files += estimates.matched(run)
    if run.task.victim:
        files += detections(run, [main], [*BASELINES, CONVERGED, WORD_COUNTS])
        files += estimates.windows(run) + estimates.subspaces(run)
        probes = [PAPERS_DETECTOR, CONVERGED, WORD_COUNTS]
        files += detections(run, [CONSTRAINED], [*probes, LOW_CONFIDENCE])
        files += estimates.evasions(run, [main + ADAPTIVE], [PAPERS_DETECTOR])
        files += estimates.harmless(run, probes)
        others = set(run.task.plain_attacks) - {main, HARMLESS, *strong}
        files += TRANSFER.shows(run) if others else []
    return files


def _comparisons(results: Results) -> Rows:
    study = results.config["study"] + " (dev)" * (results.config["score_on"] == "dev")
    blank = [None] * len(NUMBERS)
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


class ByClaim(View):
    """Its rows go claim by claim, and not task by task."""

    def fill(self, results: Results) -> Table:
        columns = ["Claim", "Comparison", *NUMBERS, "Verdict", "Study"]
        return filled(self, results, results.tasks, columns, list(_comparisons(results)))


COMPARISONS = ByClaim(
    "Claims: Each verdict, with the numbers behind it",
    "Look at where the interval of A minus B lies. A comparison holds if all of it is in the "
    "claimed range, fails if all of it is outside, and is otherwise undecided. Both sides share "
    "their seeds and resamples, and n is that of the smaller. Overall, a claim takes the verdict "
    "of more than half of the tasks that measured it. Impact is the fooling rate, or a "
    f"regression's score gain. {INTERVALS}",
    shows=_files,
)
