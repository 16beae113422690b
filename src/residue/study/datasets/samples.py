"""Which of a task's inputs are attacked and dumped, and by which job."""

import logging
import math
from itertools import pairwise

import pandas as pd

from residue.core.errors import ResidueError

logger = logging.getLogger("residue")

FEWEST = 10  # Of which `dev` takes one.
OPEN_END = "end"


def sample_inputs(inputs: pd.DataFrame, split: str, size: int | None = None) -> pd.DataFrame:
    """The first `size` inputs of a split, or all of them.

    Detectors are fitted on the training sample, so it leaves out inputs that recur in `dev` or
    `test`. The victim is still trained on those, as it is in the paper.
    """
    chosen = inputs.split == split
    if split == "train":
        content = inputs.get("image", inputs.text)
        chosen &= ~content.isin(content[~chosen])
    return inputs[chosen].iloc[:size].reset_index(drop=True)


def blocks(size: int | None, block: int, count: int) -> list[str]:
    """Names such as `250-500`, for the rows of a sample. A larger sample changes only the last.

    Where the size is not known, there are `count` of them, and the last takes all that is left.
    """
    starts = range(0, size or count * block, block)
    return [f"{start}-{stop}" for start, stop in pairwise([*starts, size or OPEN_END])]


def rows_of(block: str) -> slice:
    start, stop = block.split("-")
    return slice(int(start), None if stop == OPEN_END else int(stop))


def overlapping(others: list[str], block: str) -> list[str]:
    def is_before(one: str, other: str) -> bool:
        return (rows_of(one).stop or math.inf) <= rows_of(other).start

    return [other for other in others if not (is_before(other, block) or is_before(block, other))]


def check_fitting_sample(inputs: pd.DataFrame) -> None:
    """Before any training, say how many inputs detectors lose for recurring, or refuse if all."""
    if (count := (inputs.split != "test").sum()) < FEWEST:
        raise ResidueError(
            f"there are {count} training inputs, and a study needs at least {FEWEST}"
        )
    if not (kept := len(sample_inputs(inputs, "train"))):
        raise ResidueError(
            "every training input is also in dev or test, so none is left to fit detectors on: "
            "are the train and test files the same?"
        )
    if lost := (inputs.split == "train").sum() - kept:
        logger.warning("%d training inputs recur in dev or test: detectors leave them out", lost)
