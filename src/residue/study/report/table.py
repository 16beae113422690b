"""A table, and its forms as Markdown, CSV and LaTeX. In each, users' text stays text."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from residue.core.atomic import write_text
from residue.core.errors import NOT_APPLICABLE
from residue.study.report.latex import latex_table
from residue.study.report.results import Value
from residue.user_files.spreadsheet import defuse

# Ours with its interval, a name, a count, the paper's number, or nothing.
Entry = Value | str | int | float | None

NOTHING = "This study has nothing to show here."


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    differences: Sequence[str] = ()  # How the study of these rows differs from the paper's.

    @property
    def notes(self) -> list[str]:
        """Why cells are empty, and which attacks are variants. Cells refer to these by number."""
        cells = (cell for row in self.rows for cell in row if isinstance(cell, Value))
        return list(dict.fromkeys(cell.note for cell in cells if cell.note))

    @property
    def footnotes(self) -> list[str]:
        if not self.rows:
            return [NOTHING]
        return [f"({number}) {note}." for number, note in enumerate(self.notes, 1)]

    def shown(self) -> list[list[str]]:
        notes = self.notes
        return [[_show(cell, notes) for cell in row] for row in self.rows]

    def write(self, stem: Path) -> None:
        write_text(stem.with_suffix(".md"), self.markdown())
        write_text(stem.with_suffix(".csv"), self.csv())
        write_text(stem.with_suffix(".tex"), self.latex(stem.stem))

    def markdown(self) -> str:
        header, *body = (
            f"| {' | '.join(map(_markdown, row))} |" for row in [self.columns, *self.shown()]
        )
        blocks = [
            f"**{self.title}.** {_markdown(self.caption)}",
            "\n".join([header, "|" + "---|" * len(self.columns), *body]),
            *map(_markdown, [*self.footnotes, *self.differences]),
        ]
        return "\n\n".join(blocks) + "\n"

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
        caption = f"{self.title.partition(': ')[2]}. {self.caption}"
        names = (
            all(isinstance(row[at], str) for row in self.rows) for at in range(len(self.columns))
        )
        keys = len(list(takewhile(bool, names))) if self.rows else 0
        comments = "".join(f"% {' '.join(line.split())}\n" for line in self.differences)
        return comments + latex_table(
            label, caption, self.columns, self.shown(), keys, self.footnotes
        )


def _show(cell: Entry, notes: list[str]) -> str:
    if not isinstance(cell, Value):
        return "" if cell is None else f"{cell:,}" if isinstance(cell, int) else _paper(cell)
    parts = [
        f"{cell.value:z.3f}" if cell.value is not None else "",
        f"[{cell.low:z.3f}, {cell.high:z.3f}]" if cell.low is not None else "",
        NOT_APPLICABLE if cell.note.startswith(NOT_APPLICABLE) else "",
        f"({notes.index(cell.note) + 1})" if cell.note else "",
    ]
    return " ".join(filter(None, parts))


def _paper(cell: str | float) -> str:
    """The paper's numbers have two decimals or three, and its large ones have one."""
    if isinstance(cell, str):
        return cell
    return f"{cell:.3f}".removesuffix("0") if cell < 10 else f"{cell:.1f}"


def _markdown(text: str) -> str:
    """An underscore inside a word means nothing, nor does a bracket that opens an interval."""
    marks = r"[\\`*<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|\[(?![-\d., ]+\](?!\())|^[-+]\s|(?<=^\d)\.\s"
    return re.sub(marks, r"\\\g<0>", " ".join(text.split()))
