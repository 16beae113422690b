"""An attacker who knows the detector: it must fool the victim and stay below the threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from residue.attacks.base import EngineAttack, Example, Guide, Tools
from residue.attacks.search.runner import run_attack
from residue.core.storage import TableFormat
from residue.victims.outputs import Outputs

# One row for each attacked input that the victim got right.
SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("plain", pa.bool_()),  # Whether the plain attack at the full budget slipped through.
        # The first text that did, or null, and the detector's weight in the search that found it.
        ("text", pa.string()),
        ("weight", pa.float64()),
        # Whether the paper's attacker, who rejects each flagged candidate, did at this threshold.
        # It is null against a detector that is not linear, and format 1 lacks it.
        ("avoiding", pa.bool_()),
    ]
)
EVASIONS = TableFormat("an adaptive attack's results", 2, SCHEMA)
# The penalty's slope at the threshold, in units of its distance from a typical clean text.
SHARPNESS = 4


@dataclass(frozen=True)
class Defence:
    score: Callable[[list[str], Outputs], np.ndarray]
    threshold: float  # Higher scores are flagged.
    typical: float  # The median score of a clean text.
    linear: tuple[np.ndarray, float] | None = None  # As `Detector.linear` gives it.

    def objective(self, weight: float) -> Callable[[list[str], Outputs, np.ndarray], np.ndarray]:
        return lambda texts, outputs, loss: self._merit(weight, loss, self.score(texts, outputs))

    def facing(self, tools: Tools, weight: float) -> Tools:
        """With what the screen needs to estimate that objective, if it can."""
        guide = self.linear and Guide(*self.linear, reshape=partial(self._merit, weight))
        return replace(tools, adapting=True, guide=guide)

    def avoid(
        self, attack: EngineAttack, examples: Sequence[Example], tools: Tools
    ) -> pd.DataFrame:
        """The records of `NAME_avoiding` at this threshold, for a linear detector."""
        assert self.linear
        guide = Guide(*self.linear, self.threshold)

        def flags(outputs: Outputs) -> np.ndarray:
            return np.asarray(outputs.embeddings) @ guide.weight + guide.bias > self.threshold

        whole = attack.model_copy(update={"budgets": attack.budgets[-1:]})
        return run_attack(whole, examples, replace(tools, guide=guide), flags)

    def _merit(self, weight: float, loss: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Both terms level off once they are met, which leaves later edits to the other."""
        excess = (score - self.threshold) / (self.threshold - self.typical or 1)
        return -np.logaddexp(0, -loss) - weight * np.logaddexp(0, SHARPNESS * excess)


def evade(
    attack: EngineAttack,
    examples: Sequence[Example],
    plain: pd.DataFrame,
    tools: Tools,
    defence: Defence,
    weights: Sequence[float],
) -> pd.DataFrame:
    """For each text, the best of the `plain` records and a search at each weight.

    The attacker may stop at any of the attack's budgets, as fewer edits are harder to see.
    """
    labels = {example.id: example.label for example in examples}

    def fooling_unflagged(records: pd.DataFrame) -> pd.DataFrame:
        texts = list(dict.fromkeys(records.text))
        outputs = tools.victim.outputs(texts)
        unflagged = (
            defence.score(texts, outputs) <= defence.threshold if texts else np.zeros(0, bool)
        )
        rows = pd.Index(texts).get_indexer(pd.Index(records.text))
        return records[unflagged[rows] & (outputs.predictions[rows] != records.id.map(labels))]

    found: dict[str, tuple[str, float]] = {}

    def keep_first(records: pd.DataFrame, weight: float) -> None:
        for name, text in zip(records.id, records.text, strict=True):
            found.setdefault(name, (text, weight))

    plain = fooling_unflagged(plain[plain.id.isin(labels) & (plain.budget <= attack.budgets[-1])])
    plain_successes = set(plain.id[plain.budget == attack.budgets[-1]])
    keep_first(plain, weight=0)
    for weight in weights:
        left = [example for example in examples if example.id not in found]
        facing = defence.facing(tools, weight)
        records = run_attack(attack, left, facing, reshape=defence.objective(weight))
        keep_first(fooling_unflagged(records), weight)
    rows = [(name, name in plain_successes, *found.get(name, (None, None))) for name in labels]
    table = pd.DataFrame(rows, columns=SCHEMA.names[:-1]).assign(avoiding=None)
    if defence.linear:
        table["avoiding"] = table.id.isin(
            fooling_unflagged(defence.avoid(attack, examples, tools)).id
        )
    return table
