"""Which of a task's inputs are attacked and dumped."""

import pandas as pd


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
