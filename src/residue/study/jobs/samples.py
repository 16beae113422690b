"""The inputs that a job works on."""

import pandas as pd

from residue.study.datasets.samples import sample_inputs
from residue.study.datasets.splits import INPUTS
from residue.study.jobs.context import Context


def own_sample(job: Context, table: str = "inputs") -> pd.DataFrame:
    """Those of its block. A log of attacks has no `dev` part, so its test part stands in."""
    inputs, split = INPUTS.read(job.input[table]), job.wildcards["split"]
    if split == "dev" and inputs.id.str.startswith("log-").all():
        split = "test"
    return sample_inputs(inputs, split).iloc[job.rows]


def training_sample(job: Context) -> pd.DataFrame:
    return sample_inputs(INPUTS.read(job.input["inputs"]), "train")
