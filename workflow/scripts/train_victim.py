from pathlib import Path

from job import running

from residue.study.datasets.splits import DESCRIPTION
from residue.study.jobs.training import training
from residue.victims.loading.importing import import_transformers

with running(snakemake) as job, training(job) as (rows, shared):
    import_transformers()
    from residue.victims.training.text import fine_tune

    fine_tune(
        Path(job.input["pretrained"]),
        rows.text.tolist(),
        rows.label.tolist(),
        classes=DESCRIPTION.read(job.input["description"])["classes"],
        max_tokens=job.settings["max_tokens"],
        out=job.output["victim"],
        **shared,
    )
