from pathlib import Path

from job import running

from residue.recipes.environment import build_environment

with running(snakemake):
    envs = Path(snakemake.scriptdir).parents[1] / "envs"
    lists = [envs / name for name in snakemake.params.lists]
    build_environment(Path(snakemake.output.environment), lists)
