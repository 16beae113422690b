"""A table, and its forms as Markdown, CSV and LaTeX. In each, users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from residue.core.atomic import write_text
from residue.core.errors import NOT_APPLICABLE
from residue.study.report.decimals import as_reported, with_interval
from residue.study.report.latex import latex_table
from residue.study.report.results import Value
from residue.user_files.spreadsheet import defuse


@dataclass(frozen=True)
class Beside:
    """Ours above the paper's, in one cell."""

    ours: Value | str | int
    theirs: str | float | None


class Heading(str):
    """A cell in bold."""


# Ours with its interval, a name, a count, the paper's number, ours with the paper's, or nothing.
Entry = Value | str | int | float | Beside | None

NOTHING = "This study has nothing to show here."
IN_FULL = "In full"


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    differences: Sequence[str] = ()  # How the study of these rows differs from the paper's.
    # A small table to read first, such as the paper's own layout. The CSV does not have it.
    opening: "Table | None" = None

    @property
    def notes(self) -> list[str]:
        """Why cells are empty, and which attacks are variants. Cells refer to these by number."""
        return list(dict.fromkeys(cell.note for cell in values(self.rows) if cell.note))

    @property
    def footnotes(self) -> list[str]:
        if not self.rows:
            return [NOTHING]
        return [f"({number}) {note}." for number, note in enumerate(self.notes, 1)]

    def shown(self) -> list[list[str]]:
        """A line break in a cell is ours: users' texts have lost theirs."""
        notes = self.notes
        return [[_show(cell, notes) for cell in row] for row in self.rows]

    def write(self, stem: Path) -> None:
        write_text(stem.with_suffix(".md"), self.markdown())
        write_text(stem.with_suffix(".csv"), self.csv())
        write_text(stem.with_suffix(".tex"), self.latex(stem.stem))

    def markdown(self) -> str:
        titled = (
            [(self.title, self.opening), (IN_FULL, self)] if self.opening else [(self.title, self)]
        )
        blocks = [
            block
            for title, table in titled
            for block in (f"**{title}.** {_markdown(table.caption)}", *table.markdown_grid())
        ]
        return "\n\n".join([*blocks, *map(_markdown, self.differences)]) + "\n"

    def markdown_grid(self) -> list[str]:
        """The paragraphs of the table itself and of its footnotes."""

        def cell(text: str) -> str:
            lines = "<br>".join(map(_markdown, text.split("\n")))
            return f"**{lines}**" if isinstance(text, Heading) else lines

        columns = [" ".join(name.split()) for name in self.columns]
        header, *body = (f"| {' | '.join(map(cell, row))} |" for row in [columns, *self.shown()])
        grid = "\n".join([header, "|" + "---|" * len(self.columns), *body])
        return [grid, *map(_markdown, self.footnotes)]

    def csv(self) -> str:
        """Plain numbers: an interval takes two more columns, and notes have the last."""
        wide = [
            any(isinstance(row[at], Value) for row in self.rows) for at in range(len(self.columns))
        ]
        header = [
            f"{name}{end}"
            for name, is_wide in zip(self.columns, wide, strict=True)
            for end in (("", " low", " high") if is_wide else ("",))
        ]
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow([*header, "Note"])
        for row in self.rows:
            fields: list[object] = []
            for cell, is_wide in zip(row, wide, strict=True):
                if isinstance(cell, Value):
                    fields += [cell.value, cell.low, cell.high]
                else:
                    fields += [defuse(cell) if isinstance(cell, str) else cell]
                    fields += [None, None] if is_wide else []
            notes = dict.fromkeys(
                cell.note for cell in row if isinstance(cell, Value) and cell.note
            )
            writer.writerow([*fields, defuse("; ".join(notes))])
        return text.getvalue()

    def latex(self, label: str) -> str:
        """How the study differs from the paper's is too long to print, and goes in comments."""
        comments = "".join(f"% {' '.join(line.split())}\n" for line in self.differences)
        title = self.title.partition(": ")[2]
        if not self.opening:
            return comments + self._floats(label, title)
        rest = self._floats(f"{label}-full", f"{title}, {IN_FULL.lower()}")
        return comments + self.opening._floats(label, title) + "\n" + rest

    def _floats(self, label: str, title: str) -> str:
        names = (
            all(isinstance(row[at], str) for row in self.rows) for at in range(len(self.columns))
        )
        keys = len(list(takewhile(bool, names))) if self.rows else 0
        columns = [" ".join(name.split()) for name in self.columns]
        caption = f"{title}. {self.caption}"
        return latex_table(label, caption, columns, self.shown(), keys, self.footnotes)


def values(rows: Iterable[Sequence[Entry]]) -> list[Value]:
    cells = (cell.ours if isinstance(cell, Beside) else cell for row in rows for cell in row)
    return [cell for cell in cells if isinstance(cell, Value)]


def _show(cell: Entry, notes: list[str]) -> str:
    match cell:
        case Heading():
            return cell
        case str():
            return " ".join(cell.split())
        case Beside(ours, None):
            return _show(ours, notes)
        case Beside(ours, theirs):
            return f"{_show(ours, notes) or 'not run'}\npaper: {_show(theirs, notes)}"
        case Value():
            applies = NOT_APPLICABLE if cell.note.startswith(NOT_APPLICABLE) else ""
            note = f"({notes.index(cell.note) + 1})" if cell.note else ""
            return " ".join(filter(None, [with_interval(cell), applies, note]))
        case int() | float():
            return as_reported(cell)
    return ""


def _markdown(text: str) -> str:
    """An underscore inside a word means nothing, nor does a bracket that opens an interval."""
    marks = r"[\\`*<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|\[(?![-\d., ]+\](?!\())|^[-+]\s|(?<=^\d)\.\s"
    return re.sub(marks, r"\\\g<0>", " ".join(text.split()))
