"""Examples of many kinds, so that a detector learns neither one attack nor every odd word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from residue.attacks import records
from residue.core.keyed import keyed_integer
from residue.core.storage import read_json, write_json
from residue.detectors.base import CannotFit, Detector, FittingData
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
NO_FIT = "no_fit.json"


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


def fit_on_mix(detector: Detector, data: FittingData, folder: str | Path) -> None:
    """Save the fit, or else why there could be none."""
    try:
        inputs, _ = data.labelled()
        if reason := detector.why_not_applicable(inputs):
            raise CannotFit(reason)
        if detector.costly and not detector.probes_tokens:
            assert data.instruments
            measures = list(detector.measure(inputs.texts, data.instruments))
            measured = Features(inputs.rows.assign(measures=measures), inputs.outputs)
            data = replace(data, pairs=Mix(measured))
        detector.fit(data)
        detector.save(Path(folder))
    except CannotFit as error:
        write_json(Path(folder, NO_FIT), {"note": str(error)})


def load_mix_fit(detector: Detector, folder: str | Path) -> Detector:
    if Path(folder, NO_FIT).exists():
        raise CannotFit(read_json(Path(folder, NO_FIT))["note"])
    return detector.load(Path(folder))


def first_of_each(found: Features) -> Features:
    """The first row of each source text."""
    return found[~found.rows.id.duplicated().to_numpy()]


def _one_by_lot(found: Features, *key: object) -> Features:
    draws = zip(found.rows.id, found.rows.budget, strict=True)
    lots = pd.Series([keyed_integer("mix", *key, *draw) for draw in draws], dtype=np.int64)
    return found[np.sort(lots.groupby(found.ids).idxmin().to_numpy(int))]
