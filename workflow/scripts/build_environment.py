from job import running

from residue.attacks.textattack.environment import build_environment

with running(snakemake) as job:
    build_environment(job.output["folder"], job.settings["lists"])
