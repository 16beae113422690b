from pathlib import Path

from job import running

from residue.core.storage import read_json
from residue.study.report.page import write_page
from residue.study.report.results import Results

with running(snakemake):
    previews = [read_json(file) for file in snakemake.input.previews]
    examples = [read_json(file) for file in snakemake.input.examples]
    results = Results(Path(snakemake.input[0]).parent)
    write_page(results, Path(snakemake.output[0]), previews, examples)
