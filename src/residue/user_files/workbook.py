"""The filled cells of an XLSX workbook, spelled as strings.

calamine would be faster, but it gives an error or an uncomputed formula as an empty cell, and one
far-away cell or one long string that is often repeated makes it run out of memory and abort.
"""

import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any, BinaryIO

from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from residue.core.errors import ResidueError, first_line
from residue.user_files.source import Source, Unusable, quote

MAX_CELLS = 50_000_000  # Rows times columns.

_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"  # Both are OLE compound files.
_ASKS_TO_COMPUTE = re.compile(rb"fullCalcOnLoad=.(1|true)")
_FORMULA = re.compile(rb"<(\w+:)?f[\s>/]")


@dataclass(frozen=True)
class Sheet:
    name: str
    hidden: bool
    rows: dict[int, dict[int, str]]  # By row and by column, each counted from 1.


def read_sheets(source: Source) -> list[Sheet]:
    """Those with a filled cell."""
    with source.path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and extensions, which are not read.
        start = file.read(4)
        if start == _OLD_OR_ENCRYPTED:
            advice = "save it as XLSX without a password"
            raise source.fault(f"it has a password, or is an old .xls file: {advice}")
        if not start.startswith(b"PK"):
            raise source.fault("this is not an XLSX workbook: if it is a CSV, name it .csv")
        try:
            return [sheet for sheet in _read_book(file, source) if sheet.rows]
        except (ResidueError, MemoryError):
            raise
        except Exception as error:  # Damage surfaces as any error of zip, XML or openpyxl.
            raise source.fault(
                f"cannot read it as XLSX ({first_line(error.__cause__ or error)}): open it in a "
                "spreadsheet program, and save it again as an Excel workbook"
            ) from None


def check_cells(count: int, sheet: str, source: Source) -> None:
    if count > MAX_CELLS:
        cause = f"its rows times its columns are more than the limit of {MAX_CELLS:,}: split it"
        raise source.fault(cause, f"sheet {quote(sheet)}")


def _read_book(file: BinaryIO, source: Source) -> Iterator[Sheet]:
    has_formulas, stale, unseen = False, False, 0
    with zipfile.ZipFile(file) as archive:  # It unpacks no more than the stated sizes.
        source.check_size(sum(part.file_size for part in archive.infolist()))
        for name in archive.namelist():  # A look at the bytes takes a hundredth of a parse.
            with archive.open(name) as part:
                xml = part.read(archive.getinfo(name).file_size)
            source.check_size(rows=xml.count(b"</row>") - 1)
            has_formulas |= bool(_FORMULA.search(xml))
            unseen += xml.count(b"<c ") * (b"<sheetData>" in xml)
            stale |= bool(_ASKS_TO_COMPUTE.search(xml))

    # openpyxl shows a formula or its result, and only the two together show that none is stored.
    results = _Reader(file, read_only=True, data_only=True, keep_links=False).sheets()
    formulas = _Reader(file, read_only=True, keep_links=False).sheets() if has_formulas else None
    size = 0
    for at, sheet in enumerate(results):
        rows, count = dict[int, dict[int, str]](), 0
        typed = iter(formulas[at].rows) if formulas else None
        for number, cells in enumerate(sheet.rows, 1):
            pairs = enumerate(zip(cells, next(typed) if typed else cells, strict=True), 1)
            row = {column: text for column, pair in pairs if (text := _spell(*pair, stale))}
            if any(map(str.strip, row.values())):
                rows[number] = row
            unseen -= sum(cell is not EMPTY_CELL for cell in cells)
            # A string is stored once, however often it is used.
            source.check_size(size := size + sum(map(len, row.values())), number - 1)
            check_cells(count := count + len(cells), sheet.title, source)
        yield Sheet(sheet.title, sheet.sheet_state != "visible", rows)
    if unseen > 0:  # openpyxl passes over them in silence.
        raise ValueError("some cells are out of order")


class _Reader(ExcelReader):
    def sheets(self) -> list[Any]:
        self.read()
        # openpyxl passes over a sheet whose part is lost, and finds none in the strict dialect.
        if lost := [one.name for one in self.parser.sheets if one.name not in self.wb.sheetnames]:
            raise ValueError(f"the sheet {lost[0]!r} is missing")
        if not self.wb.worksheets:
            raise ValueError("it has no sheets, or is a strict workbook")
        for sheet in self.wb.worksheets:
            sheet.reset_dimensions()  # The stated ones may be wrong.
        return list(self.wb.worksheets)

    def read_strings(self) -> None:
        """With their escapes. openpyxl's half-undoes them, and confuses `_x000D_` with a CR."""
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as file:
                for _, node in iterparse(file):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()


def _spell(cell: Any, typed: Any, stale: bool) -> str:
    value = cell.value
    # A library that cannot compute stores no result, or a 0 and a request to compute on opening.
    uncomputed = (value is None and cell.data_type != "str") or (stale and value == 0)
    if uncomputed and typed.data_type == "f":
        advice = "open and save the workbook in a spreadsheet program"
        formula = str(getattr(typed.value, "text", typed.value))
        return Unusable(formula, f"is a formula that was never computed: {advice}")
    if value is None:
        return ""
    if cell.data_type == "e":
        return Unusable(value, f"is the error {value}: correct it")
    if isinstance(value, str):
        # An emoji may be escaped as its two halves.
        text = unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        return text.replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, int | float) and abs(value) < 1e15 and value == int(value):
        # The format 000 is how a sheet keeps the number 7 as 007.
        padded = re.fullmatch("0+", cell.number_format)
        return f"{int(value):0{len(padded[0]) if padded else 1}}"
    return str(value)
