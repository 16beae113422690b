"""CSV, TSV and lists of texts, as spreadsheets save them and as people type them."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from residue.tables.header import (
    SAMPLE_ROWS,
    Header,
    Row,
    find_header,
    known_names,
    prose,
    read_header,
)
from residue.tables.quoting import ONE_COLUMN, split_file
from residue.tables.source import MAX_ROW_CHARACTERS, Source, Table

logger = logging.getLogger("residue")

DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma"}  # A tie goes to the rarest in prose.
SAMPLE_CHARACTERS = 1_000_000  # The delimiter and the header are found from this much of the file.
_REMEMBERED_LABELS = 1000
_NUMBER = re.compile(r"-?[\d.]+")


def read_delimited(source: Source) -> Table:
    with source.open() as file:
        head = file.read(SAMPLE_CHARACTERS)
    delimiter, sample, start = _find_layout(head, source)
    header = read_header(sample, start, sample[start].width, source)
    skip = 0 if source.options.no_header else start + 1
    rows: Iterable[Row] = _body(header, delimiter, skip)
    seen = sample[skip:]
    if not source.streamed:
        rows = seen = list(rows)
    at = header.label_at
    labels = {row.cells[at] for row in seen if at is not None and at < len(row.cells)} - {""}
    header.check(labels | set(map(str.strip, labels)))
    cells = _unmerged(rows, header, delimiter, labels)
    if _is_spaced(sample[start:], header, delimiter):
        cells = ((place, row[:1] + [c.removeprefix(" ") for c in row[1:]]) for place, row in cells)
    return Table(header.names, header.text_at, header.label_at, cells)


def split_rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that have a filled cell."""
    return split_file(io.StringIO(text), delimiter, len(text))


def _find_layout(head: str, source: Source) -> tuple[str, list[Row], int]:
    """The delimiter, the first rows, and which of them is the first below any title."""
    layouts = []
    for delimiter in DELIMITERS:
        sample = list(islice(split_rows(head, delimiter), SAMPLE_ROWS))
        if not sample:
            raise source.fault("it has no rows")
        start = find_header(sample, source)
        widths = Counter(len(row.cells) for row in sample if row.width > 1)
        evenness = max(widths.values(), default=0)
        layouts.append(((known_names(sample[start], source), evenness), (delimiter, sample, start)))
    (known, _), (delimiter, sample, start) = max(layouts, key=lambda layout: layout[0])
    if not source.streamed:
        return delimiter, sample, start
    if len(sample[start].cells) > 1 and (known or _is_table(sample[start:], sample, source)):
        if _is_list(source):
            logger.warning("%s: split each line at every %s", source.path, DELIMITERS[delimiter])
        return delimiter, sample, start
    sample = list(islice(split_rows(head, ONE_COLUMN), SAMPLE_ROWS))
    return ONE_COLUMN, sample, find_header(sample, source)


def _is_table(rows: list[Row], sample: list[Row], source: Source) -> bool:
    """Whether rows with no known name are cells, rather than sentences with commas in them."""
    options = source.options
    if options.no_header and (options.label_column or options.text_column not in (None, "1")):
        return True
    rows = sample if options.no_header else rows
    widths = Counter(len(row.cells) for row in rows if row.tabular)
    if max(widths.values(), default=0) > len(rows) / 2:
        return True
    # Such as "a fine film, good" on every line.
    width = len(rows[0].cells)
    even = width > 1 and all(len(row.cells) == width for row in rows)
    return even and len(prose(rows, width)) == 1 and not _is_list(source)


def _is_spaced(rows: list[Row], header: Header, delimiter: str) -> bool:
    """Whether the header and the rows are typed as "1, a text", where the space is no content."""
    gaps = len(header.names) - 1
    typed = not header.source.options.no_header and not header.row.tabular
    return typed and all(len(re.findall(f'{delimiter}[ "]', row.raw)) >= gaps for row in rows)


def _is_list(source: Source) -> bool:
    return source.options.no_header and source.path.suffix.lower() == ".txt"


def _body(header: Header, delimiter: str, skip: int) -> Iterator[Row]:
    source, width = header.source, len(header.names)
    quotes = not (delimiter == ONE_COLUMN and _is_list(source))
    with source.open() as file:
        rows = islice(split_file(file, delimiter, MAX_ROW_CHARACTERS, quotes), skip, None)
        for count, row in enumerate(rows, 1):
            if len(row.cells) < width or any(map(str.strip, row.cells[width:])):
                found = len(row.cells) if len(row.cells) < width else row.width
                raise source.fault(
                    f"{found} cell{'s' * (found > 1)}, where {header.row.place} has {width}. Fill "
                    f"in a missing one, or put a text with a {DELIMITERS[delimiter]} or a line "
                    "break in double quotes, and double each quote inside it",
                    row.place,
                )
            header.refuse_repeat(row)
            if not source.streamed:
                source.check_size(rows=count)
            yield row


def _unmerged(
    rows: Iterable[Row], header: Header, delimiter: str, labels: set[str]
) -> Iterator[tuple[str, list[str]]]:
    """Two stray quotes on different lines are well-formed CSV, and would merge all between them."""
    for row in rows:
        if header.label_at is not None and len(labels) < _REMEMBERED_LABELS:
            label = row.cells[header.label_at]
            if 0 < len(label) < 100:
                labels.add(label)
        if "\n" in row.raw and _is_several_rows(row, header, delimiter, labels):
            raise header.source.fault(
                "a quote that opens here takes in lines that look like rows of their own. Put "
                "the text in double quotes and double each quote inside it, or save as JSONL",
                row.place,
            )
        yield row.place, row.cells[: len(header.names)]


def _is_several_rows(row: Row, header: Header, delimiter: str, labels: set[str]) -> bool:
    width = len(header.names)
    lines = [line.split(delimiter) for line in row.raw.split("\n")]
    full = [line for line in lines if len(line) == width]
    if header.label_at is None:  # Then only a number on every line, such as an id, gives it away.
        others = (at for at in range(width) if at != header.text_at and len(full) == len(lines))
        return any(all(_NUMBER.fullmatch(line[at]) for line in full) for at in others)
    cells = [line[header.label_at] for line in full]
    # A grade may occur only once. Prose has numbers after commas, but hardly after tabs.
    grades = {cell for cell in cells if delimiter == "\t" and _NUMBER.fullmatch(cell)}
    return sum(cell in labels or cell in grades for cell in cells) > 1
