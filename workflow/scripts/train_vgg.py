from pathlib import Path

from training import training

from residue.core.storage import read_json
from residue.victims.pixels import pixels
from residue.victims.training.images import train_vgg
from residue.victims.training.settings import ImageSettings

with training(snakemake) as (rows, shared):
    model = train_vgg(
        pixels(rows),
        rows.label.to_numpy(),
        classes=len(read_json(snakemake.input.description)["classes"]),
        weights=snakemake.input.weights or None,
        network=ImageSettings(**snakemake.params.vgg),
        **shared,
    )
    model.save(Path(snakemake.output.victim))
