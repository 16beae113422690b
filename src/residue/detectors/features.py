"""Inputs with the victim's dumped view of them: all that detectors and metrics start from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from residue.victims.outputs import Outputs


def at_budget(rows: pd.DataFrame, budget: float | None) -> np.ndarray:
    """Which rows have this budget. None matches those that have none."""
    return (rows.budget.isna() if budget is None else rows.budget == budget).to_numpy()


@dataclass(frozen=True)
class Features:
    """Inputs, row for row with the victim's outputs. Index it by a mask or by row numbers."""

    rows: pd.DataFrame  # `id`, `label` and `text`; for attacked inputs, their record's columns too
    outputs: Outputs

    def __len__(self) -> int:
        return len(self.outputs)

    def __getitem__(self, rows: np.ndarray) -> "Features":
        return Features(self.rows.iloc[rows].reset_index(drop=True), self.outputs[rows])

    @staticmethod
    def join(parts: Sequence["Features"]) -> "Features":
        rows = pd.concat([part.rows for part in parts], ignore_index=True)
        return Features(rows, Outputs.join([part.outputs for part in parts]))

    def with_measures(self, measures: pd.DataFrame) -> "Features":
        """The inputs that a detector has measured, with what it found."""
        found = self.rows.id.map(measures.set_index("id")["values"])
        return Features(self.rows.assign(measures=found), self.outputs)[found.notna().to_numpy()]

    @property
    def measures(self) -> np.ndarray:
        return np.stack(self.rows.measures.tolist())

    @property
    def ids(self) -> np.ndarray:
        return self.rows.id.to_numpy()

    @property
    def texts(self) -> list[str]:
        return self.rows.text.tolist()

    @property
    def correct(self) -> np.ndarray:
        return self.outputs.predictions == self.rows.label.to_numpy()


@dataclass(frozen=True)
class Pairs:
    """Inputs and their attacks at one budget, row for row."""

    originals: Features
    attacked: Features

    def __len__(self) -> int:
        return len(self.originals)

    def __getitem__(self, rows: np.ndarray) -> "Pairs":
        return Pairs(self.originals[rows], self.attacked[rows])

    @staticmethod
    def match(clean: Features, attacked: Features) -> "Pairs":
        """Pair by id, in the clean inputs' order, so that shards leave no trace."""
        places = pd.Index(clean.ids).get_indexer(pd.Index(attacked.ids))
        if (places < 0).any():
            raise ValueError(f"{attacked.ids[places.argmin()]} has no original")
        originals, attacked = clean[np.sort(places)], attacked[places.argsort()]
        rows = attacked.rows.assign(label=originals.rows.label)
        return Pairs(originals, Features(rows, attacked.outputs))

    @property
    def changed(self) -> np.ndarray:
        return self.attacked.rows.changed.to_numpy(bool)

    @property
    def successful(self) -> np.ndarray:
        """A mask: right before the attack and wrong after. Against a regression, any change."""
        if self.originals.outputs.is_regression:
            return self.changed
        return self.changed & self.originals.correct & ~self.attacked.correct

    @property
    def harmless(self) -> np.ndarray:
        """A mask: changed, with the same class predicted. Against a regression, any change."""
        before, after = self.originals.outputs, self.attacked.outputs
        return self.changed & (before.is_regression | (before.predictions == after.predictions))

    def labelled(self) -> tuple[Features, np.ndarray]:
        """Originals, then attacks, with which is which."""
        attacked = np.repeat([False, True], len(self))
        return Features.join([self.originals, self.attacked]), attacked
