"""A study's estimates, as the sides of comparisons."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from residue.study.claims.recorded import ALL_INPUTS, RecordedConfig
from residue.study.config.keys import plain_name
from residue.study.evaluation.estimates import cell_name

NOT_RUN = "this study has no"  # How the note of a side that no job made begins.


class Cell(NamedTuple):
    attack: str
    budget: float | None = None

    @property
    def name(self) -> str:
        return cell_name(self.attack, self.budget)


class Draws(NamedTuple):
    draws: np.ndarray
    n: int


@dataclass(frozen=True)
class Side:
    """One quantity, for each seed that measured it. With no such seed, the note says why."""

    seeds: dict[int, Draws] = field(default_factory=dict)
    note: str = ""
    is_exact: bool = False  # A constant, and no estimate.

    @property
    def value(self) -> float:
        """The mean of the seeds."""
        return float(np.mean([one.draws[0] for one in self.seeds.values()]))

    def scaled(self, factor: float, plus: float = 0) -> "Side":
        seeds = {seed: Draws(factor * draws + plus, n) for seed, (draws, n) in self.seeds.items()}
        return Side(seeds, self.note)


class Evidence(RecordedConfig):
    def __init__(self, estimates: pd.DataFrame, config: dict[str, Any]) -> None:
        """`estimates` are those of every part, with its `task` and `seed`."""
        super().__init__(config)
        self.estimates = estimates
        self._rows: dict[tuple[str, ...], list[dict[Any, Any]]] = {}
        for row in estimates.to_dict("records"):
            cell = cell_name(row["attack"], row["budget"])
            how = row["detector"], row["protocol"], row["fitted_on"]
            self._rows.setdefault((row["task"], row["metric"], cell, *how), []).append(row)

    def main_cell(self, task: str) -> Cell:
        return Cell(self.settings(task)["main_attack"], self.settings(task)["main_budget"])

    def attacks(self, task: str) -> list[str]:
        """Those of its settings, and any other that has an estimate."""
        ran = self.estimates.attack[self.estimates.task == task]
        return list(filter(None, dict.fromkeys([*self.settings(task)["attacks"], *ran])))

    def plain_attacks(self, task: str, continuous: bool) -> list[str]:
        return [
            name
            for name in self.attacks(task)
            if name == plain_name(name) and self.kind(task, name).continuous == continuous
        ]

    def cells(self, task: str, attack: str) -> list[Cell]:
        """An attack at each of its budgets, the smallest first."""
        rows = self.estimates[(self.estimates.task == task) & (self.estimates.attack == attack)]
        planned = self.settings(task)["attack_settings"].get(attack, {}).get("budgets", [])
        budgets = sorted(rows.budget.dropna().unique()) or planned
        return [Cell(attack, budget) for budget in budgets] or [Cell(attack)]

    def headline_cell(self, task: str, attack: str) -> Cell:
        main = self.main_cell(task)
        return main if attack == main.attack else self.cells(task, attack)[-1]

    def auroc(self, task: str, cell: Cell, detector: str, fitted_on: str = "") -> Side:
        return self.side(task, "auroc", cell, detector, "paper", fitted_on)

    def side(
        self,
        task: str,
        metric: str,
        cell: Cell,
        detector: str = "",
        protocol: str = "",
        fitted_on: str = "",
    ) -> Side:
        rows = self._rows.get((task, metric, cell.name, detector, protocol, fitted_on))
        if not rows:
            whose = f" of {detector}" if detector else ""
            whose += f", fitted on {fitted_on}," if fitted_on else ""
            where = " on all inputs" * (protocol == ALL_INPUTS)
            return Side(note=f"{NOT_RUN} {metric}{whose} for {cell.name}{where}")
        measured = [row for row in rows if not np.isnan(row["draws"][0])]
        seeds = {
            row["seed"]: Draws(np.asarray(row["draws"]), 0 if pd.isna(row["n"]) else int(row["n"]))
            for row in measured
        }
        return Side(seeds, (measured or rows)[0]["note"])
