"""A text cut into pieces, so that a page can mark its edits."""

from collections.abc import Iterable

from residue.text.edits import Edit

CONTEXT = 80  # The characters that are kept on each side of an edit.


def mark_edits(text: str, edits: Iterable[Edit]) -> list[dict[str, str]]:
    """In order: what is `kept`, then what is `removed` after it, and what is `added` there."""
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        kept, removed = text[done : edit.start], text[edit.start : edit.end]
        pieces.append({"kept": _shortened(kept), "removed": removed, "added": _shortened(edit.new)})
        done = edit.end
    return [*pieces, {"kept": _shortened(text[done:]), "removed": "", "added": ""}]


def _shortened(text: str) -> str:
    return text if len(text) < 3 * CONTEXT else f"{text[:CONTEXT]} […] {text[-CONTEXT:]}"
