"""Edits that leave every other character of a text as it was."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from residue.text.words import Word


@dataclass(frozen=True)
class Edit:
    """Put `new` in place of the original's characters from `start` up to `end`."""

    start: int
    end: int
    new: str


@dataclass(frozen=True)
class Question:
    """What would each of these edits, made alone, do to a text that has this label?"""

    text: str
    label: float
    edits: Sequence[Edit]


def substitute(word: Word, new: str) -> Edit:
    """Replace `word`, keeping its pattern: lower case, Capitalised or UPPER CASE."""
    if len(word.text) > 1 and word.text.isupper():
        new = new.upper()
    elif word.text[0].isupper():
        new = new.capitalize()
    return Edit(word.start, word.end, new)


def edited_spans(edits: Iterable[Edit]) -> list[tuple[int, int]]:
    """Where each edit's new characters start and end in the edited text, from left to right."""
    spans, shift = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        spans.append((edit.start + shift, edit.start + shift + len(edit.new)))
        shift += len(edit.new) - (edit.end - edit.start)
    return spans


def after_edits(edit: Edit, made: Iterable[Edit]) -> Edit:
    """The same edit, by its place in the text that `made` leave."""
    shift = sum(len(one.new) - (one.end - one.start) for one in made if one.end <= edit.start)
    return Edit(edit.start + shift, edit.end + shift, edit.new)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Insertions at one place keep the order in which they are given."""
    pieces = []
    done = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if not done <= edit.start <= edit.end <= len(text):
            raise ValueError(f"{edit} overlaps another edit or lies outside the text")
        pieces += [text[done : edit.start], edit.new]
        done = edit.end
    return "".join([*pieces, text[done:]])
