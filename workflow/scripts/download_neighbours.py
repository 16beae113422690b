from pathlib import Path

from job import running

from residue.attacks.textattack.downloads import download_neighbours

with running(snakemake):
    download_neighbours(Path(snakemake.output.neighbours))
