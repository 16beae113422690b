from pathlib import Path

from job import running

from residue.study.report.publishing import publish

with running(snakemake) as job:
    publish(list(map(Path, job.settings["parts"])), Path(job.settings["published"]))
