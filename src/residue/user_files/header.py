"""Which row is the header, for CSV and spreadsheets alike: the first, unless that is a title."""

import logging
from collections.abc import Iterator, Sequence
from statistics import median_low

from residue.user_files.columns import USUAL_NAMES, fit, is_name, matches
from residue.user_files.source import Grid, Row, Source, quote

logger = logging.getLogger("residue")

SAMPLE_ROWS = 30  # The header is among this many.


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def is_tabular(row: Row) -> bool:
    """It has several cells, and is not a sentence that was cut at each ", "."""
    return filled(row) > 1 and any(cell[:1].strip() for cell in row.cells[1:])


def find_header(sample: Sequence[Row], source: Source) -> int:
    """Which of the first rows it is. A word in a row of the table never makes that the header."""
    table = list(filter(is_tabular, sample)) or [row for row in sample if filled(row) > 1]
    if not table:
        return _find_lone_header(sample, source)
    width = median_low(row.width for row in table)
    first = sample.index(next(row for row in table if row.width >= width))
    fits = [fit(row.cells, source) for row in sample]
    if fits[first : first + 2] == [0, 4]:
        return first + 1  # The upper row of a header of two names no column.
    gap = next((at for at, row in enumerate(sample) if row.number > sample[0].number + at), 0)
    both = all(matches(sample[gap].cells, role, source)[0] for role in USUAL_NAMES)
    if gap > first and both and fits[gap] > max(fits[:gap]) + 1:
        return gap  # Facts such as "Topic,Films" may stand above an empty row.
    # A row above the first full one is a title, or a header with fewer names than columns.
    ranks = [
        (fits[at], row in table or (row.width == width and not row.cells[0].strip()))
        for at, row in enumerate(sample[: first + 1])
    ]
    return ranks.index(max(ranks))


def _find_lone_header(sample: Sequence[Row], source: Source) -> int:
    """In one column a title looks like any text, so only a sure name below can show that it is one.

    A .txt is usually a plain list, in which even `text` may be a text.
    """
    top = sample[0]
    if source.is_txt and source.options.text_column is None:
        return 0
    for at, row in enumerate(sample):
        apart = row.number > top.number + at or row.width != top.width
        if matches(row.cells, "text_column", source)[0] > 1:
            return at if apart or at == 1 or not is_name(top.cells[top.width - 1]) else 0
        if apart or fit(top.cells, source):
            break
    return 0


def make_grid(titles: Sequence[Row], rows: Iterator[Row], width: int, source: Source) -> Grid:
    """`rows` start below the titles."""
    if source.options.no_header:
        return Grid([str(column + 1) for column in range(width)], rows)
    for title in titles:
        words = quote(*(cell for cell in title.cells if cell.strip()))
        logger.warning("%s, %s: skipped the title %s", source.path, title.place, words)
    header = next(rows)
    return Grid([cell.strip() for cell in header.cells[:width]], rows, header)
