from job import running

from residue.study.datasets.splits import DESCRIPTION
from residue.study.jobs.training import training
from residue.victims.image.pixels import pixels
from residue.victims.training.images import train_vgg
from residue.victims.training.settings import ImageSettings

with running(snakemake) as job, training(job) as (rows, shared):
    model = train_vgg(
        pixels(rows),
        rows.label.to_numpy(),
        classes=len(DESCRIPTION.read(job.input["description"])["classes"]),
        weights=job.one("weights"),
        network=ImageSettings(**job.settings["vgg"]),
        **shared,
    )
    model.save(job.output["victim"])
