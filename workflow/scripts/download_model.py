from pathlib import Path

from job import running

from residue.core.hub import download_model

with running(snakemake):
    download_model(snakemake.params.name, snakemake.params.revision, Path(snakemake.output.model))
