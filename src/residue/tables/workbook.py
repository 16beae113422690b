"""The filled cells of an XLSX workbook, spelled as strings.

openpyxl's own rows trust the dimensions that a sheet states, and show a formula that was never
computed as an empty cell. So the cells come from its parser, and its release is held to 3.1.
"""

import re
import warnings
import zipfile
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from residue.core.errors import ResidueError, first_line
from residue.tables.source import Source, Unusable

_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"  # Both are OLE compound files.
_ASKS_TO_COMPUTE = re.compile(rb"fullCalcOnLoad=.(1|true)")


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
        if not start:
            raise source.fault("it has no rows")
        if not start.startswith(b"PK"):
            raise source.fault("this is not an XLSX workbook: if it is a CSV, name it .csv")
        try:
            with zipfile.ZipFile(file) as archive:  # It unpacks no more than the stated sizes.
                source.check_size(sum(part.file_size for part in archive.infolist()))
            reader = _Reader(file, read_only=True, data_only=True, keep_links=False)
            reader.read()
            # openpyxl passes over a sheet whose part is lost.
            if lost := [s.name for s in reader.parser.sheets if s.name not in reader.wb.sheetnames]:
                raise ValueError(f"the sheet {lost[0]!r} is missing")
            sheets = [_read_sheet(sheet, reader, source) for sheet in reader.wb.worksheets]
        except (ResidueError, MemoryError):
            raise
        except Exception as error:  # Damage surfaces as any error of zip, XML or openpyxl.
            raise source.fault(
                f"cannot read it as XLSX ({first_line(error.__cause__ or error)}): open it in a "
                "spreadsheet program, and save it again as an Excel workbook"
            ) from None
    if not sheets:  # Also what openpyxl makes of the strict dialect.
        raise source.fault("it has no sheets: save it again as an Excel workbook, not a strict one")
    return [sheet for sheet in sheets if sheet.rows]


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """With their escapes. openpyxl's half-undoes them, and confuses `_x000D_` with a CR."""
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as file:
                for _, node in iterparse(file):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()


class _Parser(WorkSheetParser):
    def parse_cell(self, element: Any) -> dict[str, Any]:
        formula = element.find(FORMULA_TAG)
        cell = super().parse_cell(element)
        return cell | {"formula": None if formula is None else f"={formula.text or ''}"}


def _read_sheet(sheet: Any, reader: _Reader, source: Source) -> Sheet:
    book, rows = reader.wb, dict[int, dict[int, str]]()
    stale = bool(_ASKS_TO_COMPUTE.search(reader.archive.read(reader.parser.workbook_part_name)))
    size = 0
    with sheet._get_source() as file:
        dates = (book.epoch, book._date_formats, book._timedelta_formats)
        for _, cells in _Parser(file, reader.shared_strings, True, *dates).parse():
            for cell in cells:
                formula = cell.pop("formula")
                spelled = _spell(ReadOnlyCell(sheet, **cell), formula, stale)
                if spelled:
                    rows.setdefault(cell["row"], {})[cell["column"]] = spelled
                    size += len(spelled)
            source.check_size(size, len(rows))  # A string is stored once, however often it is used.
    filled = {at: rows[at] for at in sorted(rows) if any(map(str.strip, rows[at].values()))}
    return Sheet(sheet.title, sheet.sheet_state != "visible", filled)


def _spell(cell: ReadOnlyCell, formula: str | None, stale: bool) -> str:
    value = cell.value
    # A library that cannot compute stores no result, or a 0 and a request to compute on opening.
    if formula and ((value is None and cell.data_type != "str") or (stale and value == 0)):
        advice = "open and save the workbook in a spreadsheet program"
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
