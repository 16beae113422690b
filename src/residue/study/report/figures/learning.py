"""The learning curves of three detectors."""

import math
from itertools import pairwise
from typing import Any

from residue.study.analysis.learning import CURVE
from residue.study.needs import estimates
from residue.study.report import paper
from residue.study.report.drawing import DETECTORS, ONE_SEED, Figure, draw_line, of_first_seed
from residue.study.report.results import Results


def _learning_panel(axes: Any, results: Results, task: str) -> None:
    rows = results.curves[
        (results.curves.task == task) & results.curves.curve.str.startswith(CURVE)
    ]
    for curve, own in rows.groupby("curve", sort=False):
        name = str(curve).removeprefix(CURVE)
        draw_line(axes, own, name, DETECTORS[name])
    axes.set(xlabel="Pairs that the detector is fitted on", ylabel="AUROC", xscale="log")
    # The last count may be so near the one before that their labels would overlap.
    counts = [one for one, after in pairwise([*sorted(set(rows.x)), math.inf]) if after > 1.4 * one]
    axes.set_xticks(counts, [f"{count:,.0f}" for count in counts])
    axes.minorticks_off()


def _with_learning_curves(results: Results) -> list[str]:
    return paper.in_order(results.curves.task[results.curves.curve.str.startswith(CURVE)].unique())


LEARNING = Figure(
    "Learning: Detection against the number of fitting pairs",
    "Each detector is fitted on the first few successful training pairs of the main attack, "
    "and scored on all of the scored pairs. Where a line still rises at its end, more pairs "
    f"would help, and the paper had up to 560,000 texts. {ONE_SEED}",
    _learning_panel,
    shows=of_first_seed(estimates.learning_curves),
    tasks=lambda study: study.text_tasks,
    groups=_with_learning_curves,
    shares_y=True,
)
