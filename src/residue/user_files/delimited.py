"""CSV, TSV and lists of texts, as spreadsheets save them and as people type them."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from residue.core.errors import ResidueError
from residue.user_files.columns import fit, prose
from residue.user_files.header import SAMPLE_ROWS, find_header, is_tabular, make_grid
from residue.user_files.quoting import ONE_COLUMN, Dialect, settle_quotes, split_rows
from residue.user_files.source import Grid, Row, Source

logger = logging.getLogger("residue")

DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma"}  # A tie goes to the rarest in prose.
_FASTTEXT = re.compile(r"(?<!\S)__label__\S")


def read_delimited(source: Source) -> Grid:
    dialect = max(map(Dialect, DELIMITERS), key=lambda one: _likeness(*_top(source, one), source))
    sample, start = _top(source, dialect)
    _refuse_fasttext(sample[0], source)
    has_one_name = len(sample[start].cells) == 1 and not source.options.no_header
    if has_one_name or (source.streamed and not _is_table(sample, start, source)):
        dialect = Dialect(ONE_COLUMN)
        sample, start = _top(source, dialect)
    elif _is_list(source):
        logger.warning(
            "%s: split each line at every %s", source.path, DELIMITERS[dialect.delimiter]
        )

    top, width = sample[start], len(sample[start].cells)
    if source.options.no_header:
        width = min(width, max(row.width for row in sample))
        start = 0  # Nothing tells a title from a row that lacks its label.
    elif top.width > 1 and all(cell.startswith(" ") for cell in top.cells[1 : top.width]):
        dialect = replace(dialect, spaced=True)
    spaced = replace(dialect, spaced=True)
    if _likeness(*_top(source, spaced), source)[1] > _likeness(sample, start, source)[1]:
        dialect = spaced  # As in `1, "so, so"`.
    dialect = settle_quotes(source, _as_asked(dialect, source), sample[start].number, width)

    def rows() -> Iterator[Row]:
        blank = 0
        first = 1 if source.options.no_header else sample[start].number
        for row, lines in split_rows(source, dialect, first):
            if lines == ["\n"] or (row.is_empty and len(row.cells) == 1 < width):
                blank += width == 1  # In one column it is an empty cell, unless it ends the file.
                continue
            yield from (Row(at, [""]) for at in range(row.number - blank, row.number))
            blank = 0
            if len(row.cells) > width and row.width > width:
                raise wrong_width(row, width, source)
            del row.cells[width:]
            yield row

    return make_grid(sample[:start], rows(), width, source)


def wrong_width(row: Row, width: int, source: Source) -> ResidueError:
    found = len(row.cells) if len(row.cells) < width else row.width
    return source.fault(
        f"{found} cell{'s' * (found > 1)}, where the table has {width}. Fill in a missing one, or "
        "put a text that holds the delimiter or a line break in double quotes, and double each "
        "quote inside it",
        row.place,
    )


def _refuse_fasttext(first: Row, source: Source) -> None:
    """Unless its labels have a column to themselves."""
    marked = [cell for cell in first.cells if _FASTTEXT.search(cell)]
    is_table = source.options.no_header and first.width > 1
    if any(not is_table or " " in cell.lstrip() for cell in marked):
        raise source.fault(
            "this is fastText's format, with __label__ before each label, which is not read: "
            "save it as CSV or JSONL, with the columns text and label",
            first.place,
        )


def _is_list(source: Source) -> bool:
    return source.options.no_header and source.is_txt


def _as_asked(dialect: Dialect, source: Source) -> Dialect:
    lines = _is_list(source) and dialect.delimiter == ONE_COLUMN
    quotes = {"auto": not lines, "csv": True, "literal": False}[source.options.quotes]
    return replace(dialect, quotes=quotes)


def _top(source: Source, dialect: Dialect) -> tuple[list[Row], int]:
    """The first rows, and which of them is the first below any title."""
    rows = (row for row, _ in split_rows(source, _as_asked(dialect, source)) if not row.is_empty)
    if not (sample := list(islice(rows, SAMPLE_ROWS))):
        raise source.fault("it has no rows")
    return sample, find_header(sample, source)


def _likeness(sample: list[Row], start: int, source: Source) -> tuple[int, int, int]:
    """How well the header names the columns, and how many rows are equally wide, and are cells."""
    widths = Counter(len(row.cells) for row in sample if row.width > 1)
    named = 0 if source.options.no_header else fit(sample[start].cells, source)
    return named, max(widths.values(), default=0), sum(map(is_tabular, sample))


def _is_table(sample: list[Row], start: int, source: Source) -> bool:
    """Whether the rows are cells, rather than sentences with commas in them."""
    options, width = source.options, len(sample[start].cells)
    if width == 1:
        return False
    if options.no_header and (options.label_column or options.text_column not in (None, "1")):
        return True
    # Below the first row, a usual word may just be in a text.
    if _likeness(sample, start, source)[0] > (start > 0):
        return True
    widths = Counter(len(row.cells) for row in sample if is_tabular(row))
    if max(widths.values(), default=0) > len(sample) / 2:
        return True
    # Such as "a fine film, good" on every line.
    even = all(len(row.cells) == width for row in sample)
    return even and len(prose(sample)) == 1 and not _is_list(source)
