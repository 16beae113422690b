"""One figure for the whole reproduction: each of the paper's numbers against ours."""

from typing import Any

import pandas as pd

from residue.study.needs import estimates
from residue.study.needs.estimates import detections, impacts
from residue.study.needs.job import Job
from residue.study.report import paper
from residue.study.report.drawing import (
    CLEAN,
    CONTINUOUS,
    DETECTORS,
    DISCRETE,
    MARKERS,
    Figure,
    group,
    plain_ticks,
)
from residue.study.report.results import Results

VICTIMS = group("Victims: accuracy or correlation")
IMPACT = group("Attacks: fooling rate or score gain")
DETECTION = group("Detectors: best F1")
SIZES = group("Attacks: N sigma, and l2 and l-infinity errors")
PANELS = {
    **dict.fromkeys(("accuracy", "top5_accuracy", "pcc"), VICTIMS),
    **dict.fromkeys(("fooling_rate", "score_gain"), IMPACT),
    "best_f1": DETECTION,
    **dict.fromkeys(("n_sigma", "l2_error", "linf_error"), SIZES),
}


def _files(run: Job) -> list[str]:
    """All that the paper has a number for."""
    if not (paper.reported(run.name) or run.name in paper.TOP5_ACCURACY):
        return []
    files = estimates.performance(run) + impacts(run, run.task.attacks) + estimates.sizes(run)
    return files + detections(run, run.task.attacks, paper.DETECTORS) + estimates.transfer(run)


def beside_the_paper(results: Results) -> pd.DataFrame:
    """Our rows that the paper has a number for, with that number and their panel."""
    rows = results.metrics
    rows = rows[rows.metric.isin(PANELS) & rows.protocol.isin(["", "paper"]) & rows.value.notna()]
    rows = rows[rows.fitted_on != rows.cell.mask(rows.cell == "")]  # Those repeat Table 4.
    keys = zip(rows.task, rows.metric, rows.cell, rows.detector, rows.fitted_on, strict=True)
    theirs = pd.Series([paper.figure(*key) for key in keys], rows.index, float)
    return rows.assign(theirs=theirs, panel=rows.metric.map(PANELS)).dropna(subset="theirs")


def _panel(axes: Any, results: Results, panel: str) -> None:
    rows, colours = beside_the_paper(results).query("panel == @panel"), {}
    for row in rows.to_dict("records"):
        name, colour = _kind(results, row)
        colours[name], marker = colour, MARKERS[results.tasks.index(row["task"]) % len(MARKERS)]
        axes.vlines(row["theirs"], row["low"], row["high"], color=colour, linewidth=1)
        axes.plot(row["theirs"], row["value"], marker, color=colour, markersize=4)
    for name in filter(None, colours):
        axes.plot([], [], color=colours[name], linewidth=4, label=name)
    for task in rows.task.unique():
        marker = MARKERS[results.tasks.index(task) % len(MARKERS)]
        axes.plot([], [], marker, color="black", fillstyle="none", label=results.title(task))
    if panel == SIZES:
        axes.set(xscale="log", yscale="log")
        plain_ticks(axes.xaxis)
        plain_ticks(axes.yaxis)
    ends = min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])
    axes.plot(ends, ends, color="black", linestyle=":", linewidth=1)
    axes.set(xlabel="The paper's", ylabel="Ours", xlim=ends, ylim=ends)


def _kind(results: Results, row: dict[Any, Any]) -> tuple[str, str]:
    if row["detector"]:
        return row["detector"], DETECTORS[row["detector"]]
    if not row["attack"]:
        return "", CLEAN
    is_continuous = results.kind(row["task"], row["attack"]).continuous
    return ("continuous", CONTINUOUS[0]) if is_continuous else ("discrete", DISCRETE[0])


def _panels(results: Results) -> list[str]:
    found = set(beside_the_paper(results).panel)
    return [panel for panel in dict.fromkeys(PANELS.values()) if panel in found]


REPRODUCTION = Figure(
    "Reproduction: The paper's numbers against ours",
    "Each point is one number of the paper's tables. On the dotted line, ours equals it. Above the "
    "line, ours is higher.",
    _panel,
    shows=_files,
    groups=_panels,
)
