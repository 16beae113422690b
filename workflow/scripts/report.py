from pathlib import Path

from job import running

from residue.report.page import write_page
from residue.report.results import Results

with running(snakemake):
    write_page(Results(Path(snakemake.input[0]).parent), Path(snakemake.output[0]))
