"""Run the victim on an attack's saved texts, by the same float32 path as on clean ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from residue.core.progress import Progress
from residue.core.storage import write_arrays
from residue.victims.architectures import known_anatomy

if TYPE_CHECKING:
    from residue.victims.text import TextVictim


def dump_features(victim: "TextVictim", texts: Sequence[str], path: str | Path) -> None:
    """Write `embeddings` and `logits`, a row a text. Budgets often repeat a text: it runs once."""
    known_anatomy(victim.model)
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    outputs = victim.outputs(list(rows), Progress("texts embedded", len(rows)))
    outputs = outputs[np.array([rows[text] for text in texts], dtype=int)]
    write_arrays(path, vars(outputs))
