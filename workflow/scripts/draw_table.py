from job import running

from residue.study.jobs.parts import shown_results
from residue.study.report.tables import TABLES

with running(snakemake) as job:
    TABLES[job.wildcards["name"]].fill(shown_results(job.settings["parts"])).write(job.output["md"])
