"""Open a user's file with its format's reader, and hold every format to the same rules."""

import logging
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from residue.tables.columns import choose_columns, fit, plain
from residue.tables.delimited import read_delimited, wrong_width
from residue.tables.header import SAMPLE_ROWS
from residue.tables.sheets import read_xlsx
from residue.tables.source import MAX_CHARACTERS, Grid, Row, Source, Unusable, quote
from residue.tables.structured import read_jsonl, read_parquet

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
# JSON can spell half of an emoji, which no tokenizer reads and UTF-8 cannot store.
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def open_grid(source: Source) -> tuple[Grid, int, int | None]:
    """Rows of one length, and the columns of the texts and of any labels."""
    check_file(source)
    reader = READERS.get(source.path.suffix.lower())
    if reader is None:
        raise source.fault(f"unknown kind of file: save it as one of {', '.join(READERS)}")
    grid = reader(source)
    sample = list(islice(grid.rows, SAMPLE_ROWS))
    columns = choose_columns(grid, sample, source)
    rows = _whole_rows(replace(grid, rows=chain(sample, grid.rows)), *columns, source)
    return replace(grid, rows=rows), *columns


def check_file(source: Source) -> None:
    if not source.path.is_file():
        raise source.fault("not a file" if source.path.exists() else "no such file")
    if not os.access(source.path, os.R_OK):
        raise source.fault("you have no permission to read it")
    if not source.streamed:
        source.check_size(source.path.stat().st_size)


def checked(cell: str, what: str, column: str, row: Row, source: Source) -> str:
    """The cell, if it can be a text or a label."""
    if isinstance(cell, Unusable):
        cause = cell.cause
    elif len(cell) > MAX_CHARACTERS:
        cause = f"is longer than the limit of {MAX_CHARACTERS:,} characters: shorten it"
    elif _HALF_CHARACTER.search(cell):
        cause = "holds half of a character (a lone surrogate): delete that"
    else:
        return cell
    other = f"or choose another column with {source.option(f'{what}_column')}"
    raise source.fault(f"the {what} in {quote(column)} {cause}, {other}", row.place)


def _whole_rows(grid: Grid, text_at: int, label_at: int | None, source: Source) -> Iterator[Row]:
    """Cells that nothing reads may be left off the end of a row."""
    names, header, needed = grid.names, grid.header, max(text_at, label_at or 0) + 1
    doubtful = header and fit(names, source) < 2
    first, text, short, count = "", "", "", 0
    for row in grid.rows:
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
