"""An attacker who knows the detector: it must fool the victim and stay below the threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from residue.attacks.base import EngineAttack, Example, Tools
from residue.attacks.runner import run_attack
from residue.victims.outputs import Outputs

# One row for each attacked input that the victim got right.
SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("plain", pa.bool_()),  # Whether the plain attack at the full budget slipped through.
        # The first text that did, or null, and the detector's weight in the search that found it.
        ("text", pa.string()),
        ("weight", pa.float64()),
    ]
)
# The penalty's slope at the threshold, in units of its distance from a typical clean text.
SHARPNESS = 4


@dataclass(frozen=True)
class Defence:
    score: Callable[[list[str], Outputs], np.ndarray]
    threshold: float  # Higher scores are flagged.
    typical: float  # The median score of a clean text.

    def objective(self, weight: float) -> Callable[[list[str], Outputs, np.ndarray], np.ndarray]:
        """Both terms level off once they are met, which leaves later edits to the other."""

        def reshape(texts: list[str], outputs: Outputs, loss: np.ndarray) -> np.ndarray:
            excess = (self.score(texts, outputs) - self.threshold) / (
                self.threshold - self.typical or 1
            )
            return -np.logaddexp(0, -loss) - weight * np.logaddexp(0, SHARPNESS * excess)

        return reshape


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

    def slipping(records: pd.DataFrame) -> pd.DataFrame:
        texts = list(dict.fromkeys(records.text))
        outputs = tools.victim.outputs(texts)
        quiet = defence.score(texts, outputs) <= defence.threshold if texts else np.zeros(0, bool)
        rows = pd.Index(texts).get_indexer(pd.Index(records.text))
        return records[quiet[rows] & (outputs.predictions[rows] != records.id.map(labels))]

    through = slipping(plain[plain.id.isin(labels) & (plain.budget <= attack.budgets[-1])])
    at_full = set(through.id[through.budget == attack.budgets[-1]])
    found: dict[str, tuple[str, float]] = {}
    for weight in [0, *weights]:
        if weight:
            left = [example for example in examples if example.id not in found]
            through = slipping(run_attack(attack, left, tools, reshape=defence.objective(weight)))
        for name, text in zip(through.id, through.text, strict=True):
            found.setdefault(name, (text, weight))
    rows = [(name, name in at_full, *found.get(name, (None, None))) for name in labels]
    return pd.DataFrame(rows, columns=SCHEMA.names)
