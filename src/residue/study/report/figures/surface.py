"""Each detector against the share of a text's words that an attack changes."""

from itertools import cycle
from typing import Any

import pandas as pd

from residue.study.claims.verdicts import FEWEST_PAIRS
from residue.study.config.keys import HARMLESS, MIXED
from residue.study.needs.estimates import detections, impacts
from residue.study.needs.job import Job
from residue.study.report import paper
from residue.study.report.drawing import CLEAN, DETECTORS, MARKERS, Figure, draw_line, group
from residue.study.report.results import Results

NUDGE = 0.008  # Of the axis, between two detectors' points, so that their bars can be told apart.


def _files(run: Job) -> list[str]:
    attacks = [run.task.main_attack, HARMLESS]
    detectors = [name for name in run.config.detectors if not name.endswith(MIXED)]
    return impacts(run, attacks) + detections(run, attacks, detectors)


def points(results: Results, task: str, attack: str) -> pd.DataFrame:
    """A row for each detector and budget that has enough pairs, with the share changed as `x`."""
    shares = results.select(task=task, attack=attack, metric="share_words_changed")
    rows = results.select(task=task, attack=attack, metric="auroc", protocol="paper", fitted_on="")
    names = [name for name in results.config["detectors"] if not name.endswith(MIXED)]
    rows = rows.assign(x=rows.cell.map(dict(zip(shares.cell, shares.value, strict=True))))
    rows = rows.dropna(subset=["x", "value", "n"]).sort_values("budget")
    return rows[rows.detector.isin(names) & (rows.n >= FEWEST_PAIRS)]


def _panels(results: Results) -> dict[str, pd.DataFrame]:
    """One budget alone shows no trend."""
    found = {
        group(f"{results.title(task)}, {attack}"): points(results, task, attack)
        for task in paper.in_order(results.text_tasks)
        for attack in (results.settings(task)["main_attack"], HARMLESS)
    }
    return {name: rows for name, rows in found.items() if rows.cell.nunique() > 1}


def _panel(axes: Any, results: Results, name: str) -> None:
    rows = _panels(results)[name]
    names = [name for name in results.config["detectors"] if name in set(rows.detector)]
    for place, (detector, marker) in enumerate(zip(names, cycle(MARKERS))):
        own = rows[rows.detector == detector]
        own = own.assign(x=own.x + NUDGE * rows.x.max() * (place - (len(names) - 1) / 2))
        faint = {} if detector in DETECTORS else {"linewidth": 0.7, "linestyle": "--"}
        draw_line(axes, own, detector, DETECTORS.get(detector, CLEAN), marker=marker, **faint)
    axes.axhline(0.5, color="black", linestyle=":", linewidth=1, label="chance")
    axes.set(xlabel="Mean share of words changed", ylabel="AUROC", xlim=(0, None))


SURFACE = Figure(
    "Surface: Detection against the share of words changed",
    "Each line follows one detector as the attack's budget grows. It is fitted on the successful "
    "attacks at each budget, unless it learns from the mix. Perplexity and bag_of_words see only a "
    f"text's surface, so look at where the probes lead them. The successes of {HARMLESS} are the "
    "control: a detector that sees these as well sees a changed text and answer, and not a search. "
    f"A budget with fewer than {FEWEST_PAIRS} pairs is left out. Each point is the mean of the "
    "seeds that ran it, and the points of one budget are moved a little apart.",
    _panel,
    shows=_files,
    tasks=lambda study: study.text_tasks,
    groups=lambda results: list(_panels(results)),
    shares_y=True,
)
