"""The attacks behind a guard. They take most of a fit's time, so each finished part is kept."""

import hashlib
import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from residue.attacks import records
from residue.attacks.base import EngineAttack, Example, Tools, make_examples
from residue.attacks.search.runner import run_attack
from residue.core.atomic import write_text
from residue.core.errors import ResidueError
from residue.core.keyed import keyed_integer
from residue.core.progress import Progress
from residue.core.storage import TableFormat
from residue.detectors.features import Features, Pairs, at_budget
from residue.guard.forecast import Work
from residue.victims.batching import runs
from residue.victims.outputs import Outputs

logger = logging.getLogger("residue")

PART = TableFormat(
    "a fit's attacks", 1, pa.schema([*records.SCHEMA, ("logits", pa.list_(pa.float32()))])
)
# A part ends at either limit, which is about a minute's work on a laptop.
PART_TEXTS, PART_CHARACTERS = 128, 16_000
# The first parts are this many times smaller, so that the time left is soon known.
FIRST_PARTS = (PART_TEXTS, 8, 4)


@dataclass(frozen=True)
class Attacker:
    tools: Tools
    folder: Path  # Of finished parts.
    key: str  # Changes with anything besides the attack and the texts that decides a part.

    def pairs(
        self, attacks: Mapping[str, EngineAttack], clean: Features, work: Work, passes: int = 1
    ) -> dict[str, list[Pairs]]:
        """Each attack's results at each of its budgets. As `work`, a text counts `passes` times.

        All attacks finish a part before the next begins, so its time tells that of the rest.
        """
        tables: dict[str, list[pd.DataFrame]] = {name: [] for name in attacks}
        progress = Progress(f"attacks by {' and '.join(attacks)}", len(attacks) * len(clean))
        for rows in _parts(clean.texts):
            examples = make_examples(clean.rows.iloc[rows])
            size = passes * clean.rows.characters_read.iloc[rows].sum()
            files = {name: self._file(name, one, examples) for name, one in attacks.items()}
            if new := [name for name in attacks if not _is_finished(files[name])]:
                with work.doing(size * len(new)):
                    for name in new:
                        self._attack(attacks[name], examples, files[name], progress)
            if resumed := len(attacks) - len(new):
                work.to_do -= size * resumed
                progress.total -= len(rows) * resumed
                logger.info("resuming: %d of these attacks were done", len(rows) * resumed)
            for name, file in files.items():
                tables[name].append(_read(file))
        return {name: _paired(clean, tables[name], attack) for name, attack in attacks.items()}

    def forget(self) -> None:
        """Remove the parts, and nothing that anyone else put beside them."""
        for file in self.folder.glob("part-*.parquet*"):
            file.unlink()
        for cut_short in self.folder.glob(".partial-*"):
            shutil.rmtree(cut_short)
        with suppress(OSError):
            self.folder.rmdir()

    def _file(self, name: str, attack: EngineAttack, examples: list[Example]) -> Path:
        key = keyed_integer(self.key, name, attack.model_dump(), examples)
        return self.folder / f"part-{key:016x}.parquet"

    def _attack(
        self, attack: EngineAttack, examples: list[Example], file: Path, progress: Progress
    ) -> None:
        found = run_attack(attack, examples, self.tools, progress=progress)
        distinct = pd.Index(found.text.unique())
        logits = self.tools.victim.outputs(list(distinct)).logits
        found["logits"] = list(logits[distinct.get_indexer(pd.Index(found.text))])
        PART.write(file, found)
        write_text(_digest_file(file), _digest(file))


def _parts(texts: Sequence[str]) -> Iterator[list[int]]:
    done = 0
    for smaller in chain(FIRST_PARTS, repeat(1)):
        if done == len(texts):
            return
        limits = PART_TEXTS // smaller, PART_CHARACTERS // smaller
        yield (rows := next(runs(range(done, len(texts)), *limits, lambda row: len(texts[row]))))
        done += len(rows)


def _digest_file(part: Path) -> Path:
    return part.with_name(f"{part.name}.sha256")


def _is_finished(part: Path) -> bool:
    return part.exists() and _digest_file(part).exists()


def _digest(part: Path) -> str:
    return hashlib.sha256(part.read_bytes()).hexdigest()


def _read(part: Path) -> pd.DataFrame:
    if _digest_file(part).read_bytes() != _digest(part).encode():
        raise ResidueError(
            f"the unfinished guard {part.parent} is damaged ({part.name} has changed since it was "
            "written): delete that file, and the same command will make it again"
        )
    return PART.read(part)


def _paired(clean: Features, parts: list[pd.DataFrame], attack: EngineAttack) -> list[Pairs]:
    table = pd.concat(parts, ignore_index=True)
    outputs = Outputs(np.empty((len(table), 0)), np.stack(table.pop("logits").tolist()))
    attacked = Features(table, outputs)
    return [Pairs.match(clean, attacked[at_budget(table, one)]) for one in attack.budgets]
