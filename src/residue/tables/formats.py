"""Open a user's file with its format's reader, and hold every format to the same rules."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from residue.tables.delimited import read_delimited
from residue.tables.sheets import read_xlsx
from residue.tables.source import MAX_CHARACTERS, Source, Table, Unusable, quote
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


def open_table(source: Source) -> Table:
    with _reading(source):
        if not source.path.is_file():
            raise source.fault("not a file" if source.path.exists() else "no such file")
        reader = READERS.get(source.path.suffix.lower())
        if reader is None:
            raise source.fault(f"unknown kind of file: save it as one of {', '.join(READERS)}")
        if not source.streamed:
            source.check_size(source.path.stat().st_size)
        table = reader(source)
    return replace(table, rows=_noting_empty_texts(table, source))


def checked(cell: str | None, what: str, column: str, place: str, source: Source) -> str:
    """The cell, if it can be a text or a label."""
    if cell is None:
        cause = "is missing: fill it in, delete the row,"
    elif isinstance(cell, Unusable):
        cause = f"{cell.cause},"
    elif len(cell) > MAX_CHARACTERS:
        cause = f"is longer than the limit of {MAX_CHARACTERS:,} characters: shorten it,"
    elif _HALF_CHARACTER.search(cell):
        cause = "holds half of a character (a lone surrogate): delete that,"
    else:
        return cell
    other = f"or choose another column with {source.option(f'{what}_column')}"
    raise source.fault(f"the {what} in {quote(column)} {cause} {other}", place)


def _noting_empty_texts(table: Table, source: Source) -> Iterator[tuple[str, Sequence[str | None]]]:
    """An empty text is a fair input, but may also be a spreadsheet's row of totals."""
    first, count = "", 0
    with _reading(source):
        for place, cells in table.rows:
            if not (cells[table.text_at] or "").strip():
                first, count = first or place, count + 1
            yield place, cells
    if count:
        logger.warning("%s, %s: kept an empty text (%d in all)", source.path, first, count)


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise source.fault(f"cannot read it ({error.strerror or error})") from None
