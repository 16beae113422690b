from job import running

from residue.attacks.textattack.files import Files
from residue.attacks.textattack.launch import fill_cache

with running(snakemake) as job:
    files = Files.among(job.input)
    fill_cache(job.input["environment"], job.settings["attack"], files, job.output["cache"])
