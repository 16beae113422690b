from pathlib import Path

from job import running

from residue.study.report.examples import SHOWN
from residue.study.report.publishing import publish

with running(snakemake) as job:
    examples = list(map(SHOWN.read, job.input.get("examples", [])))
    publish(list(map(Path, job.settings["parts"])), Path(job.settings["published"]), examples)
