from pathlib import Path

from job import running

from residue.attacks.textattack.files import Files
from residue.attacks.textattack.launch import fill_cache

with running(snakemake):
    given, cache = snakemake.input, Path(snakemake.output.cache)
    fill_cache(given.environment, snakemake.params.attack, Files.among(given), cache)
