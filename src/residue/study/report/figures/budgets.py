"""Figure A.1 and the figure of strength: each attack as its budget grows."""

from itertools import cycle
from typing import Any

import pandas as pd

from residue.study.config.keys import PAPERS_DETECTOR, is_matched, plain_name
from residue.study.config.selection import continuous
from residue.study.needs import estimates
from residue.study.needs.estimates import detections, impacts
from residue.study.needs.job import Job
from residue.study.report import paper
from residue.study.report.drawing import CONTINUOUS, DISCRETE, MARKERS, Figure, draw_line, group
from residue.study.report.results import Results

IMAGES = group("Images")
_EACH_SEED = "Each point is the mean of the seeds that ran its attack."


def _impact_files(run: Job) -> list[str]:
    searches = (name for name in run.task.attacks if run.task.attack(name).source == "engine")
    budgeted = (name for name in searches if len(run.task.attack(name).all_budgets) > 1)
    return impacts(run, [run.task.main_attack, *budgeted])


def _impact_panel(axes: Any, results: Results, task: str) -> None:
    """An attack that changes no word has no impact, so each line starts from nothing."""
    metric, main = results.impact_metric(task), results.settings(task)["main_attack"]
    rows = results.impacts(task, metric).dropna(subset=["budget", "value"])
    styles = zip(cycle(DISCRETE), cycle(MARKERS))
    for attack in dict.fromkeys([main, *rows.attack]):
        own = rows[rows.attack == attack].sort_values("budget")
        if len(own) > (attack != main) and not results.kind(task, attack).continuous:
            colour, marker = next(styles)
            axes.plot([0, own.budget.iloc[0]], [0, own.value.iloc[0]], ":", color=colour)
            draw_line(axes, own.assign(x=own.budget), attack, colour, marker=marker)
    if theirs := paper.reported(task):
        axes.plot(theirs.budget, theirs.impact, "k*", markersize=9, label="the paper's")
    axes.set(xlabel="N, the most words changed", ylabel=metric.replace("_", " ").capitalize())
    axes.xaxis.get_major_locator().set_params(integer=True)
    if not results.is_regression(task):
        axes.set_ylim(-0.02, 1.02)


FIGURE_A1 = Figure(
    "Figure A.1: Impact against budget",
    "What each attack achieves as it may change more words. Look at how few words it needs, "
    "where its line levels off, and how near it passes to the paper's star, if there is one. "
    "Table 3 has the other attacks that ran at only one budget. " + _EACH_SEED,
    _impact_panel,
    shows=_impact_files,
    tasks=lambda study: study.text_tasks,
)


def _strength_files(run: Job) -> list[str]:
    if run.task.victim and (run.task.dataset.grades or not continuous(run.task)):
        return []
    names = [run.task.main_attack, *continuous(run.task)]
    return impacts(run, names) + detections(run, names, [PAPERS_DETECTOR]) + estimates.matched(run)


def _strength_panel(axes: Any, results: Results, task: str) -> None:
    for name in results.image_tasks if task == IMAGES else [task]:
        rates = results.select(task=name, metric="fooling_rate", detector="")
        aurocs = results.select(
            task=name, metric="auroc", detector=PAPERS_DETECTOR, protocol="paper", fitted_on=""
        )
        rows = aurocs.assign(x=aurocs.cell.map(dict(zip(rates.cell, rates.value, strict=True))))
        for attack, own in rows.dropna(subset=["x", "value"]).groupby("attack", sort=False):
            is_continuous = results.kind(name, str(attack)).continuous
            if is_continuous or attack == results.settings(name)["main_attack"]:
                label = f"{results.title(name)}, {attack}" if task == IMAGES else str(attack)
                style = {"linestyle": "--", "marker": "s"} if is_continuous else {"marker": "o"}
                if is_matched(str(attack)):
                    style = {"linestyle": "", "marker": "D"}
                is_sign = plain_name(str(attack)).endswith("_sign")
                colour = CONTINUOUS[is_sign] if is_continuous else DISCRETE[0]
                draw_line(axes, own.sort_values("budget"), label, colour, **style)
                _name_budgets(axes, results, own, is_continuous, colour)
    axes.axhline(0.5, color="black", linestyle=":", linewidth=1, label="chance")
    axes.set(xlabel="Fooling rate", ylabel="The residue detector's AUROC")
    axes.margins(0.08)


def _name_budgets(
    axes: Any, results: Results, rows: pd.DataFrame, is_continuous: bool, colour: str
) -> None:
    """Continuous ones below their points, and discrete ones above, where they seldom meet."""
    for row in rows.to_dict("records"):
        size = results.get(row["task"], "epsilon", row["cell"]).value or row["budget"]
        if pd.notna(size):
            axes.annotate(
                f"ε={float(f'{size:.2g}'):g}" if is_continuous else f"N={size:g}",
                (row["x"], row["low" if is_continuous else "high"]),
                xytext=(0, -3 if is_continuous else 3),
                textcoords="offset points",
                ha="center",
                va="top" if is_continuous else "bottom",
                color=colour,
                fontsize=7,
                bbox={"facecolor": "white", "alpha": 0.8, "pad": 0.5, "linewidth": 0},
            )


def _with_continuous_attacks(results: Results) -> list[str]:
    texts = [
        task
        for task in paper.in_order(results.text_tasks)
        if not results.is_regression(task)
        and any(results.kind(task, attack).continuous for attack in results.headline_cells(task))
    ]
    return [*texts, IMAGES] if results.image_tasks else texts


STRENGTH = Figure(
    "Strength: Detection against the fooling rate",
    "Each line follows one attack as its budget N or ε grows, with a detector fitted on the "
    "successful attacks at each budget. "
    "If only discrete attacks leave a residue, the blue lines lie above the orange, "
    f"continuous ones at the same fooling rate. {_EACH_SEED}",
    _strength_panel,
    shows=_strength_files,
    groups=_with_continuous_attacks,
)
