"""The verdicts: as a grid of claims by tasks, and with the comparisons behind them."""

import math
from dataclasses import replace
from typing import Any

from residue.study.claims.catalogue import CLAIMS, Check, Claim
from residue.study.claims.comparisons import BASELINES, CONSTRAINED, LOW_CONFIDENCE
from residue.study.claims.evidence import NOT_RUN
from residue.study.claims.pairing import SIDES
from residue.study.claims.verdicts import (
    FEWEST_PAIRS,
    MARGIN,
    Judgement,
    Result,
    combine,
    judge_claim,
    judge_row,
)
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
from residue.study.report import paper
from residue.study.report.layout import INTERVALS, Rows, filled
from residue.study.report.results import Results
from residue.study.report.table import Entry, Heading, Table
from residue.study.report.tables.detection import TRANSFER
from residue.study.report.view import View

NUMBERS = ["A", "B", "A minus B", "n", "Claimed"]
OURS = "Ours: "

Judgements = dict[str, Judgement]  # By the number of the claim.


def _grid(results: Results, judgements: Judgements) -> Table:
    """A claim that tests several things has a line for each."""
    tasks, rows = paper.in_order(results.tasks), list[list[Entry]]()

    def cells(found: list[Result]) -> list[str]:
        each = (combine(one for one in found if one.task == task) for task in tasks)
        return ["" if outcome == "not run" else outcome for outcome in each]

    for number, judged in judgements.items():
        claim = judged.claim
        lines: dict[str, list[Result]] = {}
        for one in judged.results:
            lines.setdefault(one.line if one.counts else OURS + _lower(one.line), []).append(one)
        heading, alone = Heading(f"{number}. {_statement(claim)}"), len(lines) < 2
        rows.append([heading, Heading(judged.verdict), *cells(judged.counted if alone else [])])
        if not alone and judged.results and combine(judged.results) != "not run":
            rows += [[line, combine(own), *cells(own)] for line, own in lines.items()]
    return Table(
        "",
        "A comparison holds or fails when its whole 95% interval says so. It is level when its "
        f"interval includes the claim's bound and stays within {MARGIN} of it, and it has too few "
        f"pairs when the interval is wider than that, or rests on under {FEWEST_PAIRS}. Results "
        "that disagree are mixed, and an empty cell was not run. The claims and lines that are "
        "marked as ours are not the paper's, and have no say in the verdict on one of its claims. "
        "The verdicts are about this study's models and samples.",
        ["Claim", "Verdict", *map(results.title, tasks)],
        rows,
    )


def _statement(claim: Claim) -> str:
    return OURS + _lower(claim.statement) if claim.ours else claim.statement


def _lower(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def _files(run: Job) -> list[str]:
    main, strong = run.task.main_attack, continuous(run.task)
    files = impacts(run, [main, main + AVOIDING, *strong])
    files += detections(run, [main, *strong], [PAPERS_DETECTOR])
    if not run.task.dataset.grades:
        files += detections(run, strong, ["mahalanobis"]) + estimates.matched(run)
    if run.task.victim:
        files += detections(run, [main], [*BASELINES, CONVERGED, WORD_COUNTS])
        files += estimates.windows(run) + estimates.subspaces(run)
        files += estimates.sizes(run) if strong else []
        probes = [PAPERS_DETECTOR, CONVERGED, WORD_COUNTS]
        files += detections(run, [CONSTRAINED], [*probes, LOW_CONFIDENCE])
        files += estimates.evasions(run, [main + ADAPTIVE], [PAPERS_DETECTOR])
        files += estimates.harmless(run, probes)
        others = set(run.task.plain_attacks) - {main, HARMLESS, *strong}
        files += TRANSFER.shows(run) if others else []
    return files


def _comparisons(results: Results, judgements: Judgements) -> Rows:
    study = results.config["study"] + " (dev)" * (results.config["score_on"] == "dev")
    for number, judged in judgements.items():
        claim = judged.claim
        summary = f"{_statement(claim)}. {judged.reason}"
        yield ["Overall", number, summary, *[None] * len(NUMBERS), judged.verdict, study]
        for metric, check in claim.checks.items():
            rows: list[Any] = list(results.select(metric=metric).itertuples())
            for task in paper.in_order(results.tasks):
                for row in rows:
                    if row.task == task and (check.line or not str(row.note).startswith(NOT_RUN)):
                        yield [results.title(task), number, *_numbers(results, check, row), study]


def _numbers(results: Results, check: Check, row: Any) -> list[Entry]:
    a, b, difference = (
        results.get(row.task, row.metric + end, row.cell, row.detector, "", row.fitted_on)
        for end in (*SIDES, "")
    )
    label = OURS * check.ours + check.label.format(**row._asdict())
    outcome = judge_row(check, row) or "not counted"
    return [label, a, b, difference, difference.n, _claimed(check), outcome]


def _claimed(check: Check) -> str:
    if not check.line:
        return ""
    if math.isinf(check.below):
        return f"above {check.above:g}"
    return f"from {check.above:g} to {check.below:g}"


class ByClaim(View):
    """Its rows go claim by claim, and not task by task."""

    def fill(self, results: Results) -> Table:
        columns = ["Claim", "Comparison", *NUMBERS, "Verdict", "Study"]
        judged = {number: judge_claim(claim, results.metrics) for number, claim in CLAIMS.items()}
        table = filled(self, results, results.tasks, columns, list(_comparisons(results, judged)))
        return replace(table, opening=_grid(results, judged))


COMPARISONS = ByClaim(
    "Claims: The verdict on each claim",
    "Each comparison's result follows from where the interval of A minus B lies against the "
    "claimed range. Both sides share their seeds and resamples, and n is that of the smaller. "
    f"Impact is the fooling rate, or a regression's score gain. {INTERVALS}",
    shows=_files,
)
