from pathlib import Path

from job import running

from residue.study.report.differences import describe_differences
from residue.study.report.results import Results
from residue.study.report.tables import TABLES

with running(snakemake):
    results = Results(Path(snakemake.input[0]).parent)
    table = TABLES[snakemake.wildcards.name].fill(results)
    table.write(Path(snakemake.output[0]), describe_differences(results))
