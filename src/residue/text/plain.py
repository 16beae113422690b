"""A text as a person reads it, with every kind of disguise undone in turn."""

import numpy as np

from residue.text import rendering
from residue.text.edits import apply_edits
from residue.text.restoring import undisguise
from residue.text.spacing import respace

STEPS = (
    rendering.strip_markup,
    rendering.unescape,
    rendering.erase,
    rendering.reorder,
    rendering.spell_symbols,
    respace,
    undisguise,
)


def plain_text(text: str) -> tuple[str, list[tuple[int, int]]]:
    """And where each stretch of `text` that reads otherwise starts and ends, in whole words."""
    original, changed = text, np.zeros(len(text) + 1, bool)
    origins = np.arange(len(text) + 1)  # Of each character, and of the end.
    for step in STEPS:
        edits = [edit for edit in step(text) if edit.new != text[edit.start : edit.end]]
        copies = np.ones(len(origins), int)
        for edit in edits:
            changed[origins[edit.start] : origins[max(edit.start, edit.end - 1)] + 1] = True
            copies[edit.start : edit.end] = 0
        for edit in edits:
            copies[edit.start] += len(edit.new)
        text, origins = apply_edits(text, edits), origins.repeat(copies)
    if text == original:
        return text, []
    inside = changed[:-1] | np.array([one.isalnum() for one in original])
    ends = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2).tolist()
    return text, [(start, end) for start, end in ends if changed[start:end].any()]
