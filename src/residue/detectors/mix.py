"""Examples of many kinds, so that a detector learns neither one attack nor every odd word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from residue.attacks import records
from residue.core.keyed import keyed_integer
from residue.core.storage import TableFormat
from residue.detectors.features import Features, Pairs

SCHEMA = pa.schema(
    [
        ("id", pa.string()),  # That of the source text.
        ("label", pa.float64()),
        ("original", pa.string()),
        *(records.SCHEMA.field(name) for name in ("text", "edits")),
        ("attacked", pa.bool_()),
    ]
)
MIX = TableFormat("a mix", 1, SCHEMA)


@dataclass(frozen=True)
class Mix:
    inputs: Features  # Its rows have the columns of `SCHEMA`.

    def __len__(self) -> int:
        """The number of attacks, as for `Pairs`."""
        return int(self.inputs.rows.attacked.sum())

    def labelled(self) -> tuple[Features, np.ndarray]:
        return self.inputs, self.inputs.rows.attacked.to_numpy(bool)


def make_mix(
    clean: Features,
    attacks: Mapping[str, Sequence[Pairs]],
    harmless: Sequence[Pairs],
    texts: int,
    seed: int,
) -> Mix:
    """From the first `texts` clean inputs, and from pairs at each budget, smallest first.

    Attacks: for each text and attack, its first success, and one at a budget drawn by lot.
    The rest: the texts, the victim's mistakes on any others, and for each text one set of swaps,
    drawn by lot, that left the prediction alone.
    """
    first = np.arange(len(clean)) < texts
    mistaken = ~clean.correct & (not clean.outputs.is_regression)
    originals = clean[first | mistaken]
    rows = originals.rows.assign(original=originals.rows.text, attacked=False)
    parts = [Features(rows.assign(edits=[[] for _ in range(len(rows))]), originals.outputs)]

    def gather(by_budget: Sequence[Pairs], attacked: bool) -> Features:
        found = []
        for pairs in by_budget:
            fit = pairs.successful if attacked else pairs.harmless
            pairs = pairs[fit & pairs.originals.rows.id.isin(clean.ids[first]).to_numpy()]
            rows = pairs.attacked.rows.assign(original=pairs.originals.texts, attacked=attacked)
            found.append(Features(rows, pairs.attacked.outputs))
        return Features.join(found)

    for name, by_budget in attacks.items():
        found = gather(by_budget, attacked=True)
        parts += [first_of_each(found), _one_by_lot(found, seed, name)]
    parts.append(_one_by_lot(gather(harmless, attacked=False), seed, "harmless"))
    mixed = Features.join([Features(part.rows[SCHEMA.names], part.outputs) for part in parts])
    return Mix(mixed[~mixed.rows.duplicated(["id", "text"]).to_numpy()])


def first_of_each(found: Features) -> Features:
    """The first row of each source text."""
    return found[~found.rows.id.duplicated().to_numpy()]


def _one_by_lot(found: Features, *key: object) -> Features:
    draws = zip(found.rows.id, found.rows.budget, strict=True)
    lots = pd.Series([keyed_integer("mix", *key, *draw) for draw in draws], dtype=np.int64)
    return found[np.sort(lots.groupby(found.ids).idxmin().to_numpy(int))]
