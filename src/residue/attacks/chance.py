"""Stop before an attack whose labels cannot be the model's own: its figures would mean nothing."""

from collections.abc import Sequence

import numpy as np

from residue.core.errors import ResidueError
from residue.user_files.source import quote

# "Far below" is at most this share of chance, and so few right that guessing rarely does as badly.
SHARE_OF_CHANCE = 2 / 3
SIGNIFICANCE = 0.025


def check_accuracy(
    predictions: Sequence[int] | np.ndarray, labels: Sequence[int], spellings: Sequence[str]
) -> None:
    """By one-sided binomial tests. `spellings` say how the user's file writes each class."""
    total, classes = len(labels), len(spellings)
    confusion = np.zeros((classes, classes), int)
    np.add.at(confusion, tuple(np.array([labels, predictions], int)), 1)
    right = int(confusion.trace())
    if right > SHARE_OF_CHANCE * total / classes:
        return

    from scipy.optimize import linear_sum_assignment
    from scipy.special import bdtr

    # Among relabellings that fit equally, the one that moves the fewest classes.
    old, new = linear_sum_assignment(confusion + np.eye(classes) / (classes + 1), maximize=True)
    relabelled = confusion[old, new].sum()
    # With many classes, guessing often gets none right. Then the sign is a relabelling that fits
    # clearly more than half of the texts, apart from one a class, which may fit by choice.
    fits = bdtr(total - relabelled, total - len(set(labels)), 1 / 2) <= SIGNIFICANCE
    if not fits and bdtr(right, total, 1 / classes) > SIGNIFICANCE:
        return
    if relabelled > total / 2:
        moves = ", ".join(
            f"{quote(spellings[one])} to {quote(spellings[other])}"
            for one, other in zip(old, new, strict=True)
            if one != other and confusion[one].any()
        )
        cause = (
            "The labels probably stand for other classes than the model's: "
            f"changing {moves} would make {relabelled} right"
        )
    else:
        cause = "No relabelling fits: check the label column, and that the model is for this task"
    raise ResidueError(
        f"the model gets only {right} of {total} texts right, "
        f"far below the {1 / classes:.0%} of guessing. {cause}"
    )
