"""A user's texts, with or without labels, a row at a time and in constant memory."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from residue.user_files.formats import check_file, checked, open_grid
from residue.user_files.source import FileOptions, Source, flaw

logger = logging.getLogger("residue")


@dataclass(frozen=True)
class Stream:
    columns: list[str]  # All of the input's columns, in order, as spelled.
    text_column: str
    has_labels: bool  # Whether a column is named as one of labels.
    rows: Iterator[tuple[str, list[str]]]  # The text, and one cell a column. Missing is "".


def stream_texts(path: str | Path, options: FileOptions | None = None) -> Stream:
    """A fault in a row may be raised only while iterating. A text with a `flaw` is passed on."""
    source = Source(Path(path), options or FileOptions(), streamed=True)
    grid, at, label_at = open_grid(source)
    columns = list(map(_writable, grid.names))

    def rows() -> Iterator[tuple[str, list[str]]]:
        noted = False
        for row in grid.rows:
            text = row.cells[at] or ""
            if not noted and (noted := bool(cause := flaw(text))):
                logger.warning("%s, %s: the first unread text %s", source.path, row.place, cause)
            yield text, list(map(_writable, row.cells))

    return Stream(columns, columns[at], label_at is not None, rows())


def read_texts(path: str | Path, options: FileOptions | None = None) -> list[str]:
    """All of them at once, and so within the limits of a labelled file."""
    source = Source(Path(path), options or FileOptions())
    check_file(source)
    grid, at, _ = open_grid(replace(source, streamed=True))
    texts, size = [], 0
    for row in grid.rows:
        texts.append(text := checked(row.cells[at] or "", "text", grid.names[at], row, source))
        source.check_size(size := size + len(text), len(texts))
    if not texts:
        raise source.fault("it has no rows of data")
    return texts


def _writable(cell: str) -> str:
    """A plain string, with any half of a character escaped as it was in the JSON."""
    return cell.encode(errors="backslashreplace").decode()
