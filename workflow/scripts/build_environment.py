from pathlib import Path

from job import running

from residue.attacks.textattack.environment import build_environment

with running(snakemake):
    build_environment(Path(snakemake.output.environment), snakemake.params.lists)
