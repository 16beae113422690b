from job import running

from residue.attacks.textattack.environment import build_environment
from residue.study.home import find_workflow

with running(snakemake) as job:
    build_environment(
        job.output["folder"], [find_workflow() / "envs" / name for name in job.settings["lists"]]
    )
