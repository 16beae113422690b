"""What all figures share: a grid of panels, lines with intervals, and each colour's meaning."""

import io
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from residue.core.atomic import atomic
from residue.study.needs.estimates import impacts
from residue.study.report import paper
from residue.study.report.results import Results
from residue.study.report.table import NOTHING
from residue.study.report.view import Shows, View

PANEL_INCHES = (5.2, 4.0)
PANELS_ACROSS = 2

# Blues are discrete attacks, oranges continuous ones, and greys the victim and its clean inputs.
# Where a panel has several discrete attacks, the first alone is blue.
DISCRETE = ("#0072b2", "#009e73", "#cc79a7", "#b8a800", "#7b3294", "#56b4e9", "#8c6d5a")
CONTINUOUS = ("#d55e00", "#e69f00")
CLEAN = "#555555"
DETECTORS = {
    "residue": "#009e73",
    "residue_converged": "#332288",
    "bag_of_words": "#cc79a7",
    "perplexity": "#882255",
    "fgws": "#b8a800",
    "mahalanobis": "#8c6d5a",
    "uncertainty": "#56b4e9",
}
MARKERS = "osD^vP<X>h"
ONE_SEED = "A task with several seeds shows only the first."

Panel = Callable[[Any, Results, str], None]  # Draws one task, or one group of them, on some axes.


@dataclass(frozen=True)
class Figure(View):
    panel: Panel
    groups: Callable[[Results], Sequence[str]] | None = None  # Its panels, if not one a task.
    shares_y: bool = False
    across: int = PANELS_ACROSS
    # A panel's inches, if they differ. The panels then run down one column, and on into the next.
    height: Callable[[Results, str], float] | None = None
    key: str = ""  # A line above all panels, in place of their legends.

    def panels(self, results: Results) -> list[tuple[str, str]]:
        names = self.groups(results) if self.groups else paper.in_order(self.tasks(results))
        return [(_panel_title(results, one), one) for one in names]

    def _lay_out(self, figure: Any, results: Results, names: list[str]) -> list[Any]:
        """Sizes the figure, and gives the place of each panel in it."""
        across = min(len(names), self.across)
        if not self.height:
            down = -(-len(names) // across)
            figure.set_size_inches(PANEL_INCHES[0] * across, PANEL_INCHES[1] * down)
            grid = figure.add_gridspec(down, across)
            return [(figure, grid[place]) for place in range(len(names))]
        heights = np.array([self.height(results, name) for name in names])
        columns = ((heights.cumsum() - heights / 2) * across // heights.sum()).astype(int)
        each = [heights[columns == column] for column in np.unique(columns)]
        tallest = max(map(sum, each))
        figure.set_size_inches(1.2 * PANEL_INCHES[0] * len(each), tallest + 0.4)
        places = []
        for column, own in zip(
            figure.subfigures(1, len(each), squeeze=False)[0], each, strict=True
        ):
            grid = column.add_gridspec(len(own), 1, height_ratios=own)
            places += [(column, grid[place]) for place in range(len(own))]
        return places

    def render(self, results: Results, kind: str) -> bytes:
        import matplotlib.figure

        # Users' titles are not mathematics, and a PDF's text stays text.
        _seaborn().set_theme("notebook", "whitegrid", font_scale=0.85)
        matplotlib.rcParams.update({"text.parse_math": False, "pdf.fonttype": 42})
        figure = matplotlib.figure.Figure(PANEL_INCHES, layout="constrained")
        if not (panels := self.panels(results)):
            figure.text(0.5, 0.5, NOTHING, ha="center")
        elif self.key:
            figure.suptitle(self.key, fontsize="medium")
        places = self._lay_out(figure, results, [name for _, name in panels]) if panels else []
        for (title, task), (parent, place) in zip(panels, places, strict=True):
            shared = figure.axes[0] if self.shares_y and figure.axes else None
            axes: Any = parent.add_subplot(place, title=title, sharey=shared)
            self.panel(axes, results, task)
            if labels := axes.get_legend_handles_labels()[1]:  # Below, where it covers nothing.
                columns = 2 if max(map(len, labels)) > 16 else 3
                below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "frameon": False}
                axes.legend(fontsize="small", ncols=columns, **below)
        content = io.BytesIO()
        undated = {"CreationDate": None} if kind == "pdf" else {}
        figure.savefig(content, format=kind, dpi=150, metadata=undated)
        return content.getvalue()

    def write(self, results: Results, stem: Path) -> None:
        for kind in ("pdf", "png"):
            with atomic(stem.with_suffix(f".{kind}")) as temporary:
                temporary.write_bytes(self.render(results, kind))


def of_first_seed(curves: Shows) -> Shows:
    """Each seed has other components. The main attack's impact says whether it is a variant."""
    return lambda run: (
        curves(run) + impacts(run, [run.task.main_attack])
        if run.seed == min(run.config.seeds)
        else []
    )


def group(title: str) -> str:
    """In place of a task: a panel of several. No task's name starts so."""
    return f"*{title}"


def draw_line(axes: Any, rows: pd.DataFrame, label: str, colour: str, **style: Any) -> None:
    """With a band for the intervals, or with bars if the line has markers."""
    _seaborn().lineplot(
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


def plain_ticks(axis: Any) -> None:
    from matplotlib.ticker import NullFormatter, StrMethodFormatter

    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def _seaborn() -> Any:
    """Without SciPy, which is optional for it, serves no line, and takes longer to import."""
    # None is how Python marks a module as not to be found.
    hidden: dict[str, Any] = dict.fromkeys({"scipy.stats", "scipy.cluster"} - sys.modules.keys())
    sys.modules.update(hidden)
    try:
        import seaborn
    finally:
        for name in hidden:
            del sys.modules[name]
    return seaborn


def _panel_title(results: Results, task: str) -> str:
    if task.startswith(group("")):
        return task.removeprefix(group(""))
    attack = results.settings(task)["main_attack"]
    variant, notes = f"{attack} is a variant", results.select(task=task, attack=attack).note
    return results.title(task) + f" ({variant})" * any(variant in note for note in notes)
