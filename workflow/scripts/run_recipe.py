import pandas as pd
from job import running

from residue.attacks.base import Example
from residue.attacks.records import RECORDS
from residue.attacks.textattack.files import Files
from residue.attacks.textattack.launch import run_recipe
from residue.study.jobs.attacking import attack_block

with running(snakemake) as job:

    def attack(examples: list[Example]) -> pd.DataFrame:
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
        job.record.update(details)
        return records

    RECORDS.write(job.output["examples"], attack_block(job, attack))
