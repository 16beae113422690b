"""Figures 1, 2 and A.2: the residue along the embedding's principal components."""

import math
from dataclasses import replace
from typing import Any

from residue.study.config.keys import PAPERS_DETECTOR
from residue.study.needs import estimates
from residue.study.report.drawing import (
    CLEAN,
    CONTINUOUS,
    DETECTORS,
    DISCRETE,
    ONE_SEED,
    Figure,
    draw_line,
    group,
    of_first_seed,
    plain_ticks,
)
from residue.study.report.results import Results

# Ranks up to here are spaced evenly, and later ones by their logarithm.
LINEAR_RANKS = 10

# Figure 2's panels, each with its curve, its axis and the value of a detector that sees nothing.
WINDOWS = {
    "the victim": ("window_accuracy", "Accuracy", None),
    "the detector's best F1": ("window_best_f1", "Best F1", 2 / 3),
    "the detector's AUROC": ("window_auroc", "AUROC", 0.5),
}

Styles = dict[str, tuple[str, str, str]]  # By curve: its label, its colour and its line style.


def _curves(
    axes: Any, results: Results, task: str, styles: Styles, last_rank: float = math.inf
) -> bool:
    rows = results.curves[(results.curves.task == task) & results.curves.curve.isin(styles)]
    rows = rows[rows.x <= last_rank]
    if rows.empty:
        axes.text(0.5, 0.5, "No successful attack to show", ha="center", transform=axes.transAxes)
        return False
    for curve, own in rows.groupby("curve", sort=False):
        label, colour, line = styles[str(curve)]
        draw_line(axes, own, label, colour, linestyle=line)
    axes.set_xscale("symlog", linthresh=LINEAR_RANKS)
    last = max(rows.x.max(), 1)
    ticks = [tick for tick in (0, 5, 10, 20, 50, 100, 200, 500, 1000) if tick <= last]
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_xlim(0, last)
    return True


def _residue_panel(axes: Any, results: Results, task: str) -> None:
    is_continuous = results.kind(task, results.settings(task)["main_attack"]).continuous
    colour = (CONTINUOUS if is_continuous else DISCRETE)[0]
    styles = {
        "residue_original": ("original", CLEAN, "-"),
        "residue_attacked": (results.main_cell(task), colour, "-"),
    }
    # The last layer's normalisation leaves a last direction or two with next to no variance.
    clean = results.curves.query("task == @task and curve == 'residue_original'")
    varying = clean.x[clean.value >= clean.value.quantile(0.02) * 0.8]
    if _curves(axes, results, task, styles, varying.max()):
        axes.set_yscale("log")
        plain_ticks(axes.yaxis)
    axes.set(xlabel="Rank of the principal component", ylabel="Mean size of the component")


FIGURE1 = Figure(
    "Figure 1: The residue",
    "The mean size of each principal component of the sentence embedding, for successful attacks "
    "and their originals. A residue shows as the attacks' line lying above the originals' after "
    f"the first few ranks. Last components with next to no variance are left out. {ONE_SEED}",
    _residue_panel,
    shows=of_first_seed(estimates.residue_plot),
    tasks=lambda study: study.featured,
)
FIGURE_A2 = replace(
    FIGURE1,
    title="Figure A.2: The residue on other tasks",
    tasks=lambda study: [task for task in study.text_tasks if task not in study.featured],
    shares_y=True,
)


def _window_panels(results: Results) -> list[str]:
    return [group(f"{results.title(task)}: {one}") for task in results.featured for one in WINDOWS]


def _window_panel(axes: Any, results: Results, panel: str) -> None:
    (task,), quantity = results.featured, panel.rpartition(": ")[2]
    curve, label, floor = WINDOWS[quantity]
    if floor is None and results.is_regression(task):
        curve, label = "window_pcc", "Pearson's correlation"
    colour = DETECTORS[PAPERS_DETECTOR] if floor else CLEAN
    _curves(axes, results, task, {curve: ("", colour, "-")})
    if floor:
        axes.axhline(floor, color="black", linestyle=":", linewidth=1, label="no detection")
    size = results.config["window"]["size"]
    axes.set(xlabel=f"First of the window's {size} components", ylabel=label)


FIGURE2 = Figure(
    "Figure 2: Where the residue lies",
    "The victim's head and a residue detector, each given only a window of principal "
    "components. The paper expects the head to need the first window, and the detector to do "
    f"best just after it. {ONE_SEED}",
    _window_panel,
    shows=of_first_seed(estimates.windows),
    groups=_window_panels,
    across=3,
    tasks=lambda study: study.featured,
)
