"""What all figures share: a grid of panels, lines with intervals, and each colour's meaning."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from residue.core.atomic import atomic
from residue.study.needs.estimates import impacts
from residue.study.report.results import Results
from residue.study.report.table import NOTHING
from residue.study.report.view import Shows, View

PANEL_INCHES = (5.2, 4.0)
PANELS_ACROSS = 2

# Blues are discrete attacks, oranges continuous ones, and greys the victim and its clean inputs.
DISCRETE = ("#0072b2", "#56b4e9", "#003a66")
CONTINUOUS = ("#d55e00", "#e69f00", "#8a3d00")
CLEAN = "#555555"
DETECTORS = {
    "residue": "#009e73",
    "residue_converged": "#00513b",
    "bag_of_words": "#cc79a7",
    "perplexity": "#b8a800",
    "fgws": "#7b3294",
    "mahalanobis": "#c2185b",
    "uncertainty": "#8c6d5a",
}
MARKERS = "osD^vP<X>h"
ONE_SEED = "A task with several seeds shows only the first."

Panel = Callable[[Any, Results, str], None]  # Draws one task, or one group of them, on some axes.


@dataclass(frozen=True)
class Figure(View):
    panel: Panel
    groups: Callable[[Results], Sequence[str]] | None = None  # Its panels, if not one a task.
    shares_y: bool = False

    def panels(self, results: Results) -> list[tuple[str, str]]:
        return [(_panel_title(results, one), one) for one in (self.groups or self.tasks)(results)]

    def render(self, results: Results, kind: str) -> bytes:
        import matplotlib.figure
        import seaborn as sns

        # Users' titles are not mathematics, and a PDF's text stays text.
        sns.set_theme("notebook", "whitegrid", font_scale=0.85)
        matplotlib.rcParams.update({"text.parse_math": False, "pdf.fonttype": 42})
        panels = self.panels(results)
        across, down = min(len(panels), PANELS_ACROSS) or 1, -(-len(panels) // PANELS_ACROSS) or 1
        size = (PANEL_INCHES[0] * across, PANEL_INCHES[1] * down)
        figure = matplotlib.figure.Figure(size, layout="constrained")
        if not panels:
            figure.text(0.5, 0.5, NOTHING, ha="center")
        for place, (title, task) in enumerate(panels, 1):
            shared = figure.axes[0] if self.shares_y and figure.axes else None
            axes: Any = figure.add_subplot(down, across, place, title=title, sharey=shared)
            self.panel(axes, results, task)
            if labels := axes.get_legend_handles_labels()[1]:  # Below, where it covers nothing.
                columns = 2 if max(map(len, labels)) > 20 else 3
                below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "frameon": False}
                axes.legend(fontsize="x-small", ncols=columns, **below)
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
    import seaborn as sns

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


def plain_ticks(axis: Any) -> None:
    from matplotlib.ticker import NullFormatter, StrMethodFormatter

    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def _panel_title(results: Results, task: str) -> str:
    if task.startswith(group("")):
        return task.removeprefix(group(""))
    attack = results.settings(task)["main_attack"]
    variant, notes = f"{attack} is a variant", results.select(task=task, attack=attack).note
    return results.title(task) + f" ({variant})" * any(variant in note for note in notes)
