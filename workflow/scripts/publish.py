from pathlib import Path

from job import running

from residue.study.report.publishing import publish

with running(snakemake):
    publish([Path(part) for part in snakemake.params.parts], Path(snakemake.params.published))
