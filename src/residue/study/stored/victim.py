"""Copy a stored victim, and check that it is the one that the stored attacks were made against."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from residue.core.errors import ResidueError
from residue.study.datasets.splits import INPUTS

ANSWERS_CHECKED = 64
LOGIT_TOLERANCE = 0.01  # Processors round differently, but by far less.


def copy_victim(stored: Path, out: Path) -> None:
    shutil.copytree(stored, out, ignore=shutil.ignore_patterns(".*"), copy_function=shutil.copy)


def check_same_inputs(inputs: pd.DataFrame, stored_file: str) -> None:
    """A results folder names each input by its row, so each name must mean the same input."""
    stored = INPUTS.read(stored_file)
    own, theirs = (
        rows[rows.id.isin(stored.id) | (rows.split != "test")] for rows in (inputs, stored)
    )
    if not own.reset_index(drop=True).equals(theirs.reset_index(drop=True)):
        raise ResidueError(f"{stored_file} holds other inputs than this config and its data give")


def check_answers(victim: Any, inputs: pd.DataFrame, answers: pd.DataFrame, source: str) -> None:
    rows = answers[["id", "logits"]].merge(inputs, on="id").iloc[:ANSWERS_CHECKED]
    found = victim.outputs(victim.inputs_of(rows)).logits
    if len(rows) and not (gap := np.abs(found - np.stack(rows.logits)).max()) <= LOGIT_TOLERANCE:
        raise ResidueError(
            f"the victim of {source} does not give its stored answers: a logit is {gap:.3g} off"
        )
