"""A user's texts, with or without labels, a row at a time and in constant memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from residue.tables.formats import checked, open_table
from residue.tables.source import FileOptions, Source, Table


@dataclass(frozen=True)
class Stream:
    columns: list[str]  # All of the input's columns, in order, as spelled.
    text_column: str
    rows: Iterator[tuple[str, list[str]]]  # The text, and one cell a column. Missing is "".


def stream_texts(path: str | Path, options: FileOptions | None = None) -> Stream:
    """Faults in the header are raised here, and later ones while iterating."""
    source = Source(Path(path), options or FileOptions(), streamed=True)
    table = open_table(source)
    columns = list(map(_writable, table.names))
    return Stream(columns, columns[table.text_at], _rows(table, source))


def _rows(table: Table, source: Source) -> Iterator[tuple[str, list[str]]]:
    column = table.names[table.text_at]
    for place, cells in table.rows:
        text = checked(cells[table.text_at] or "", "text", column, place, source)
        yield text, [_writable(cell or "") for cell in cells]


def _writable(cell: str) -> str:
    """A plain string, with any half of a character escaped as it was in the JSON."""
    return cell.encode(errors="backslashreplace").decode()
