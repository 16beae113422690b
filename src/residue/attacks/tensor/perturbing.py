"""Attacks that change a tensor, and not a text. Their results are too big to store."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat

from residue.attacks.base import Attack
from residue.attacks.records import PERTURBATIONS
from residue.core.progress import Progress
from residue.victims.outputs import Outputs

if TYPE_CHECKING:
    from torch import Tensor

    from residue.victims.surface import OpenVictim, Surface


class Perturbation(Attack):
    source = "perturbation"

    budgets: list[PositiveFloat] = Field(min_length=1)

    @property
    def all_budgets(self) -> Sequence[float]:
        return self.budgets

    def learn(self, victim: "OpenVictim", inputs: Sequence[Any], labels: np.ndarray) -> dict:
        """From training inputs, as plain JSON values."""
        return {}

    def learn_at(
        self,
        budget: float,
        learned: Mapping[str, Any],
        victim: "OpenVictim",
        inputs: Sequence[Any],
        labels: np.ndarray,
    ) -> dict:
        """The same for one more budget, beside those that it has `learned` for."""
        return {}

    def change(
        self, surface: "Surface", labels: "Tensor", budget: float, learned: Mapping[str, Any]
    ) -> "Tensor":
        raise NotImplementedError

    def sizes(self, change: "Tensor") -> "Tensor":
        """What the budget limits, for each input."""
        return change.flatten(1).abs().amax(1)

    @property
    def queries(self) -> int:
        """The gradients taken for an input."""
        raise NotImplementedError


def perturb(
    attack: Perturbation,
    victim: "OpenVictim",
    inputs: Sequence[Any],
    labels: np.ndarray,
    budget: float,
    learned: Mapping[str, Any],
) -> Iterator[tuple[Sequence[int], "Tensor", list[Any]]]:
    """For each batch: its rows, their changes, and the changed inputs. The bounds are checked."""
    import torch

    for surface in victim.surfaces(inputs):
        own = torch.tensor(labels[surface.rows], device=victim.device)
        change = attack.change(surface, own, budget, learned)
        valid = (surface.down <= change) & (change <= surface.up)
        if not (valid.all() and (attack.sizes(change) <= budget).all()):
            raise ValueError(f"{type(attack).__name__} left the valid range or the budget {budget}")
        yield surface.rows, change, surface.changed(change)


def run_perturbation(
    attack: Perturbation,
    victim: "OpenVictim",
    inputs: Sequence[Any],
    rows: pd.DataFrame,
    learned: Mapping[str, Any],
) -> tuple[pd.DataFrame, Outputs]:
    """A record for each input and budget, with the victim's outputs for it in float32."""
    progress = Progress("inputs perturbed", len(inputs) * len(attack.budgets))
    records, outputs = [], [victim.outputs([])]
    for budget in attack.budgets:
        batches = perturb(attack, victim, inputs, rows.label.to_numpy(), budget, learned)
        for places, change, changed in batches:
            outputs.append(victim.outputs(changed))
            for name, values in zip(rows.id.iloc[places], change.flatten(1).cpu(), strict=True):
                l2, linf = values.norm().item(), values.abs().max().item()
                records.append((name, budget, linf > 0, None, None, attack.queries, l2, linf))
            progress.advance(len(places))
    return pd.DataFrame(records, columns=PERTURBATIONS.columns), Outputs.join(outputs)
