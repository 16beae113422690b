from pathlib import Path

from job import running

from residue.study.report.parts import Part, Summary

with running(snakemake) as job:
    parts = [
        Part.read(folder)
        for folder in dict.fromkeys(Path(one).parent for one in job.input["parts"])
    ]
    Summary.of(parts).write(job.output["metrics"].parent)
