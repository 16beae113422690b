"""CSV and TSV, as spreadsheets save them and as people type them.

The `csv` module either drops a stray quote or lets it swallow the rows below, so cells are split
here: a quote opens a cell only if the quote that closes it also ends the cell.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from residue.data.columns import USUAL_NAMES, choose_columns, matches
from residue.data.source import Cells, Source, quote

logger = logging.getLogger("residue")

DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma"}  # A tie goes to the rarest in prose.
# The delimiter and the header are found from this much of the file.
SAMPLE_ROWS = 30
SAMPLE_CHARACTERS = 1_000_000


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: list[str]
    raw: str

    @property
    def place(self) -> str:
        return f"line {self.line}"

    @property
    def width(self) -> int:
        """Its cells up to the last that is filled."""
        return max(column for column, cell in enumerate(self.cells, 1) if cell.strip())


def read_delimited(source: Source) -> Cells:
    text = source.decode()
    delimiter, sample, start = _find_layout(text, source)
    titles, first = sample[:start], sample[start]
    if source.options.no_header:
        titles, start = [], 0  # Nothing tells a title from a row that lacks its label.
        names = [str(column + 1) for column in range(first.width)]
        text_at, label_at = choose_columns(names, source, prose=_prose(sample, len(names)))
    else:
        names = [cell.strip() for cell in first.cells[: first.width]]
        advice = f". If {first.place} is not a header, set {source.option('no_header')}"
        text_at, label_at = choose_columns(names, source, advice)
        start += 1

    rows: list[Row] = []
    for row in islice(split_rows(text, delimiter), start, None):
        if len(row.cells) < len(names) or any(map(str.strip, row.cells[len(names) :])):
            found = len(row.cells) if len(row.cells) < len(names) else row.width
            raise source.fault(
                f"{found} cell{'s' * (found > 1)}, where {first.place} has {len(names)}. Fill in "
                f"a missing one, or put a text with a {DELIMITERS[delimiter]} or a line break in "
                "double quotes, and double each quote inside it",
                row.place,
            )
        rows.append(row)
        source.check_size(rows=len(rows))

    labels = {row.cells[label_at] for row in rows}
    if not source.options.no_header:
        _check_header(first, titles, rows, label_at, labels, source)
    for row in rows:
        if _is_several_rows(row, delimiter, len(names), label_at, labels):
            raise source.fault(
                "a quote that opens here takes in lines that look like rows of their own. Put "
                "the text in double quotes and double each quote inside it, or save as JSONL",
                row.place,
            )
    for title in titles:
        logger.warning("%s, %s: skipped the title %s", source.path, title.place, quote(title.raw))
    cells: list[tuple[str, object, object]] = [
        (row.place, row.cells[text_at], row.cells[label_at]) for row in rows
    ]
    return Cells(names[text_at], names[label_at], cells)


def split_rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that have a filled cell. Nothing backtracks, so the time is linear."""
    cell = re.compile(rf'(?: *+"((?:[^"]++|"")*+)" *+|([^{delimiter}\n]*+))({delimiter}|\n|\Z)')
    line, start, cells = 1, 0, []
    for found in cell.finditer(text):
        quoted, bare, end = found.groups()
        cells.append(bare if quoted is None else quoted.replace('""', '"'))
        if end != delimiter:
            raw = text[start : found.start(3)]
            if any(map(str.strip, cells)):
                yield Row(line, cells, raw)
            line, start, cells = line + raw.count("\n") + 1, found.end(), []


def _find_layout(text: str, source: Source) -> tuple[str, list[Row], int]:
    """The delimiter, the first rows, and which of them is the first below any title."""
    layouts = []
    for delimiter in DELIMITERS:
        sample = list(islice(split_rows(text[:SAMPLE_CHARACTERS], delimiter), SAMPLE_ROWS))
        if not sample:
            raise source.fault("it has no rows")
        known = [0 if source.options.no_header else _known_names(row, source) for row in sample]
        # A title fills one cell. Only a row with both names shows that more than that is a title.
        start = next((at for at, row in enumerate(sample) if _filled(row) > 1), 0)
        start = known.index(2) if 2 in known else start
        widths = Counter(len(row.cells) for row in sample if row.width > 1)
        evenness = max(widths.values(), default=0)
        layouts.append(((known[start], evenness), (delimiter, sample, start)))
    return max(layouts, key=lambda layout: layout[0])[1]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _known_names(row: Row, source: Source) -> int:
    return sum(bool(matches(row.cells, role, source)) for role in USUAL_NAMES)


def _prose(sample: list[Row], width: int) -> list[int]:
    """The columns in which most cells have several words."""
    wordy = Counter(at for row in sample for at, c in enumerate(row.cells) if " " in c.strip())
    return [column for column in range(width) if wordy[column] > len(sample) / 2]


def _check_header(
    header: Row, titles: list[Row], rows: list[Row], label_at: int, labels: set[str], source: Source
) -> None:
    """Refuse to lose a row by taking it for a header or a title, or to gain one from a header."""
    names = header.cells[: header.width]
    for row in rows:
        if row.cells[: len(names)] == names:
            raise source.fault("the header is repeated here: delete this line", row.place)
    if _known_names(header, source) < 2 and names[label_at] in labels:
        advice = f"add a header, or set {source.option('no_header')}"
        raise source.fault(f"this looks like data, not a header: {advice}", header.place)
    for title in titles:
        if title.width == len(names) and _filled(title) > 1 and title.cells[label_at] in labels:
            advice = f"move the header on {header.place} to the top"
            raise source.fault(f"this looks like data, not a title: {advice}", title.place)


def _is_several_rows(row: Row, delimiter: str, width: int, label_at: int, labels: set[str]) -> bool:
    """Two stray quotes on different lines are well-formed CSV, and would merge all between them."""
    if "\n" not in row.raw:
        return False
    lines = [line.split(delimiter) for line in row.raw.split("\n")]
    cells = [line[label_at] for line in lines if len(line) == width]
    # A grade may occur only once. Prose has numbers after commas, but hardly after tabs.
    grades = {cell for cell in cells if delimiter == "\t" and re.fullmatch(r"-?[\d.]+", cell)}
    return sum(cell in labels or cell in grades for cell in cells) > 1
