"""From the files that a task and seed's jobs made to its part, or to what one view needs of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from residue.core.storage import TableFormat
from residue.study.config.keys import PAPERS_DETECTOR
from residue.study.datasets.splits import DESCRIPTION, INPUTS
from residue.study.evaluation.estimates import CURVES, ESTIMATES, leads, rounded, tabulate
from residue.study.evaluation.impact import dataset_sizes
from residue.study.jobs.context import Context
from residue.study.lineage.provenance import describe_part, with_stored
from residue.study.lineage.records import Records
from residue.study.report.parts import Part, Summary
from residue.study.report.results import Results
from residue.study.stored.source import Source


def gather(
    config: dict[str, Any], taken: list[str], files: Sequence[str], records: Records
) -> Part:
    """The part that `config` is of, from the stored results that are `taken`, and those of `files`
    that are its own. A view has no files for a task that it does not show."""
    task = f"{records.root}/work/{config['tasks'][0]}"
    run, description, sizes = f"{task}/seed-{config['seeds'][0]}", {}, tabulate([])
    inputs = [file for file in files if file.startswith(f"{task}/inputs.")]
    made = [file.removeprefix(f"{run}/") for file in files if file.startswith(f"{run}/")]
    if inputs:
        description, sizes = DESCRIPTION.read(f"{task}/inputs.json"), _sizes(config, task)
    about = describe_part(
        config, description, records.behind([*inputs, *(f"{run}/{one}" for one in made)])
    )
    about["results"] = made

    def read(form: TableFormat, folder: str) -> pd.DataFrame:
        """A file's folder says what it holds."""
        tables = [form.schema.empty_table().to_pandas().assign(file="")]
        if stored is not None:
            rows = stored.curves if form is CURVES else stored.estimates
            tables.append(rows[rows.file.isin(taken) & rows.file.str.startswith(folder)])
        own = (one for one in made if one.startswith(folder))
        tables += [form.read(f"{run}/{one}").assign(file=one) for one in own]
        return pd.concat(tables, ignore_index=True)

    stored = None
    if taken and inputs:
        source = Source(Path(config["start_from"]), config)
        stored = Part.read(source.part)
        about = with_stored(about, stored.about, taken, source.jobs_behind(taken))
    cells = rounded(read(ESTIMATES, "estimates/"))
    # Every detector is set against the paper's, and against each that is new beside stored ones.
    new = [
        one
        for one in config["detectors"]
        if stored and one not in stored.about["config"]["detectors"]
    ]
    differences = (leads(cells, one).assign(file="") for one in (PAPERS_DETECTOR, *new))
    cells = pd.concat([sizes.assign(file=""), cells, *differences], ignore_index=True)
    order = cells.groupby(["attack", "budget"], sort=False, dropna=False).ngroup()
    cells = cells.iloc[order.argsort(kind="stable")]
    estimates = pd.concat([cells, read(ESTIMATES, "analyses/")], ignore_index=True)
    return Part(about, rounded(estimates), read(CURVES, "curves/"))


def shown_results(job: Context) -> Results:
    files = job.input.get("shown", [])
    parts = [gather(**one, files=files, records=job.records) for one in job.settings["parts"]]
    return Results(Summary.of(parts))


def _sizes(config: dict[str, Any], task: str) -> pd.DataFrame:
    splits = INPUTS.read(f"{task}/inputs.parquet", without=["text", "image"])
    most = config["task_settings"][config["tasks"][0]]["splits"]["test_size"]
    splits = splits.drop(splits.index[splits.split == "test"][most:] if most else [])
    return tabulate(dataset_sizes(splits, len(DESCRIPTION.read(f"{task}/inputs.json")["classes"])))
