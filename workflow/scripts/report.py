from pathlib import Path

from job import running

from residue.report.page import write_page
from residue.report.results import Results
from residue.storage import read_json

with running(snakemake):
    previews = [read_json(file) for file in snakemake.input.previews]
    write_page(Results(Path(snakemake.input[0]).parent), Path(snakemake.output[0]), previews)
