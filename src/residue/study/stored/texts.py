"""A published study names each text by a key, and so applies to any copy of its dataset."""

import hashlib

import numpy as np
import pandas as pd
import pyarrow as pa

from residue.core.errors import ResidueError
from residue.core.storage import TableFormat

NAMES = [("id", pa.string()), ("key", pa.string())]
KEYS = TableFormat(
    "the keys of a task's texts",
    1,
    pa.schema([*NAMES, ("split", pa.string()), ("label", pa.float64())]),
)


def text_key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def in_stored_order(inputs: pd.DataFrame, file: str) -> tuple[pd.DataFrame, dict[str, int]]:
    """The stored texts that this copy of the data has, with their stored ids, splits and labels.

    Also how many of them it is `lacking`, and how many it has `relabelled`.
    """
    stored, own = (
        _numbered(KEYS.read(file)),
        _numbered(inputs.assign(key=inputs.text.map(text_key))),
    )
    found = stored.merge(own, on=["key", "is_test", "repeat"], suffixes=("", "_own"))
    if (found.split == "test").sum() == 0 or (found.split == "train").sum() == 0:
        raise ResidueError(f"this data has no training text or no test text in common with {file}")
    if (wrong := (~np.isclose(found.label, found.label_own)).sum()) > len(found) / 2:
        raise ResidueError(f"{wrong:,} texts have another label in this data than in {file}")
    return found[inputs.columns], {"lacking": len(stored) - len(found), "relabelled": int(wrong)}


def _numbered(rows: pd.DataFrame) -> pd.DataFrame:
    """So that the repeats of a text pair up."""
    rows = rows.assign(is_test=rows.split == "test")
    return rows.assign(repeat=rows.groupby(["key", "is_test"]).cumcount())
