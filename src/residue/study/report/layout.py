"""How a table is laid out, before it is filled from a study's results."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from residue.study.report.differences import caveats, describe_differences
from residue.study.report.results import Results, Value
from residue.study.report.table import Entry, Table
from residue.study.report.view import View

Rows = Iterator[list[Entry]]

INTERVALS = "Brackets hold 95% intervals."
BEST_F1 = (
    "Flagging everything gives an F1 of 0.667. Brackets hold 95% intervals, which for best F1 are "
    "approximate."
)
BUT_MIXES = (
    "except that deep_residue, second_look and names that end in _mixed are fitted once, on a mix "
    "of attacks, budgets and harmless swaps, to which second_look adds rough attacks of its own."
)


@dataclass(frozen=True)
class Layout(View):
    columns: list[str]  # After the dataset's.
    rows: Callable[[Results, str], Rows]  # Those of one task.

    def fill(self, results: Results) -> Table:
        found = {task: list(self.rows(results, task)) for task in self.tasks(results)}
        rows = [[results.title(task), *row] for task in found for row in found[task]]
        return filled(self, results, filter(found.get, found), self.columns, rows)


def filled(
    view: View, results: Results, tasks: Iterable[str], columns: list[str], rows: list[list[Entry]]
) -> Table:
    """With the lines that say how the study of these rows differs from the paper's."""
    shown = [cell for row in rows for cell in row if isinstance(cell, Value)]
    below = describe_differences(results, tasks, {one.source for one in shown}) + caveats(shown)
    return Table(view.title, view.caption, ["Dataset", *columns], rows, below)


def attack_and_budget(cell: str) -> list[Entry]:
    attack, _, budget = cell.partition("-")
    return [attack, budget]
