from job import running

from residue.study.jobs.parts import shown_results
from residue.study.report.tables import TABLES

with running(snakemake) as job:
    TABLES[job.wildcards["view"]].fill(shown_results(job)).write(job.output["md"])
