"""A few successful attacks on texts, for the report."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from residue.core.storage import JsonFormat
from residue.detectors.features import Features, Pairs
from residue.text.edits import Edit
from residue.text.marking import mark_edits

SHOWN = JsonFormat("the report's examples", 1)
EXAMPLES = 4


def pick_examples(pairs: Pairs, classes: Sequence[str]) -> list[dict[str, Any]]:
    """The first in the inputs' random order, so that they are typical. `pairs` has its edits."""
    first = pairs[np.flatnonzero(pairs.successful)[:EXAMPLES]]
    before, after = (_predictions(side, classes) for side in (first.originals, first.attacked))
    texts = zip(first.originals.texts, first.attacked.rows.edits, strict=True)
    pieces = [mark_edits(text, (Edit(**edit) for edit in edits)) for text, edits in texts]
    return [
        {"before": old, "after": new, "pieces": own}
        for old, new, own in zip(before, after, pieces, strict=True)
    ]


def _predictions(inputs: Features, classes: Sequence[str]) -> list[str]:
    if inputs.outputs.is_regression:
        return [f"{score:.2f}" for score in inputs.outputs.predictions]
    return [classes[number] for number in inputs.outputs.predictions]
