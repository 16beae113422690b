from job import running

from residue.attacks.base import make_examples
from residue.attacks.records import RECORDS
from residue.attacks.textattack.files import Files
from residue.attacks.textattack.launch import run_recipe
from residue.study.jobs.samples import own_sample

with running(snakemake) as job:
    examples = make_examples(own_sample(job))
    records, details = run_recipe(
        job.input["environment"],
        job.settings["attack"],
        Files.among(job.input),
        job.input["victim"],
        examples,
        seed=job.seed,
        device=job.config["device"],
        precision=job.settings["precision"],
    )
    RECORDS.write(job.output["examples"], records)
    job.record.update(inputs=len(examples), **details)
