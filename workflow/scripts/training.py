"""What the scripts that train a victim share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from job import running

from residue.core.devices import choose_device, has_bfloat16
from residue.core.storage import read_table
from residue.victims.training.checkpoints import Checkpoint
from residue.victims.training.optimising import training_seed
from residue.victims.training.settings import TrainingSettings


@contextmanager
def training(snakemake: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield the training inputs, and the arguments that every kind of victim takes."""
    with running(snakemake) as record:
        # Read from the config, not from params: moving to another device is no reason to re-run.
        device = choose_device(snakemake.config["device"])
        seed = training_seed(int(snakemake.wildcards.seed), snakemake.wildcards.get("member"))
        # Not a declared output, which Snakemake would delete when the job fails.
        checkpoint = Checkpoint(
            Path(f"{snakemake.output.victim}.checkpoint"),
            snakemake.input,
            (seed, list(snakemake.params)),
            float(snakemake.config["checkpoint_minutes"]),
        )
        settings = TrainingSettings(**snakemake.params.training)
        rows = read_table(snakemake.input.inputs).query("split == 'train'")
        yield rows, {"settings": settings, "seed": seed, "device": device, "checkpoint": checkpoint}
        record.update(inputs=len(rows), precision="bfloat16" if has_bfloat16(device) else "float32")
    checkpoint.clear()
