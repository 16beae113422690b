"""Which row of a grid is its header, for CSV and for spreadsheets alike."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from residue.tables.columns import USUAL_NAMES, choose_columns, contents, matches
from residue.tables.source import Source, quote

logger = logging.getLogger("residue")

SAMPLE_ROWS = 30  # The header is among this many.


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: list[str]
    raw: str
    unit: str = "line"

    @property
    def place(self) -> str:
        return f"{self.unit} {self.line}"

    @property
    def width(self) -> int:
        """Its cells up to the last that is filled."""
        return max(column for column, cell in enumerate(self.cells, 1) if cell.strip())

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def tabular(self) -> bool:
        """It has several cells, and is not a sentence that was cut at each ", "."""
        return self.filled > 1 and any(cell[:1].strip() for cell in self.cells[1:])


@dataclass(frozen=True)
class Header:
    source: Source
    titles: Sequence[Row]
    row: Row  # With `no_header`, the first row of data.
    names: list[str]
    text_at: int
    label_at: int | None

    def check(self, labels: Collection[str]) -> None:
        """Refuse to lose a row by taking it for a header or a title, and note each title."""
        source, label_at = self.source, self.label_at
        if label_at is not None and not source.options.no_header:
            if known_names(self.row, source) < 2 and self.names[label_at] in labels:
                advice = f"add a header, or set {source.option('no_header')}"
                raise source.fault(f"this looks like data, not a header: {advice}", self.row.place)
            for title in self.titles:
                full = title.width == self.row.width and title.filled > 1
                if full and label_at < title.width and title.cells[label_at] in labels:
                    advice = f"move the header on {self.row.place} to the top"
                    raise source.fault(f"this looks like data, not a title: {advice}", title.place)
        for row in self.titles:
            logger.warning("%s, %s: skipped the title %s", source.path, row.place, quote(row.raw))

    def refuse_repeat(self, row: Row) -> None:
        """In a single column, the header's word may also be a text."""
        same = row.cells[: len(self.names)] == self.row.cells[: len(self.names)]
        if same and len(self.names) > 1 and not self.source.options.no_header:
            raise self.source.fault("the header is repeated here: delete it", row.place)


def known_names(row: Row, source: Source) -> int:
    """How many of the text's and the label's columns this row would name."""
    if source.options.no_header:
        return 0
    return sum(bool(matches(row.cells, role, source)) for role in USUAL_NAMES)


def find_header(sample: Sequence[Row], source: Source) -> int:
    """Which of the first rows is the first below any title."""
    known = [known_names(row, source) for row in sample]
    texts = [
        bool(count and matches(row.cells, "text_column", source))
        for count, row in zip(known, sample, strict=True)
    ]
    both = known.index(2) if 2 in known else None
    if both is not None and (sample[both].tabular or not source.streamed):
        return both
    for at, row in enumerate(sample):
        if not known[at] or any(r.tabular and r.width >= row.width for r in sample[:at]):
            continue  # A name below a row of the table is only a cell.
        above_header = both == at + 1 or (any(texts[at + 1 : at + 2]) and sample[at + 1].tabular)
        if above_header and not row.tabular:
            continue  # A title with a usual name in it.
        if row.filled > 1:
            return at if both is None else both
        if source.streamed and texts[at]:  # One cell can head only a file of texts alone.
            return at
    several = (at for at, row in enumerate(sample) if row.filled > 1)
    return next(several, 0) if both is None else both


def read_header(sample: Sequence[Row], start: int, width: int, source: Source) -> Header:
    """The names of `width` columns from the row at `start`, and the two that matter."""
    row = sample[start]
    if source.options.no_header:
        names = [str(column + 1) for column in range(width)]
        columns = choose_columns(names, source, likely=prose(sample, width) if width > 1 else [0])
        # Nothing tells a title from a row that lacks its label.
        return Header(source, [], row, names, *columns)
    names = [cell.strip() for cell in row.cells[:width]]
    advice = f". If {row.place} is not a header, set {source.option('no_header')}"
    # A lone unknown name may be the first text, but not beside an index.
    likely = contents(names) if row.tabular else []
    return Header(
        source, sample[:start], row, names, *choose_columns(names, source, advice, likely)
    )


def prose(sample: Sequence[Row], width: int) -> list[int]:
    """The columns in which most cells have several words."""
    wordy = Counter(at for row in sample for at, c in enumerate(row.cells) if " " in c.strip())
    return [column for column in range(width) if wordy[column] > len(sample) / 2]
