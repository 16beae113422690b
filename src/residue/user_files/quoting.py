"""Split delimited text into rows, and tell whether its double quotes enclose cells or are text."""

import csv
import logging
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from residue.user_files.source import MAX_ROW_CHARACTERS, Row, Source

logger = logging.getLogger("residue")

ONE_COLUMN = "\ud800"  # No line holds half of a character, so as a delimiter it splits none.
_ESCAPED = r'["\\]"'  # Doubled, or with the backslash of R's write.table and of Spark.

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quotes: bool = True  # Whether they enclose cells.
    spaced: bool = False  # Typed as "1, a text", where the space is no content.

    def split(self, line: str) -> list[str]:
        """With quotes as text."""
        cells = line.removesuffix("\n").split(self.delimiter)
        return [cell.lstrip(" ") for cell in cells] if self.spaced else cells


def split_rows(source: Source, dialect: Dialect, start: int = 1) -> Iterator[tuple[Row, list[str]]]:
    """From the line `start`, every row with its lines."""
    lines, again, number = islice(source.lines(), start - 1, None), deque[str](), start
    delimiter = dialect.delimiter
    reader = partial(csv.reader, delimiter=delimiter, skipinitialspace=dialect.spaced, strict=True)
    loose = re.compile(rf'(?: *+"((?:{_ESCAPED}|[^"])*+)" *+|([^{delimiter}]*+)){delimiter}')

    def run_on(taken: list[str]) -> Iterator[str]:
        """Lines that a stray quote gave back are not run through again, so time stays linear."""
        yield taken[0]
        size = len(taken[0])
        while not again and (line := next(lines, "")):
            source.check_length(size := size + len(line), number)
            taken.append(line)
            yield line

    while line := again.popleft() if again else next(lines, ""):
        taken = [line]
        if not (dialect.quotes and '"' in line):
            cells = dialect.split(line)
        else:
            try:
                cells = next(reader(run_on(taken)))
            except csv.Error:  # Then the line is a row, and only quotes around a whole cell count.
                again.extend(taken[1:])
                taken, found = [line], loose.findall(line.removesuffix("\n") + delimiter)
                cells = [re.sub(_ESCAPED, '"', enclosed) + bare for enclosed, bare in found]
        yield Row(number, cells), taken
        number += len(taken)


def settle_quotes(source: Source, dialect: Dialect, start: int, width: int) -> Dialect:
    """Read the table, from its first line at `start`, and let its rows show how it was written.

    Two stray quotes on different lines are well-formed CSV, and would merge all between them.
    """
    stray = False  # Some quote is where no CSV writer puts one.
    written = False  # Some quotes are as a CSV writer would have needed them.
    misfit = False  # Some row would not fit the table if its quotes were text.
    differs = joined = doubtful = ""  # Where quotes first enclose a cell, lines, and whole rows.
    filled = (pair for pair in split_rows(source, dialect, start) if not pair[0].is_empty)
    for count, (row, lines) in enumerate(filled):
        if not source.streamed:
            source.check_size(rows=count + source.options.no_header)  # Before any row is kept.
        # Most rows can show nothing new.
        if '"' not in lines[0] or (misfit and len(lines) == 1 and '"' not in "".join(row.cells)):
            continue
        raw, plain = "".join(lines), [dialect.split(line) for line in lines if line.strip()]
        inner = [cell.replace('"', '""') for cell in row.cells if '"' in cell]
        stray |= any(f'"{cell}"' not in raw for cell in inner)
        written |= bool(inner) or (len(lines) == 1 and "," in raw and dialect.delimiter != "\t")
        fits = all(len(cells) in (width, len(row.cells)) for cells in plain)
        if plain != [row.cells]:
            differs = differs or row.place
            # No name is meant with its quotes.
            misfit |= not fits or (count == 0 and not source.options.no_header)
        if len(lines) > 1:
            joined, doubtful = joined or row.place, doubtful or row.place * fits
    if source.options.quotes != "auto" or not differs:
        return dialect

    flag, note = source.option("quotes"), "%s, %s: read %s (if that is wrong, set %s to %s)"
    if stray and not misfit:
        logger.warning(note, source.path, differs, "quotes as part of the text", flag, "csv")
        return replace(dialect, quotes=False)
    # Prose between commas or semicolons is always quoted. Between tabs, or alone, it need not be.
    needless = not (written or misfit or dialect.delimiter in ",;")
    if doubtful and (stray or needless):
        raise source.fault(
            "the quote that opens here may enclose a text of several lines, or be a stray one that "
            f"would merge rows: set {flag} to csv for one text, or to literal for a row a line",
            doubtful,
        )
    if place := doubtful or joined * stray:
        logger.warning(note, source.path, place, "several lines as one text", flag, "literal")
    elif needless:
        logger.warning(note, source.path, differs, "quotes as enclosing a cell", flag, "literal")
    return dialect
