"""A study's summary, as tables and figures look things up in it."""

import io
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, get_args

import pandas as pd

from residue.attacks.base import Attack, SearchKind
from residue.core.names import short_name
from residue.study.claims.evidence import attack_kind
from residue.study.config import featured_task, is_adaptive, is_matched
from residue.study.evaluation.estimates import KEY_COLUMNS, cell_name, seeds_note
from residue.study.report.earlier import caveat
from residue.study.report.parts import EARLIER, Summary

NUMBERS = ("seed", "budget", "x", "value", "low", "high", "n")
COSTS = ["ms_a_text", "relative_cost"]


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


@dataclass(frozen=True)
class Results:
    summary: Summary
    seed: int | None = None  # One to show in place of the means.

    @staticmethod
    def read(folder: Path) -> "Results":
        return Results(Summary.read(folder))

    @property
    def provenance(self) -> dict[str, Any]:
        return self.summary.provenance

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """One row a cell: the mean of its seeds if it has several. `cell` is attack and budget."""
        rows = self._of_every_seed
        if self.seed is None:
            alone = ~rows.duplicated(["task", *KEY_COLUMNS], keep=False)
            return rows[alone | rows.seed.isna()].reset_index(drop=True)
        rows, only = rows[rows.seed == self.seed], seeds_note([self.seed], rows.seed.nunique())
        return rows.assign(note=[f"{note}; {only}" if note else only for note in rows.note])

    def like_for_like(self, task: str, cell: str) -> "Results":
        """If not all of a cell's detectors ran on the same seeds: the first seed that has all."""
        rows = self._of_every_seed.query("task == @task and cell == @cell and seed.notna()")
        rows = rows[rows.detector.isin(self.detectors(task, cell))]
        counts = rows.groupby("seed").detector.nunique()
        whole = counts.index[counts == rows.detector.nunique()]
        return replace(self, seed=int(whole[0])) if 0 < len(whole) < len(counts) else self

    @cached_property
    def _of_every_seed(self) -> pd.DataFrame:
        rows = self._read("metrics.csv")
        return rows.assign(cell=list(map(cell_name, rows.attack, rows.budget)))

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Of each task's lowest seed: another seed's victim has other principal components."""
        rows = self._read("curves.csv")
        first = pd.DataFrame(self.provenance["parts"]).groupby("task").seed.min()
        return rows[rows.seed == rows.task.map(first)]

    @cached_property
    def costs(self) -> dict[tuple[str, str], list[float | None]]:
        """`COSTS` by task and detector: the medians of its seeds. Older studies have none."""
        rows = self._read("timings.csv").reindex(columns=["task", "stage", "detector", *COSTS])
        timed = rows[rows.stage == "time_detector"].groupby(["task", "detector"])[COSTS].median()
        return {
            (task, detector): [None if pd.isna(cost) else cost for cost in costs]
            for (task, detector), *costs in timed.itertuples()
        }

    @cached_property
    def searches(self) -> dict[Searched, str]:
        """Which kind ran, as the jobs recorded it."""
        rows = self._read("timings.csv").reindex(columns=[*Searched._fields, "search"])
        rows = rows[rows.search.isin(get_args(SearchKind))]
        return {Searched(*key): search for *key, search in rows.itertuples(index=False)}

    @property
    def config(self) -> dict[str, Any]:
        return self.provenance["config"]

    @property
    def tasks(self) -> list[str]:
        return self.config["tasks"]

    def settings(self, task: str) -> dict[str, Any]:
        return self.config["task_settings"][task]

    def title(self, task: str) -> str:
        return self.settings(task)["title"]

    def is_regression(self, task: str) -> bool:
        return bool(self.settings(task)["dataset"]["grades"])

    def is_images(self, task: str) -> bool:
        return bool(self.settings(task)["vgg"])

    def is_fine_tuned(self, task: str) -> bool:
        """Whether its victim came so, and the study trained nothing."""
        return (self.settings(task)["victim"] or {}).get("fine_tuned", False)

    @property
    def text_tasks(self) -> list[str]:
        return [task for task in self.tasks if not self.is_images(task)]

    @property
    def featured(self) -> list[str]:
        return featured_task(self.text_tasks)

    def model_name(self, task: str) -> str:
        if vgg := self.settings(task)["vgg"]:
            width = f" at width {vgg['width']:g}" if vgg["width"] < 1 else ""
            return f"VGG-16{width}, {'pretrained' if vgg['weights'] else 'from scratch'}"
        return short_name(self.settings(task)["victim"]["model"])

    def kind(self, task: str, attack: str) -> type[Attack]:
        return attack_kind(self.settings(task), attack)

    def is_variant(self, task: str, attack: str) -> bool:
        notes = self.select(task=task, attack=attack).note
        return bool(notes.str.contains(f"{attack} is a variant", regex=False).any())

    def compared_cells(self, task: str) -> list[str]:
        """The main attack and those on tensors, at each budget at which every detector ran."""
        settings, cells = self.settings(task), []
        for attack, headline in self.headline_cells(task).items():
            if (
                attack == settings["main_attack"]
                or self.kind(task, attack).source == "perturbation"
            ):
                budgets = sorted(settings["costly_budgets"].get(attack, []))
                cells += [*(cell_name(attack, budget) for budget in budgets), headline]
        return list(dict.fromkeys(cells))

    def impact_metric(self, task: str) -> str:
        return "score_gain" if self.is_regression(task) else "fooling_rate"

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
        rows = self.metrics
        return rows[(rows[list(columns)] == pd.Series(columns)).all(axis=1)]

    def get(
        self,
        task: str,
        metric: str,
        cell: str = "",
        detector: str = "",
        protocol: str = "",
        fitted_on: str = "",
    ) -> Value:
        return self._values.get((task, metric, cell, detector, protocol, fitted_on), Value())

    @property
    def values(self) -> list[Value]:
        return list(self._values.values())

    @cached_property
    def _values(self) -> dict[tuple[str, ...], Value]:
        rows = self.metrics.astype({"n": "Int64"}).astype(object)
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

    def _read(self, name: str) -> pd.DataFrame:
        """Names stay text, even a task called `NA` or `2024`."""
        rows = pd.read_csv(io.StringIO(self.summary.files[name]), dtype=str, keep_default_na=False)
        numbers = [column for column in rows if column in (*NUMBERS, *COSTS)]
        return rows.assign(**{column: pd.to_numeric(rows[column]) for column in numbers})
