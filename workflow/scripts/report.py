from job import running

from residue.study.report.examples import SHOWN
from residue.study.report.page import write_page
from residue.study.report.results import Results

with running(snakemake) as job:
    previews, examples = (
        list(map(SHOWN.read, job.input.get(role, []))) for role in ("previews", "examples")
    )
    write_page(Results.read(job.output["page"].parent), job.output["page"], previews, examples)
