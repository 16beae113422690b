"""What a table and a figure share: each declares the results that it shows."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

from residue.study.claims.recorded import RecordedConfig
from residue.study.needs.job import Job

Shows = Callable[[Job], list[str]]


@dataclass(frozen=True)
class View:
    title: str
    caption: str
    _: KW_ONLY
    shows: (
        Shows  # The files of one task and seed. Building the view runs only the jobs behind them.
    )
    tasks: Callable[[RecordedConfig], Sequence[str]] = lambda study: study.tasks
