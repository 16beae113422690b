"""What the scripts that train a victim share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from residue.core.devices import choose_device, has_bfloat16
from residue.study.datasets.splits import INPUTS
from residue.study.jobs.context import Context
from residue.victims.training.checkpoints import Checkpoint
from residue.victims.training.optimising import training_seed
from residue.victims.training.settings import TrainingSettings


@contextmanager
def training(job: Context) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Yield the training inputs, and the arguments that every kind of victim takes."""
    device = choose_device(job.config["device"])
    seed = training_seed(job.seed, job.wildcards.get("member"))
    # Not a declared output, which Snakemake would delete when the job fails.
    checkpoint = Checkpoint(
        Path(f"{job.output['victim']}.checkpoint"),
        [*filter(None, [job.one("weights"), job.input.get("pretrained")]), job.input["inputs"]],
        (seed, job.settings),
        float(job.config["checkpoint_minutes"]),
    )
    settings = TrainingSettings(**job.settings["training"])
    rows = INPUTS.read(job.input["inputs"]).query("split == 'train'")
    yield rows, {"settings": settings, "seed": seed, "device": device, "checkpoint": checkpoint}
    job.record.update(inputs=len(rows), precision="bfloat16" if has_bfloat16(device) else "float32")
    checkpoint.clear()
