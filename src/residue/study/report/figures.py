"""The paper's figures. Each has one panel a task, with 95% intervals as bands or bars."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from residue.core.atomic import atomic
from residue.study.analysis.learning import CURVE
from residue.study.config import PAPERS_DETECTOR
from residue.study.report import paper
from residue.study.report.results import Results
from residue.study.report.table import NOTHING

PANEL_INCHES = (5.2, 3.5)
PANELS_ACROSS = 2
# Ranks up to here are spaced evenly, and later ones by their logarithm.
LINEAR_RANKS = 10
# In place of a task: all that are on images, in one panel.
IMAGES = "*"

Panel = Callable[[Any, Results, str], None]  # Draws one task on some axes.


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    panel: Panel
    tasks: Callable[[Results], Sequence[str]]

    def panels(self, results: Results) -> list[tuple[str, str]]:
        return [(_panel_title(results, task), task) for task in self.tasks(results)]

    def render(self, results: Results, kind: str) -> bytes:
        import matplotlib.figure
        import seaborn as sns

        # Users' titles are not mathematics, and a PDF's text stays text.
        sns.set_theme("notebook", "whitegrid", "colorblind", font_scale=0.85)
        matplotlib.rcParams.update({"text.parse_math": False, "pdf.fonttype": 42})
        panels = self.panels(results)
        across, down = min(len(panels), PANELS_ACROSS) or 1, -(-len(panels) // PANELS_ACROSS) or 1
        size = (PANEL_INCHES[0] * across, PANEL_INCHES[1] * down)
        figure = matplotlib.figure.Figure(size, layout="constrained")
        if not panels:
            figure.text(0.5, 0.5, NOTHING, ha="center")
        for place, (title, task) in enumerate(panels, 1):
            axes = figure.add_subplot(down, across, place, title=title)
            self.panel(axes, results, task)
            if axes.get_legend_handles_labels()[0]:
                axes.legend(fontsize="small")
        content = io.BytesIO()
        undated = {"CreationDate": None} if kind == "pdf" else {}
        figure.savefig(content, format=kind, dpi=150, metadata=undated)
        return content.getvalue()

    def write(self, results: Results, stem: Path) -> None:
        for kind in ("pdf", "png"):
            with atomic(stem.with_suffix(f".{kind}")) as temporary:
                temporary.write_bytes(self.render(results, kind))


def _panel_title(results: Results, task: str) -> str:
    if task == IMAGES:
        return "Images"
    attack = results.settings(task)["main_attack"]
    return results.title(task) + f" ({attack} is a variant)" * results.is_variant(task, attack)


def _residue_panel(axes: Any, results: Results, task: str) -> None:
    labels = {"residue_original": "original", "residue_attacked": results.main_cell(task)}
    if _curves(axes, results, task, labels):
        axes.set_yscale("log")
        _plain_ticks(axes.yaxis)
        # Centring, and the last layer's normalisation, leave a few directions with no variance.
        sizes = results.curves.query("task == @task and curve == 'residue_original'").value
        axes.set_ylim(bottom=max(axes.get_ylim()[0], sizes.quantile(0.02) / 2))
    axes.set(xlabel="Rank of the principal component", ylabel="Mean size of the component")


def _window_panel(axes: Any, results: Results, task: str) -> None:
    labels = {
        "window_accuracy": "victim's accuracy",
        "window_pcc": "victim's PCC",
        "window_best_f1": "detector's best F1",
        "window_auroc": "detector's AUROC",
    }
    _curves(axes, results, task, labels)
    axes.axhline(2 / 3, color="0.4", linestyle=":", linewidth=1, label="F1 of flagging everything")
    axes.set(
        xlabel=f"First of the window's {results.config['window']['size']} components", ylabel=""
    )


def _impact_panel(axes: Any, results: Results, task: str) -> None:
    regression = results.is_regression(task)
    rows = results.impacts(task, "mean_score" if regression else "fooling_rate")
    rows = rows.dropna(subset=["budget", "value"])
    for attack, own in rows.groupby("attack", sort=False):
        if not results.kind(task, str(attack)).continuous:
            _line(axes, own.assign(x=own.budget), str(attack), marker="o")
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
                _line(axes, own.sort_values("budget"), label, **style)
    axes.axhline(0.5, color="0.4", linestyle=":", linewidth=1)
    axes.set(xlabel="Fooling rate", ylabel="The residue detector's AUROC", xlim=(-0.02, 1.02))


def _learning_panel(axes: Any, results: Results, task: str) -> None:
    rows = results.curves[
        (results.curves.task == task) & results.curves.curve.str.startswith(CURVE)
    ]
    for curve, own in rows.groupby("curve", sort=False):
        _line(axes, own, str(curve).removeprefix(CURVE))
    axes.set(xlabel="Pairs that the detector is fitted on", ylabel="AUROC", xscale="log")
    axes.set_xticks(counts := sorted(set(rows.x)), [f"{count:,.0f}" for count in counts])
    axes.minorticks_off()


def _with_learning_curves(results: Results) -> list[str]:
    return list(results.curves.task[results.curves.curve.str.startswith(CURVE)].unique())


def _curves(axes: Any, results: Results, task: str, labels: dict[str, str]) -> bool:
    rows = results.curves[(results.curves.task == task) & results.curves.curve.isin(labels)]
    if rows.empty:
        axes.text(0.5, 0.5, "No successful attack to show", ha="center", transform=axes.transAxes)
        return False
    for curve, own in rows.groupby("curve", sort=False):
        _line(axes, own, labels[str(curve)])
    axes.set_xscale("symlog", linthresh=LINEAR_RANKS)
    last = max(rows.x.max(), 1)
    ticks = [tick for tick in (0, 5, 10, 20, 50, 100, 200, 500, 1000) if tick <= last]
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_xlim(0, last)
    return True


def _line(axes: Any, rows: pd.DataFrame, label: str, **style: Any) -> None:
    import seaborn as sns

    colour = sns.color_palette()[len(axes.lines) % len(sns.color_palette())]
    sns.lineplot(
        rows,
        x="x",
        y="value",
        color=colour,
        label=label,
        estimator=None,
        sort=False,
        ax=axes,
        **style,
    )
    if "marker" not in style:
        axes.fill_between(rows.x, rows.low, rows.high, color=colour, alpha=0.2, linewidth=0)
    else:
        axes.vlines(rows.x, rows.low, rows.high, color=colour)


def _plain_ticks(axis: Any) -> None:
    from matplotlib.ticker import NullFormatter, StrMethodFormatter

    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())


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


_RESIDUE = (
    "The mean size of each principal component of the sentence embedding, for successful attacks "
    "and their originals. A residue shows as the attacks' line lying above the originals' after "
    "the first few ranks."
)

FIGURES = {
    "figure1": Figure("Figure 1: The residue", _RESIDUE, _residue_panel, _featured),
    "figure2": Figure(
        "Figure 2: Where the residue lies",
        "The victim's head and a residue detector, each given only a window of principal "
        "components. The paper expects the head to need the first window, and the detector to do "
        "best just after it.",
        _window_panel,
        _featured,
    ),
    "figureA1": Figure(
        "Figure A.1: Impact against budget",
        "What each attack achieves as it may change more words. Look at how few words it needs, "
        "where its line levels off, and how near it passes to the paper's star, if there is one.",
        _impact_panel,
        lambda results: results.text_tasks,
    ),
    "figureA2": Figure("Figure A.2: The residue on other tasks", _RESIDUE, _residue_panel, _others),
    "figure_strength": Figure(
        "Strength: Detection against the fooling rate",
        "Each line follows one attack as its budget grows, with a detector fitted at each budget. "
        "If only discrete attacks leave a residue, the solid lines lie above the dashed, "
        "continuous ones at the same fooling rate.",
        _strength_panel,
        _with_continuous_attacks,
    ),
    "figure_learning": Figure(
        "Learning: Detection against the number of fitting pairs",
        "Each detector is fitted on the first few successful training pairs of the main attack, "
        "and scored on all of the scored pairs. Where a line still rises at its end, more pairs "
        "would help, and the paper had up to 560,000 texts.",
        _learning_panel,
        _with_learning_curves,
    ),
}
