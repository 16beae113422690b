from job import running

from residue.study.jobs.parts import shown_results
from residue.study.report.figures import FIGURES

with running(snakemake) as job:
    FIGURES[job.wildcards["view"]].write(shown_results(job), job.output["png"])
