"""A text as a person reads it, with every kind of disguise undone in turn."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from residue.text import rendering
from residue.text.edits import Edit, apply_edits
from residue.text.restoring import undisguise
from residue.text.spacing import respace
from residue.text.words import all_words

Step = Callable[[str], Iterable[Edit]]
STEPS: tuple[Step, ...] = (
    rendering.strip_markup,
    rendering.unescape,
    rendering.erase,
    rendering.reorder,
    rendering.spell_symbols,
    respace,
    undisguise,
)


def plain_forms(text: str) -> tuple[list[str], list[tuple[int, int]]]:
    """As `plain_text`. Markup may hide disguised words, so there is also a form that keeps it."""
    has_markup = any(rendering.strip_markup(text))
    found = [plain_text(text, steps) for steps in (STEPS, STEPS[1:])[: 1 + has_markup]]
    changed = [(form, spans) for form, spans in found if spans and all_words(form)]
    return [form for form, _ in changed], changed[0][1] if changed else []


def plain_text(text: str, steps: Sequence[Step] = STEPS) -> tuple[str, list[tuple[int, int]]]:
    """And where each stretch of `text` that reads otherwise starts and ends, in whole words."""
    original, changed = text, np.zeros(len(text) + 1, bool)
    origins = np.arange(len(text) + 1)  # Of each character, and of the end.
    for step in steps:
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
