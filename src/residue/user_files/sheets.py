"""XLSX: which sheet holds the data, and where on it the table is."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from residue.user_files.columns import USUAL_NAMES, matches
from residue.user_files.header import SAMPLE_ROWS, filled, find_header, make_grid
from residue.user_files.source import Grid, Row, Source, quote

if TYPE_CHECKING:
    from residue.user_files.workbook import Sheet

logger = logging.getLogger("residue")


def read_xlsx(source: Source) -> Grid:
    from residue.user_files.workbook import check_cells, read_sheets

    source.check_size(source.path.stat().st_size)  # Even when streamed, since it is held whole.
    sheet = _choose_sheet(read_sheets(source), source)
    sample, start = _top(sheet, source)
    start = 0 if source.options.no_header else start
    # A title may stand in a column that the table does not use.
    columns = sorted({at for cells in islice(sheet.rows.values(), start, None) for at in cells})
    check_cells(len(columns) * len(sheet.rows), sheet.name, source)
    numbers = range(sample[start].number, max(sheet.rows) + 1)
    rows = _rows(sheet, columns, numbers if source.streamed else list(sheet.rows)[start:])
    return make_grid(sample[:start], rows, len(columns), source)


def _choose_sheet(sheets: list["Sheet"], source: Source) -> "Sheet":
    """The visible one that looks most like data. Each of the others gets a note."""
    if not sheets:
        raise source.fault("it has no rows")
    likeness = {sheet.name: _likeness(sheet, source) for sheet in sheets}
    visible = [sheet for sheet in sheets if not sheet.hidden]
    best = max((likeness[sheet.name] for sheet in visible), default=(False, -1, False))
    likeliest = max(likeness, key=likeness.__getitem__)
    if not visible or (likeness[likeliest][0] and not best[0]):
        raise source.fault(f"the data is on the hidden sheet {quote(likeliest)}: unhide it")
    chosen = [sheet for sheet in visible if likeness[sheet.name] == best]
    if len(chosen) > 1:
        raise source.fault(
            f"the sheets {quote(*(sheet.name for sheet in chosen))} could each be the data: hide "
            f"or delete all but one, or pick one by a column with {source.option('text_column')}"
        )
    for sheet in sheets:
        if sheet is not chosen[0]:
            logger.warning(
                "%s: read the sheet %s, and skipped the %ssheet %s (%d row%s)",
                *(source.path, quote(chosen[0].name), "hidden " * sheet.hidden, quote(sheet.name)),
                *(len(sheet.rows), "s" * (len(sheet.rows) > 1)),
            )
    return chosen[0]


def _likeness(sheet: "Sheet", source: Source) -> tuple[bool, int, bool]:
    """Whether it has rows below a known name, how many names are known, and several columns."""
    sample, start = _top(sheet, source)
    known = sum(bool(matches(sample[start].cells, role, source)[0]) for role in USUAL_NAMES)
    return known > 0 and len(sample) > start + 1, known, filled(sample[start]) > 1


def _top(sheet: "Sheet", source: Source) -> tuple[list[Row], int]:
    """The first rows, and which of them is the first below any title."""
    columns = sorted({at for cells in islice(sheet.rows.values(), SAMPLE_ROWS) for at in cells})
    sample = list(_rows(sheet, columns, islice(sheet.rows, SAMPLE_ROWS)))
    return sample, find_header(sample, source)


def _rows(sheet: "Sheet", columns: list[int], numbers: Iterable[int]) -> Iterator[Row]:
    unit = f"sheet {quote(sheet.name)}, row"
    for number in numbers:
        cells = sheet.rows.get(number, {})
        yield Row(number, [cells.get(at, "") for at in columns], unit)
