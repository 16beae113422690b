"""A few successful attacks on texts, cut into pieces so that a page can mark their edits."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from residue.core.storage import JsonFormat
from residue.detectors.features import Features, Pairs
from residue.text.edits import Edit

SHOWN = JsonFormat("the report's examples", 1)
EXAMPLES = 4
# The characters that are kept on each side of an edit.
CONTEXT = 80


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


def mark_edits(text: str, edits: Iterable[Edit]) -> list[dict[str, str]]:
    """In order: what is `kept`, then what is `removed` after it, and what is `added` there."""
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        kept, removed = text[done : edit.start], text[edit.start : edit.end]
        pieces.append({"kept": _shortened(kept), "removed": removed, "added": edit.new})
        done = edit.end
    return [*pieces, {"kept": _shortened(text[done:]), "removed": "", "added": ""}]


def _shortened(text: str) -> str:
    return text if len(text) < 3 * CONTEXT else f"{text[:CONTEXT]} […] {text[-CONTEXT:]}"


def _predictions(inputs: Features, classes: Sequence[str]) -> list[str]:
    if inputs.outputs.is_regression:
        return [f"{score:.2f}" for score in inputs.outputs.predictions]
    return [classes[number] for number in inputs.outputs.predictions]
