"""A study's main result, in a sentence for each task."""

from residue.study.config import PAPERS_DETECTOR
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


def _number(found: Value) -> str:
    if found.value is None or found.low is None:
        return f"none ({found.note})" if found.note else "none"
    return f"{found.value:.2f} [{found.low:.2f}, {found.high:.2f}]"
