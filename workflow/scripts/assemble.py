from pathlib import Path

from job import running

from residue.study.report.parts import Part, Summary

with running(snakemake) as job:
    parts = [Part.read(Path(folder)) for folder in job.settings["parts"]]
    Summary.of(parts).write(job.output["metrics"].parent)
