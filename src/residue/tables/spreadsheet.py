"""CSV in which users' text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from residue.core.atomic import atomic
from residue.tables.labels import NUMBER

# A cell that already looks defused gets one more apostrophe, so that the change can be undone.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def defuse(cell: str) -> str:
    """Put an apostrophe before what could be run as a formula. A number cannot."""
    return f"'{cell}" if _FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        lines = chain([header], rows)
        csv.writer(file).writerows([defuse(str(cell)) for cell in line] for line in lines)
