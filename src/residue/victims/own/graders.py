"""Tell a model that gives grades from a classifier, where its config does not say which it is."""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from residue.core.errors import ResidueError
from residue.victims.batching import runs

if TYPE_CHECKING:
    from residue.victims.text.victim import TextVictim

# The user's texts may all be of one class. A classifier seldom puts all of these there too.
VARIED = (
    "",
    "The meeting is on Tuesday at ten.",
    "Thank you, that was wonderful, and I am very happy.",
    "It was dull and awful, and I am sad and angry.",
    "Shut up, you stupid idiot!",
    "You have won a FREE prize! Click here now.",
    "zxqv 0 ???",
)
MARGIN = 0.5  # A grader whose scale starts at 0 may fall a little below that.


def refuse_grader(victim: "TextVictim", texts: Sequence[str], name: str) -> None:
    """Grades stay on one side of zero. A classifier's logits do not, and soon show it."""
    if victim.model.config.problem_type:
        return
    is_lone = len(victim.classes) == 1
    # A classifier of something rare may never say yes, but then its logit has a name.
    may_be_below = victim.classes == ["LABEL_0"]
    low, high = np.inf, -np.inf
    for some in runs(chain(VARIED, texts), 16, 10_000):
        logits = victim.outputs(some).logits
        low, high = np.minimum(low, logits.min()), np.maximum(high, logits.max())
        if not (low > (-MARGIN if is_lone else MARGIN) or (may_be_below and high < 0)):
            return
    kind = "multi_label_classification" if is_lone else "single_label_classification"
    raise ResidueError(
        f"{name} seems to be a regression model: on all of the texts its output stays between "
        f"{low:.2f} and {high:.2f}, as a grade would, and an attack needs a class to change. If it "
        f"is a classifier, set problem_type to {kind} in its config.json"
    )
