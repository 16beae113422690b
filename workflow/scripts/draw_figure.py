from pathlib import Path

from job import running

from residue.study.report.figures import FIGURES
from residue.study.report.results import Results

with running(snakemake):
    results = Results(Path(snakemake.input[0]).parent)
    FIGURES[snakemake.wildcards.name].write(results, Path(snakemake.output[0]))
