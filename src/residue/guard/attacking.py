"""The attacks behind a guard. They take most of a fit's time, so each finished part is kept."""

import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from residue.attacks import records
from residue.attacks.base import EngineAttack, Tools, make_examples
from residue.attacks.search.runner import run_attack
from residue.core.keyed import keyed_integer
from residue.core.progress import Progress
from residue.core.storage import read_table, write_table
from residue.detectors.features import Features, Pairs, at_budget
from residue.victims.outputs import Outputs

logger = logging.getLogger("residue")

SCHEMA = pa.schema([*records.SCHEMA, ("logits", pa.list_(pa.float32()))])
# A part ends at either limit, which is about a minute's work on a laptop.
PART_TEXTS, PART_CHARACTERS = 128, 16_000


@dataclass(frozen=True)
class Attacker:
    tools: Tools
    folder: Path  # Of finished parts.
    key: str  # Changes with anything besides the attack and the texts that decides a part.

    def pairs(self, name: str, attack: EngineAttack, clean: Features) -> list[Pairs]:
        """The attack's results at each of its budgets."""
        parts, progress = [], Progress(f"texts attacked by {name}", len(clean))
        for rows in _parts(clean.texts):
            examples = make_examples(clean.rows.iloc[rows])
            key = keyed_integer(self.key, name, attack.model_dump(), examples)
            if (file := self.folder / f"part-{key:016x}.parquet").exists():
                progress.total -= len(rows)
                logger.info("resuming: %s has attacked %d of these texts", name, len(rows))
            else:
                found = run_attack(attack, examples, self.tools, progress=progress)
                distinct = pd.Index(found.text.unique())
                logits = self.tools.victim.outputs(list(distinct)).logits
                found["logits"] = list(logits[distinct.get_indexer(pd.Index(found.text))])
                write_table(file, found, SCHEMA)
            parts.append(read_table(file))
        table = pd.concat(parts, ignore_index=True)
        outputs = Outputs(np.empty((len(table), 0)), np.stack(table.pop("logits").tolist()))
        attacked = Features(table, outputs)
        return [Pairs.match(clean, attacked[at_budget(table, one)]) for one in attack.budgets]

    def forget(self) -> None:
        """Remove the parts, and nothing that anyone else put beside them."""
        for file in self.folder.glob("part-*.parquet"):
            file.unlink()
        for cut_short in self.folder.glob(".partial-*"):
            shutil.rmtree(cut_short)
        with suppress(OSError):
            self.folder.rmdir()


def _parts(texts: Sequence[str]) -> list[list[int]]:
    parts: list[list[int]] = []
    size = 0
    for row, text in enumerate(texts):
        if not parts or len(parts[-1]) == PART_TEXTS or size >= PART_CHARACTERS:
            parts.append([])
            size = 0
        parts[-1].append(row)
        size += len(text)
    return parts
