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
from residue.study.lineage.provenance import describe_part
from residue.study.lineage.records import Records
from residue.study.report.parts import Part, Summary
from residue.study.report.results import Results
from residue.study.stored.inheritance import with_inherited
from residue.study.stored.source import Source

ESTIMATED = ("estimates/", "analyses/")  # The folders of a run that hold estimates.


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
    behind = records.behind([*inputs, *(f"{run}/{one}" for one in made)])
    about = describe_part(config, description, behind) | {"results": made}
    about = with_inherited(about, taken) if inputs else about
    estimates = [_read(ESTIMATES, run, [one for one in made if one.startswith(ESTIMATED)])]
    curves = [_read(CURVES, run, [one for one in made if one.startswith("curves/")])]

    # Every detector is set against the paper's, and against each that is new beside stored ones.
    references = [PAPERS_DETECTOR]
    if taken and inputs:
        source = Source(Path(config["start_from"]), config)
        stored = Part.read(source.part)
        source.check_data(description["data"])
        estimates.insert(0, stored.estimates[stored.estimates.file.isin(taken)])
        curves.insert(0, stored.curves[stored.curves.file.isin(taken)])
        known = stored.about["config"]["detectors"]
        references += [name for name in config["detectors"] if name not in known]
    rows = _in_order(sizes, rounded(pd.concat(estimates, ignore_index=True)), references)
    return Part(about, rounded(rows), pd.concat(curves, ignore_index=True))


def _read(form: TableFormat, run: str, files: Sequence[str]) -> pd.DataFrame:
    nothing = form.schema.empty_table().to_pandas().assign(file="")
    return pd.concat([nothing, *(form.read(f"{run}/{one}").assign(file=one) for one in files)])


def _in_order(sizes: pd.DataFrame, rows: pd.DataFrame, references: list[str]) -> pd.DataFrame:
    """As `metrics.csv` has them: by attack and budget, with the leads, and then the analyses."""
    is_cell = rows.file.str.startswith("estimates/")
    derived = [leads(rows[is_cell], name).assign(file="") for name in references]
    cells = pd.concat([sizes.assign(file=""), rows[is_cell], *derived], ignore_index=True)
    order = cells.groupby(["attack", "budget"], sort=False, dropna=False).ngroup()
    return pd.concat([cells.iloc[order.argsort(kind="stable")], rows[~is_cell]], ignore_index=True)


def shown_results(job: Context) -> Results:
    files = job.input.get("shown", [])
    parts = [gather(**one, files=files, records=job.records) for one in job.settings["parts"]]
    return Results(Summary.of(parts))


def _sizes(config: dict[str, Any], task: str) -> pd.DataFrame:
    splits = INPUTS.read(f"{task}/inputs.parquet", without=["text", "image"])
    most = config["task_settings"][config["tasks"][0]]["splits"]["test_size"]
    splits = splits.drop(splits.index[splits.split == "test"][most:] if most else [])
    return tabulate(dataset_sizes(splits, len(DESCRIPTION.read(f"{task}/inputs.json")["classes"])))
