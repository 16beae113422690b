"""Records of attacks that give only their final text, from which the edits are worked out."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from difflib import SequenceMatcher
from typing import Any

from residue.text.edits import Edit
from residue.text.words import words_and_signs


def make_record(identifier: str, original: str, text: str, queries: int | None) -> dict[str, Any]:
    """A row of `records.SCHEMA`, with no budget."""
    return {
        "id": identifier,
        "budget": None,
        "changed": text != original,
        "text": text,
        "edits": [asdict(edit) for edit in find_edits(original, text)],
        "queries": queries,
    }


def find_edits(original: str, text: str) -> list[Edit]:
    """From left to right: an edit for each swapped word, and one for each other stretch.

    Signs count as words, so that insertions on both sides of a full stop stay two edits.
    """
    old, new = words_and_signs(original), words_and_signs(text)
    edits = []
    old_done = new_done = 0
    for old_at, new_at in align([word.text for word in old], [word.text for word in new]):
        before, after = old[old_at], new[new_at]
        edits += _gap(original[old_done : before.start], text[new_done : after.start], old_done)
        if before.text != after.text:
            edits.append(Edit(before.start, before.end, after.text))
        old_done, new_done = before.end, after.end
    return edits + _gap(original[old_done:], text[new_done:], old_done)


def align(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of the words that stand for each other, whether equal or swapped."""
    if len(old) == len(new):
        # Nearly always swaps alone, which a diff would misplace among repeated words.
        yield from ((at, at) for at in range(len(old)))
        return
    for _, *ends in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        yield from zip(range(*ends[:2]), range(*ends[2:]), strict=False)


def _gap(old: str, new: str, start: int) -> list[Edit]:
    """The edit, if any, between two aligned words, less what both sides begin and end with."""
    if old == new:
        return []
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    return [Edit(start + head, start + len(old) - tail, new[head : len(new) - tail])]


def _shared(old: str, new: str) -> int:
    differences = (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(old), len(new)))
