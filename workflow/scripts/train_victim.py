from pathlib import Path

from training import training

from residue.core.storage import read_json
from residue.victims.training.text import fine_tune

with training(snakemake) as (rows, shared):
    fine_tune(
        Path(snakemake.input.pretrained),
        rows.text.tolist(),
        rows.label.tolist(),
        classes=read_json(snakemake.input.description)["classes"],
        max_tokens=snakemake.params.max_tokens,
        out=Path(snakemake.output.victim),
        **shared,
    )
