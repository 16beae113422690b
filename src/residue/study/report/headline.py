"""A study's main result, in a sentence for each task."""

from collections import Counter

from residue.study.claims.catalogue import CLAIMS
from residue.study.claims.verdicts import OUTCOMES, judge_claim
from residue.study.config.keys import PAPERS_DETECTOR
from residue.study.report.results import Results, Value


def headline(results: Results) -> list[str]:
    lines = []
    for task in results.tasks:
        cell, metric = results.main_cell(task), results.impact_metric(task)
        impact = _number(results.get(task, metric, cell))
        auroc = _number(results.get(task, "auroc", cell, PAPERS_DETECTOR, "paper"))
        lines.append(
            f"{results.title(task)}: {cell} has a {metric.replace('_', ' ')} of {impact}, and "
            f"{PAPERS_DETECTOR} detects it with an AUROC of {auroc}."
        )
    return [*lines, "Brackets hold 95% intervals. An AUROC of 0.5 is chance, and 1 is perfect."]


def finding(results: Results) -> str:
    """What the whole study found, in a sentence or two."""
    tally = Counter(judge_claim(claim, results.metrics).verdict for claim in CLAIMS.values())
    each = ", ".join(f'"{one}" for {tally[one]}' for one in OUTCOMES if tally[one])
    verdicts = f"Of the {len(CLAIMS)} claims, the verdict is {each}."
    found = (
        results.get(task, "auroc", results.main_cell(task), PAPERS_DETECTOR, "paper").value
        for task in results.text_tasks
    )
    if not (aurocs := [one for one in found if one is not None]):
        return verdicts
    span = " to ".join(dict.fromkeys(f"{end(aurocs):.2f}" for end in (min, max)))
    tasks = f"{len(aurocs)} text task{'s' * (len(aurocs) > 1)}"
    return (
        f"On {tasks}, the paper's probe tells attacked texts from their originals with an AUROC of "
        f"{span}, where 0.5 is chance and 1 is perfect. {verdicts}"
    )


def _number(found: Value) -> str:
    if found.value is None or found.low is None:
        return f"none ({found.note})" if found.note else "none"
    return f"{found.value:.2f} [{found.low:.2f}, {found.high:.2f}]"
