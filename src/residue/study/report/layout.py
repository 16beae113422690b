"""How a table is laid out, before it is filled from a study's results."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from residue.study.report.differences import caveats, describe_differences
from residue.study.report.results import Results, Value
from residue.study.report.table import Entry, Table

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
class Layout:
    title: str
    caption: str
    columns: list[str]  # After the dataset's.
    rows: Callable[[Results, str], Rows]  # Those of one task.

    def fill(self, results: Results) -> Table:
        found = {task: list(self.rows(results, task)) for task in results.tasks}
        rows = [[results.title(task), *row] for task in found for row in found[task]]
        differences = _below(results, filter(found.get, found), rows)
        return Table(self.title, self.caption, ["Dataset", *self.columns], rows, differences)


@dataclass(frozen=True)
class StudyLayout:
    """For a table whose rows do not go task by task."""

    title: str
    caption: str
    columns: list[str]
    rows: Callable[[Results], Rows]

    def fill(self, results: Results) -> Table:
        rows = list(self.rows(results))
        differences = _below(results, results.tasks, rows)
        return Table(self.title, self.caption, self.columns, rows, differences)


def _below(results: Results, tasks: Iterable[str], rows: list[list[Entry]]) -> list[str]:
    shown = [cell for row in rows for cell in row if isinstance(cell, Value)]
    return describe_differences(results, tasks, {one.source for one in shown}) + caveats(shown)


def attack_and_budget(cell: str) -> list[Entry]:
    attack, _, budget = cell.partition("-")
    return [attack, budget]
