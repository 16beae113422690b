"""What the scripts that run an attack share."""

from typing import Any

import pandas as pd

from residue.attacks.base import Flags, Tools
from residue.core.registry import resolve
from residue.core.storage import JsonFormat
from residue.study.datasets.samples import sample_inputs
from residue.study.datasets.splits import INPUTS
from residue.study.jobs.context import Context
from residue.text.wordnet import WordNet

LEARNED = JsonFormat("what an attack learned", 1)


def own_sample(job: Context, split: str = "") -> pd.DataFrame:
    """The inputs of this shard."""
    inputs, split = INPUTS.read(job.input["inputs"]), split or job.wildcards["split"]
    return sample_inputs(inputs, split, job.settings["size"]).iloc[job.own_rows]


def training_sample(job: Context) -> pd.DataFrame:
    return sample_inputs(INPUTS.read(job.input["inputs"]), "train")


def learned(job: Context, name: str = "learned") -> dict[str, Any]:
    return LEARNED.read(job.input[name]) if name in job.input else {}


def tools(job: Context) -> Tools:
    models = dict(zip(job.build("attack").models, job.input["attack_models"], strict=True))
    wordnet = WordNet(job.input["wordnet"])
    return Tools(job.load_victim(), wordnet, job.seed, learned(job), models=models)


def avoided_flags(job: Context, budget: float | None) -> Flags | None:
    if "avoided" not in job.input:
        return None
    # Loaded by name, so that no plain attack runs again when the code of detectors changes.
    load_flags = resolve(job.settings["load_flags"]["entry"])
    return load_flags(job.build("avoided"), job.input["avoided"], budget)
