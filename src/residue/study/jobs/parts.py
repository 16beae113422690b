"""From the files that a task and seed's jobs made to its part, or to what one view needs of it."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from residue.core.storage import TableFormat
from residue.study.config import PAPERS_DETECTOR
from residue.study.datasets.splits import DESCRIPTION, INPUTS
from residue.study.evaluation.estimates import CURVES, ESTIMATES, leads, rounded, tabulate
from residue.study.evaluation.impact import dataset_sizes
from residue.study.jobs.context import Context
from residue.study.provenance import describe_part
from residue.study.records import Records
from residue.study.report.parts import Part, Summary
from residue.study.report.results import Results


def gather(config: dict[str, Any], files: Sequence[str], records: Records) -> Part:
    """The part that `config` is of, from those of `files` that are its own. Their folders say what
    each holds. A view has none for a task that it does not show."""
    task = f"{records.root}/work/{config['tasks'][0]}"

    def under(*starts: str) -> list[str]:
        return [file for file in files if file.startswith(starts)]

    run, description, sizes = f"{task}/seed-{config['seeds'][0]}", {}, tabulate([])
    if under(f"{task}/inputs."):
        description = DESCRIPTION.read(f"{task}/inputs.json")
        splits = INPUTS.read(f"{task}/inputs.parquet", without=["text", "image"])
        most = config["task_settings"][config["tasks"][0]]["splits"]["test_size"]
        splits = splits.drop(splits.index[splits.split == "test"][most:] if most else [])
        sizes = tabulate(dataset_sizes(splits, len(description["classes"])))
    cells = _read(ESTIMATES, under(f"{run}/estimates/"))
    cells = pd.concat([sizes, cells, leads(cells, PAPERS_DETECTOR)], ignore_index=True)
    order = cells.groupby(["attack", "budget"], sort=False, dropna=False).ngroup()
    cells = cells.iloc[order.argsort(kind="stable")]
    estimates = pd.concat([cells, _read(ESTIMATES, under(f"{run}/analyses/"))], ignore_index=True)
    about = describe_part(config, description, records.behind(under(f"{task}/inputs.", f"{run}/")))
    return Part(about, rounded(estimates), _read(CURVES, under(f"{run}/curves/")))


def shown_results(job: Context) -> Results:
    files = job.input.get("shown", [])
    return Results(Summary.of([gather(one, files, job.records) for one in job.settings["configs"]]))


def _read(form: TableFormat, files: Iterable[str]) -> pd.DataFrame:
    nothing = form.schema.empty_table().to_pandas()
    return pd.concat([nothing, *map(form.read, files)], ignore_index=True)
