"""Run the victim on saved texts. Clean and attacked ones take this one path, in float32."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from residue.errors import ResidueError
from residue.progress import Progress
from residue.storage import write_arrays

if TYPE_CHECKING:
    from residue.victims.text import TextVictim


def dump_features(victim: "TextVictim", texts: Sequence[str], path: str | Path) -> None:
    """Write `embeddings` and `logits`, a row a text. Budgets often repeat a text: it runs once."""
    if victim.anatomy is None:
        kind = victim.model.config.model_type
        raise ResidueError(f"it is not known where a {kind} model keeps its sentence embedding")
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    outputs = victim.outputs(list(rows), Progress("texts embedded", len(rows)))
    outputs = outputs[np.array([rows[text] for text in texts], dtype=int)]
    write_arrays(path, {"embeddings": outputs.embeddings, "logits": outputs.logits})
