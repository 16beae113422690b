"""How a table is laid out, before it is filled from a study's results."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from residue.study.report import paper
from residue.study.report.differences import caveats, describe_differences
from residue.study.report.results import Results
from residue.study.report.table import Entry, Table, values
from residue.study.report.view import View

Rows = Iterator[list[Entry]]

INTERVALS = "Brackets hold 95% intervals."
OURS_FIRST = "Each cell has our value with its 95% interval, and below it the paper's."
BEST_F1 = (
    "Flagging everything gives an F1 of 0.667. Brackets hold 95% intervals, which for best F1 are "
    "approximate."
)
BUT_MIXES = (
    "except that deep_residue, second_look and names that end in _mixed are fitted once, on a mix "
    "of attacks, budgets and harmless swaps, to which second_look adds rough attacks of its own."
)


@dataclass(frozen=True)
class PapersShape:
    """The paper's own rows and columns, in its order."""

    caption: str
    columns: list[str]
    rows: Callable[[Results, str], Rows]  # Those of one task.

    def fill(self, results: Results, tasks: Iterable[str]) -> Table | None:
        rows = [row for task in paper.in_order(tasks) for row in self.rows(results, task)]
        return Table("", self.caption, self.columns, rows) if rows else None


@dataclass(frozen=True)
class Layout(View):
    columns: list[str]  # After the dataset's.
    rows: Callable[[Results, str], Rows]  # Those of one task.
    shape: PapersShape | None = None

    def fill(self, results: Results) -> Table:
        found = {task: list(self.rows(results, task)) for task in self.tasks(results)}
        rows = [[results.title(task), *row] for task in found for row in found[task]]
        tasks = list(filter(found.get, found))
        opening = self.shape.fill(results, tasks) if self.shape else None
        return replace(filled(self, results, tasks, self.columns, rows), opening=opening)


def filled(
    view: View, results: Results, tasks: Iterable[str], columns: list[str], rows: list[list[Entry]]
) -> Table:
    """With the lines that say how the study of these rows differs from the paper's."""
    shown = values(rows)
    below = describe_differences(results, tasks, {one.source for one in shown}) + caveats(shown)
    return Table(view.title, view.caption, ["Dataset", *columns], rows, below)


def attack_and_budget(cell: str) -> list[Entry]:
    attack, _, budget = cell.partition("-")
    return [attack, budget]
