"""A dump holds a victim's `embeddings` and `logits`, row for row with a table of inputs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from residue.core.progress import Progress
from residue.core.storage import ArrayFormat, open_matrix
from residue.victims.outputs import Outputs

DUMP = ArrayFormat("a dump", 1)


def write_dump(path: str | Path, outputs: Outputs) -> None:
    DUMP.write(path, {"embeddings": np.asarray(outputs.embeddings), "logits": outputs.logits})


def read_dump(path: str | Path) -> Outputs:
    """The embeddings stay on disk."""
    logits = DUMP.read(path, "logits")["logits"]
    return Outputs(open_matrix(path, "embeddings"), logits)


def dump_texts(victim: Any, texts: Sequence[str], path: str | Path) -> None:
    """By the same float32 path as clean inputs. Budgets often repeat a text: it runs once."""
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    outputs = victim.outputs(list(rows), Progress("texts embedded", len(rows)))
    write_dump(path, outputs[np.array([rows[text] for text in texts], dtype=int)])
