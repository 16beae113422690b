from pathlib import Path

from job import running

from residue.study.report.results import assemble

with running(snakemake):
    assemble([Path(part) for part in snakemake.params.parts], Path(snakemake.output[0]).parent)
