"""In a job: the stored attacks of its inputs."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from residue.attacks.records import RECORDS
from residue.study.stored.formats import read_attacks
from residue.text.edits import Edit, apply_edits


def stored_attacks(
    files: Sequence[str], originals: pd.DataFrame, budgets: Sequence[float | None]
) -> pd.DataFrame:
    """The records of those `originals` that are stored at every budget.

    Each has the number of its `file`, and its `row` there.
    """
    tables = [_with_texts(file, originals).assign(file=number) for number, file in enumerate(files)]
    if not tables:
        return RECORDS.schema.empty_table().to_pandas().assign(file=0, row=0)
    rows = (
        pd.concat(tables, ignore_index=True)
        .astype({"budget": float})
        .drop_duplicates(["id", "budget"])
    )
    rows = rows[rows.budget.isin(pd.Series(budgets, dtype=float))]
    rows = rows[rows.groupby("id").id.transform("size") == len(budgets)]
    count = rows.id.nunique()
    logging.getLogger("residue").info("%d of %d inputs have a stored attack", count, len(originals))
    return rows


def _with_texts(file: str, originals: pd.DataFrame) -> pd.DataFrame:
    rows = read_attacks(file)
    rows, texts = rows.assign(row=range(len(rows))), originals.set_index("id").text
    rows = rows[rows.id.isin(texts.index)]
    if rows.edits.isna().any():  # A perturbation.
        return rows
    edited = [_edited(texts[name], edits) for name, edits in zip(rows.id, rows.edits, strict=True)]
    own = pd.Series(edited, rows.index, object)
    return rows[own == rows.text] if "text" in rows else rows.assign(text=own)[own.notna()]


def _edited(text: str, edits: Sequence[dict[str, Any]]) -> str | None:
    try:
        return apply_edits(text, [Edit(**edit) for edit in edits])
    except ValueError:  # They were made on another text.
        return None


def in_order(records: pd.DataFrame, originals: pd.DataFrame) -> pd.DataFrame:
    """As one job would have made them: by input, and then by budget."""
    places = pd.Index(originals.id).get_indexer(pd.Index(records.id))
    return records.iloc[np.lexsort([records.budget.astype(float), places])].reset_index(drop=True)
