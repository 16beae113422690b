"""CSV in which users' text stays text when a spreadsheet opens it, and the way back."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from residue.core.atomic import atomic
from residue.user_files.source import NUMBER, Grid

# A spreadsheet that splits at semicolons or tabs overlooks the quotes that follow a comma. So for
# it, a cell also starts after each of those, and after a line break.
# What already looks defused gets one more apostrophe, so that the change can be undone.
_START = r"""^{0}(?='*[=+\-@\t\r\n])|(?<=[;\t\r\n]){0}(?=['"]*[=+\-@])"""
_FORMULA, _DEFUSED = re.compile(_START.format("")), re.compile(_START.format("'"))
# By these columns, a file is known as the output of `residue attack` or `residue scan`.
_OUR_COLUMNS = {"adversarial_prediction", "repaired_prediction"}


def defuse(cell: str) -> str:
    """Put an apostrophe before what could be run as a formula. A number cannot."""
    return cell if NUMBER.fullmatch(cell) else _FORMULA.sub("'", cell)


def as_written(grid: Grid) -> Grid:
    """Without the apostrophes that `write_csv` added. In anyone else's file, they are text."""
    if _OUR_COLUMNS.isdisjoint(grid.names):
        return grid

    def undo(cells: list[str]) -> list[str]:
        return [_DEFUSED.sub("", cell) if _DEFUSED.search(cell) else cell for cell in cells]

    rows = (row._replace(cells=undo(row.cells)) for row in grid.rows)
    return replace(grid, names=undo(grid.names), rows=rows)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        plain, quoting = csv.writer(file), csv.writer(file, quoting=csv.QUOTE_ALL)
        for row in chain([header], rows):
            cells = [defuse(str(cell)) for cell in row]
            may_split = any(";" in cell or "\t" in cell for cell in cells)
            (quoting if may_split else plain).writerow(cells)
