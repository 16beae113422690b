"""Our number for one of the paper's cells, measured as the paper measured it, with the paper's."""

from dataclasses import replace

from residue.study.claims.recorded import ALL_INPUTS
from residue.study.report import paper
from residue.study.report.results import Results, Value
from residue.study.report.table import Beside

ONLY_SUCCESSES = "over the successful attacks only, which is all that this study stored"


def beside(
    results: Results,
    task: str,
    metric: str,
    cell: str = "",
    detector: str = "",
    fitted_on: str = "",
) -> Beside:
    """The paper counts the successes of a discrete attack, and all inputs of a continuous one."""
    is_continuous = bool(cell) and results.kind(task, cell.partition("-")[0]).continuous
    theirs = paper.figure(task, metric, cell, detector, fitted_on)
    if detector:
        protocol = ALL_INPUTS if is_continuous else "paper"
        return Beside(results.get(task, metric, cell, detector, protocol, fitted_on), theirs)
    ours = results.get(task, metric, cell)
    if is_continuous and metric in paper.SIZE_METRICS and not results.is_regression(task):
        if (every := results.get(task, metric, cell, "", ALL_INPUTS)) != Value():
            ours = every
        elif ours.value is not None:
            ours = replace(ours, note="; ".join(filter(None, [ONLY_SUCCESSES, ours.note])))
    return Beside(ours, theirs)
