"""Which of a task's inputs are attacked and dumped."""

import logging

import pandas as pd

from residue.core.errors import ResidueError

logger = logging.getLogger("residue")

FEWEST = 10  # Of which `dev` takes one.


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
