"""The paper's figures. Each has one panel a task, with 95% intervals as bands or bars."""

import math
from itertools import cycle, pairwise
from typing import Any

from residue.study.analysis.learning import CURVE
from residue.study.config import PAPERS_DETECTOR, is_matched, plain_name
from residue.study.report import paper
from residue.study.report.drawing import (
    CLEAN,
    CONTINUOUS,
    DETECTORS,
    DISCRETE,
    MARKERS,
    Figure,
    draw_line,
    group,
    plain_ticks,
)
from residue.study.report.reproduction import REPRODUCTION
from residue.study.report.results import Results

# Ranks up to here are spaced evenly, and later ones by their logarithm.
LINEAR_RANKS = 10
IMAGES = group("Images")

Styles = dict[str, tuple[str, str, str]]  # By curve: its label, its colour and its line style.


def _residue_panel(axes: Any, results: Results, task: str) -> None:
    is_continuous = results.kind(task, results.settings(task)["main_attack"]).continuous
    colour = (CONTINUOUS if is_continuous else DISCRETE)[0]
    styles = {
        "residue_original": ("original", CLEAN, "-"),
        "residue_attacked": (results.main_cell(task), colour, "-"),
    }
    if _curves(axes, results, task, styles):
        axes.set_yscale("log")
        plain_ticks(axes.yaxis)
        # Centring, and the last layer's normalisation, leave a few directions with no variance.
        sizes = results.curves[results.curves.curve.isin(styles)].value
        axes.set_ylim(sizes.quantile(0.02) / 2, sizes.max() * 1.5)
    axes.set(xlabel="Rank of the principal component", ylabel="Mean size of the component")


def _window_panel(axes: Any, results: Results, task: str) -> None:
    styles = {
        "window_accuracy": ("victim's accuracy", CLEAN, "-"),
        "window_pcc": ("victim's PCC", CLEAN, "-"),
        "window_best_f1": ("detector's best F1", DETECTORS[PAPERS_DETECTOR], "--"),
        "window_auroc": ("detector's AUROC", DETECTORS[PAPERS_DETECTOR], "-"),
    }
    _curves(axes, results, task, styles)
    axes.axhline(
        2 / 3, color="black", linestyle=":", linewidth=1, label="F1 of flagging everything"
    )
    axes.set(
        xlabel=f"First of the window's {results.config['window']['size']} components",
        ylabel="Accuracy or PCC; F1 or AUROC",
    )


def _impact_panel(axes: Any, results: Results, task: str) -> None:
    regression = results.is_regression(task)
    rows = results.impacts(task, "mean_score" if regression else "fooling_rate")
    rows = rows.dropna(subset=["budget", "value"])
    styles = zip(cycle(DISCRETE), cycle(MARKERS))
    for attack, own in rows.groupby("attack", sort=False):
        if not results.kind(task, str(attack)).continuous:
            colour, marker = next(styles)
            draw_line(axes, own.assign(x=own.budget), str(attack), colour, marker=marker)
    if (theirs := paper.reported(task)) and not regression:
        axes.plot(theirs.budget, theirs.impact, "k*", markersize=9, label=f"paper, {theirs.attack}")
    axes.set(
        xlabel="N, the most words changed", ylabel="Mean score" if regression else "Fooling rate"
    )
    axes.xaxis.get_major_locator().set_params(integer=True)
    if not regression:
        axes.set_ylim(-0.02, 1.02)


def _strength_panel(axes: Any, results: Results, task: str) -> None:
    for name in filter(results.is_images, results.tasks) if task == IMAGES else [task]:
        rates = results.select(task=name, metric="fooling_rate", detector="")
        aurocs = results.select(
            task=name, metric="auroc", detector=PAPERS_DETECTOR, protocol="paper", fitted_on=""
        )
        rows = aurocs.assign(x=aurocs.cell.map(dict(zip(rates.cell, rates.value, strict=True))))
        for attack, own in rows.dropna(subset=["x", "value"]).groupby("attack", sort=False):
            continuous = results.kind(name, str(attack)).continuous
            if continuous or attack == results.settings(name)["main_attack"]:
                label = f"{results.title(name)}, {attack}" if task == IMAGES else str(attack)
                style = {"linestyle": "--", "marker": "s"} if continuous else {"marker": "o"}
                if is_matched(str(attack)):
                    style = {"linestyle": "", "marker": "D"}
                is_sign = plain_name(str(attack)).endswith("_sign")
                colour = CONTINUOUS[is_sign] if continuous else DISCRETE[0]
                draw_line(axes, own.sort_values("budget"), label, colour, **style)
    axes.axhline(0.5, color="black", linestyle=":", linewidth=1, label="chance")
    axes.set(xlabel="Fooling rate", ylabel="The residue detector's AUROC", xlim=(-0.02, 1.02))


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
    return list(results.curves.task[results.curves.curve.str.startswith(CURVE)].unique())


def _curves(axes: Any, results: Results, task: str, styles: Styles) -> bool:
    rows = results.curves[(results.curves.task == task) & results.curves.curve.isin(styles)]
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


def _featured(results: Results) -> list[str]:
    return results.featured


def _others(results: Results) -> list[str]:
    return [task for task in results.text_tasks if task not in results.featured]


def _with_continuous_attacks(results: Results) -> list[str]:
    texts = [
        task
        for task in results.text_tasks
        if not results.is_regression(task)
        and any(results.kind(task, attack).continuous for attack in results.headline_cells(task))
    ]
    return [*texts, IMAGES] if results.text_tasks != results.tasks else texts


_ONE_SEED = "A task with several seeds shows only the first."
_EACH_SEED = "Each point is the mean of the seeds that ran its attack."
_RESIDUE = (
    "The mean size of each principal component of the sentence embedding, for successful attacks "
    "and their originals. A residue shows as the attacks' line lying above the originals' after "
    f"the first few ranks. {_ONE_SEED}"
)

FIGURES = {
    "figure_reproduction": REPRODUCTION,
    "figure1": Figure("Figure 1: The residue", _RESIDUE, _residue_panel, _featured),
    "figure2": Figure(
        "Figure 2: Where the residue lies",
        "The victim's head and a residue detector, each given only a window of principal "
        "components. The paper expects the head to need the first window, and the detector to do "
        f"best just after it. {_ONE_SEED}",
        _window_panel,
        _featured,
    ),
    "figureA1": Figure(
        "Figure A.1: Impact against budget",
        "What each attack achieves as it may change more words. Look at how few words it needs, "
        "where its line levels off, and how near it passes to the paper's star, if there is one. "
        + _EACH_SEED,
        _impact_panel,
        lambda results: results.text_tasks,
    ),
    "figureA2": Figure(
        "Figure A.2: The residue on other tasks", _RESIDUE, _residue_panel, _others, shares_y=True
    ),
    "figure_strength": Figure(
        "Strength: Detection against the fooling rate",
        "Each line follows one attack as its budget grows, with a detector fitted at each budget. "
        "If only discrete attacks leave a residue, the blue lines lie above the orange, "
        f"continuous ones at the same fooling rate. {_EACH_SEED}",
        _strength_panel,
        _with_continuous_attacks,
        shares_y=True,
    ),
    "figure_learning": Figure(
        "Learning: Detection against the number of fitting pairs",
        "Each detector is fitted on the first few successful training pairs of the main attack, "
        "and scored on all of the scored pairs. Where a line still rises at its end, more pairs "
        f"would help, and the paper had up to 560,000 texts. {_ONE_SEED}",
        _learning_panel,
        _with_learning_curves,
        shares_y=True,
    ),
}
