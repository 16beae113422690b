"""Open a user's file with its format's reader, and hold every format to the same rules."""

import logging
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from residue.user_files.columns import choose_columns, fit, plain
from residue.user_files.delimited import read_delimited, wrong_width
from residue.user_files.header import SAMPLE_ROWS
from residue.user_files.sheets import read_xlsx
from residue.user_files.source import Grid, Row, Source, flaw, quote
from residue.user_files.spreadsheet import as_written
from residue.user_files.structured import read_jsonl, read_parquet

logger = logging.getLogger("residue")

READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".parquet": read_parquet,
    ".xlsx": read_xlsx,
}
_UNNAMED = re.compile(r"(unnamed: \d+)?")  # pandas gives that name to a column that had none.


def open_grid(source: Source) -> tuple[Grid, int, int | None]:
    """Rows of one length, and the columns of the texts and of any labels."""
    check_file(source)
    reader = READERS.get(source.path.suffix.lower())
    if reader is None:
        raise source.fault(f"unknown kind of file: save it as one of {', '.join(READERS)}")
    grid = as_written(reader(source))
    top = list(islice(grid.rows, SAMPLE_ROWS))
    sample = [row for row in top if not row.is_empty]
    text_at, label_at = choose_columns(grid, sample, source)
    grid = replace(grid, rows=chain(top, grid.rows))
    grid = replace(grid, rows=_whole_rows(grid, text_at, label_at, source))
    return replace(grid, rows=_whole_texts(grid, text_at, label_at, source)), text_at, label_at


def check_file(source: Source) -> None:
    if not source.path.is_file():
        raise source.fault("not a file" if source.path.exists() else "no such file")
    if not os.access(source.path, os.R_OK):
        raise source.fault("you have no permission to read it")
    if not source.streamed:
        source.check_size(source.path.stat().st_size)


def checked(cell: str, what: str, column: str, row: Row, source: Source) -> str:
    """The cell, if it can be a text or a label."""
    if not (cause := flaw(cell)):
        return cell
    other = f"or choose another column with {source.option(f'{what}_column')}"
    raise source.fault(f"the {what} in {quote(column)} {cause}, {other}", row.place)


def _whole_rows(grid: Grid, text_at: int, label_at: int | None, source: Source) -> Iterator[Row]:
    """Cells that nothing reads may be left off the end of a row."""
    names, header, needed = grid.names, grid.header, max(text_at, label_at or 0) + 1
    doubtful = header and fit(names, source) < 2
    first, text, short, count = "", "", "", 0
    for row in grid.rows:
        if row.is_empty:
            if not source.streamed:
                continue
            row.cells.extend([""] * (len(names) - len(row.cells)))
        if len(row.cells) < needed:
            raise wrong_width(row, len(names), source)
        if not short and any(names[len(row.cells) :]):  # Or half of a row that a line break cut.
            logger.warning("%s, %s: read missing cells as empty", source.path, short := row.place)
        row.cells.extend([""] * (len(names) - len(row.cells)))
        # In a single column, the header's word may also be a text.
        if header and len(names) > 1 and row.cells == header.cells:
            raise source.fault("the header is repeated here: delete it", row.place)
        if header and doubtful and label_at is not None and row.cells[label_at] == names[label_at]:
            advice = f"set {source.option('no_header')}, or else {source.option('label_column')}"
            raise source.fault(f"this looks like data, not a header: {advice}", header.place)
        if not (text := row.cells[text_at].strip()):  # A fair input, but perhaps a row of totals.
            first, count = first or row.place, count + 1
        yield row
    if count:
        logger.warning("%s, %s: kept an empty text (%d in all)", source.path, first, count)
    if plain(text).removesuffix(":") in ("total", "totals", "sum", "grand total"):
        logger.warning("%s, %s: kept %r as a text", source.path, row.place, text)
    if header and not fit(names, source):
        logger.warning("%s, %s: took %s for the header", source.path, header.place, quote(*names))


def _whole_texts(grid: Grid, text_at: int, label_at: int | None, source: Source) -> Iterator[Row]:
    """A text whose delimiters lack quotes runs on into the next columns, which may have no name.

    It may push its label there too, which then shows by the space that follows a comma in prose.
    """
    unnamed: list[int] | None = None
    for row in grid.rows:
        if unnamed is None and not row.is_empty:
            names = row.cells if source.options.no_header else grid.names
            later = (at for at in range(text_at + 1, len(names)) if at != label_at)
            unnamed = [at for at in later if _UNNAMED.fullmatch(plain(names[at]))]
        filled = unnamed and any(row.cells[at].strip() for at in unnamed)
        if unnamed and filled and (unnamed[0] == text_at + 1 or row.cells[text_at + 1][:1] == " "):
            raise source.fault(
                "the text seems to run on into a column with no name: put the whole text in one "
                "cell, which in CSV takes double quotes, or else name that column in the header",
                row.place,
            )
        yield row
