"""A study's summary, as tables and figures look things up in it."""

from dataclasses import dataclass
from functools import cache, cached_property, reduce
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from residue.attacks.base import SearchKind
from residue.core.names import short_name
from residue.study.claims.recorded import RecordedConfig
from residue.study.config.keys import is_adaptive, is_matched
from residue.study.evaluation.estimates import KEY_COLUMNS, cell_name, seeds_note
from residue.study.report.earlier import caveat
from residue.study.report.parts import EARLIER, Summary

NOWHERE = np.empty(0, int)


class Searched(NamedTuple):
    """Whose search a number rests on."""

    task: str
    attack: str
    detector: str  # The one that the attack adapted to, if any.


@dataclass(frozen=True)
class Value:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int | None = None
    note: str = ""
    source: Searched | None = None
    caveat: str = ""  # A sentence for below the table that shows it.


class Results(RecordedConfig):
    def __init__(self, summary: Summary, seed: int | None = None) -> None:
        """`seed` is one to show in place of the means."""
        super().__init__(summary.provenance["config"])
        self.summary, self.provenance, self.seed = summary, summary.provenance, seed
        rows = summary.metrics
        self._of_every_seed = rows.assign(cell=list(map(cell_name, rows.attack, rows.budget)))
        self._places = cache(self._find_places)

    @staticmethod
    def read(folder: Path) -> "Results":
        return Results(Summary.read(folder))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """One row a cell: the mean of its seeds if it has several. `cell` is attack and budget."""
        rows = self._of_every_seed
        if self.seed is None:
            alone = ~rows.duplicated(["task", *KEY_COLUMNS], keep=False)
            return rows[alone | rows.seed.isna()].reset_index(drop=True)
        rows, only = rows[rows.seed == self.seed], seeds_note([self.seed], rows.seed.nunique())
        return rows.assign(note=["; ".join(filter(None, [note, only])) for note in rows.note])

    def like_for_like(self, task: str, cell: str) -> "Results":
        """If not all of a cell's detectors ran on the same seeds: the first seed that has all."""
        rows = self._of_every_seed.query("task == @task and cell == @cell and seed.notna()")
        rows = rows[rows.detector.isin(self.detectors(task, cell))]
        counts = rows.groupby("seed").detector.nunique()
        whole = counts.index[counts == rows.detector.nunique()]
        return Results(self.summary, int(whole[0])) if 0 < len(whole) < len(counts) else self

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Of each task's lowest seed: another seed's victim has other principal components."""
        rows = self.summary.curves
        first = pd.DataFrame(self.provenance["parts"]).groupby("task").seed.min()
        return rows[rows.seed == rows.task.map(first)]

    @cached_property
    def searches(self) -> dict[Searched, str]:
        """Which kind ran, as the jobs recorded it."""
        rows = self.summary.timings[[*Searched._fields, "search"]].astype(object).fillna("")
        rows = rows[rows.search.isin(get_args(SearchKind))]
        return {Searched(*key): search for *key, search in rows.itertuples(index=False)}

    def title(self, task: str) -> str:
        return self.settings(task)["title"]

    def is_fine_tuned(self, task: str) -> bool:
        """Whether its victim came so, and the study trained nothing."""
        return (self.settings(task)["victim"] or {}).get("fine_tuned", False)

    def model_name(self, task: str) -> str:
        if vgg := self.settings(task)["vgg"]:
            width = f" at width {vgg['width']:g}" if vgg["width"] < 1 else ""
            return f"VGG-16{width}, {'pretrained' if vgg['weights'] else 'from scratch'}"
        return short_name(self.settings(task)["victim"]["model"])

    def main_cell(self, task: str) -> str:
        return cell_name(self.settings(task)["main_attack"], self.settings(task)["main_budget"])

    def impacts(self, task: str, metric: str) -> pd.DataFrame:
        """Without the adaptive attacks, whose success is against one detector or another, and the
        matched ones, whose budgets are no sizes."""
        rows = self.select(task=task, metric=metric)
        return rows[
            ~rows.attack.map(lambda name: is_adaptive(name) or is_matched(name)).astype(bool)
        ]

    def headline_cells(self, task: str) -> dict[str, str]:
        """Each attack at the budget that tables show: the main one, or else its largest."""
        rows = self.impacts(task, self.impact_metric(task)).sort_values("budget")
        largest = dict(zip(rows.attack, rows.cell, strict=True))
        largest[self.settings(task)["main_attack"]] = self.main_cell(task)
        listed = self.settings(task)["attacks"]
        order = dict.fromkeys([self.settings(task)["main_attack"], *listed, *largest])
        return {attack: largest[attack] for attack in order if attack in largest}

    def detectors(self, task: str, cell: str) -> list[str]:
        """Those that were run on an attack, without their side scores."""
        run = set(self.select(task=task, cell=cell, protocol="paper", fitted_on="").detector)
        return [name for name in self.config["detectors"] if name in run]

    def select(self, **columns: str) -> pd.DataFrame:
        places = (self._places(column).get(value, NOWHERE) for column, value in columns.items())
        return self.metrics.take(reduce(np.intersect1d, places))

    def _find_places(self, column: str) -> dict[Any, np.ndarray]:
        return self.metrics.groupby(column).indices

    def get(
        self,
        task: str,
        metric: str,
        cell: str = "",
        detector: str = "",
        protocol: str = "",
        fitted_on: str = "",
    ) -> Value:
        return self.values.get((task, metric, cell, detector, protocol, fitted_on), Value())

    @cached_property
    def values(self) -> dict[tuple[str, ...], Value]:
        rows = self.metrics.astype(object)
        earlier = {one["task"]: one[EARLIER] for one in self.provenance["parts"] if EARLIER in one}
        return {
            (row.task, row.metric, row.cell, row.detector, row.protocol, row.fitted_on): Value(
                *(row.value, row.low, row.high, row.n, row.note),
                Searched(row.task, row.attack, row.detector * is_adaptive(row.attack)),
                caveat(row.metric, row.protocol, **earlier[row.task])
                if row.task in earlier
                else "",
            )
            for row in rows.where(rows.notna(), None).itertuples()
        }
