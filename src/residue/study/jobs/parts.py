"""From the files that a task and seed's jobs made to its part, or to what one view needs of it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from residue.core.settings import Settings
from residue.core.storage import TableFormat
from residue.study.config import PAPERS_DETECTOR
from residue.study.datasets.splits import DESCRIPTION, INPUTS
from residue.study.evaluation.estimates import CURVES, ESTIMATES, leads, rounded, tabulate
from residue.study.evaluation.impact import dataset_sizes
from residue.study.jobs.context import RECORD
from residue.study.provenance import describe_part
from residue.study.report.parts import Part, Summary
from residue.study.report.results import Results


class PartFiles(Settings):
    config: dict[str, Any]
    inputs: str | None = None  # A view has neither of these for a task that it does not show.
    description: str | None = None
    cells: tuple[str, ...] = ()  # Estimates of the victim, and of an attack at each budget.
    analyses: tuple[str, ...] = ()  # The other estimates.
    curves: tuple[str, ...] = ()
    records: tuple[str, ...] = ()

    def gather(self) -> Part:
        description, sizes = {}, tabulate([])
        if self.inputs and self.description:
            description = DESCRIPTION.read(self.description)
            splits = INPUTS.read(self.inputs, without=["text", "image"])
            sizes = tabulate(dataset_sizes(splits, len(description["classes"])))
        cells = _read(ESTIMATES, self.cells)
        cells = pd.concat([sizes, cells, leads(cells, PAPERS_DETECTOR)], ignore_index=True)
        order = cells.groupby(["attack", "budget"], sort=False, dropna=False).ngroup()
        cells = cells.iloc[order.argsort(kind="stable")]
        estimates = pd.concat([cells, _read(ESTIMATES, self.analyses)], ignore_index=True)
        # A job that ran under an earlier release may have left no record.
        records = [RECORD.read(file) for file in self.records if Path(file).exists()]
        about = describe_part(self.config, description, records)
        return Part(about, rounded(estimates), _read(CURVES, self.curves))


def shown_results(parts: Iterable[Mapping[str, Any]]) -> Results:
    return Results(Summary.of([PartFiles(**files).gather() for files in parts]))


def _read(form: TableFormat, files: Iterable[str]) -> pd.DataFrame:
    nothing = form.schema.empty_table().to_pandas()
    return pd.concat([nothing, *map(form.read, files)], ignore_index=True)
